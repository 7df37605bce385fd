package differential

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cep/runtime/internal/testing/plant"
	"cep/runtime/internal/testing/project"
)

const (
	engineFolder   = "runtime/internal/engine/"
	sequenceFolder = engineFolder + "internal/sequence/"
	windowFolder   = engineFolder + "internal/window/"
	planFolder     = "compiler/internal/plan/"
)

var faults = slices.Concat(faultsInRules, faultsInGroups, faultsInOrder, faultsInWindows, faultsInData, faultsInEdits)

var faultsInRules = []struct{ Name, File, Old, New string }{
	{"a gap leaves out its minimum", sequenceFolder + "matcher.go",
		"now >= timer.After(last, s.gap.Min)", "now >= timer.After(last, s.gap.Min) && !(FAULT && s.gap.Min > 0 && now == last+s.gap.Min)"},
	{"reuse is ignored for repetitions", sequenceFolder + "used.go",
		"if m.reuse.Has(s.index) {", "if m.reuse.Has(s.index) && !(FAULT && s.listed) {"},
	{"a branch stays behind younger attempts", sequenceFolder + "key.go", "if !inOrder {", "if !inOrder && !FAULT {"},
	{"a no guards a repetition before its minimum", sequenceFolder + "table.go",
		"	if hasMinimum {\n", "	if FAULT { s.guards |= st.no }\n	if hasMinimum {\n"},
	{"an index's deadlines are not sorted by age", sequenceFolder + "index.go",
		"slices.SortFunc(due, m.byAge)", "if !FAULT { slices.SortFunc(due, m.byAge) }"},
	{"a queue gives the youngest first", sequenceFolder + "queue.go", "q.nodes[b].compare(q.nodes[a].ID) < 0", "q.nodes[b].compare(q.nodes[a].ID) < 0 != FAULT"},
	{"older attached attempts outlive an event that is used up", sequenceFolder + "attach.go", "first != nil && first.compare(user) < 0", "!FAULT && first != nil && first.compare(user) < 0"},
	{"an index forgets used events that its attempts hold", sequenceFolder + "used.go", "before.has(serial) {", "before.has(serial) && !FAULT {"},
	{"an attempt that ends keeps its texts", sequenceFolder + "attempt.go",
		"m.heap.Release(event, &s.shape.Layout)", "if !FAULT { m.heap.Release(event, &s.shape.Layout) }"},
	{"a copy of a row does not hold its boxes", engineFolder + "internal/row/cell.go", "(*box)(h.At(ref)).holders++", "if !FAULT { (*box)(h.At(ref)).holders++ }"},
	{"a list that was read outlives its box", engineFolder + "internal/row/cell.go", "recent.box == ref {", "recent.box == ref && !FAULT {"},
	{"a timer is not moved earlier", engineFolder + "clock.go", "if due < t.due {", "if due < t.due && !FAULT {"},
	{"a session goes an instant early", engineFolder + "rule.go", "case expires < r.env.Now:", "case expires < r.env.Now || FAULT && expires == r.env.Now:"},
	{"serials start again after a restore", engineFolder + "rule_parts.go", "p.serial = max(p.serial, serial)", "if !FAULT { p.serial = max(p.serial, serial) }"},
	{"buckets before 1970 are misaligned", windowFolder + "edges.go", "rest < 0", "rest < 0 && !FAULT"},
	{"prior takes a match's events for an unbroken range", windowFolder + "read.go",
		"if !r.Trigger.Has(p.serialOf(w, i)) {", "if !FAULT && !r.Trigger.Has(p.serialOf(w, i)) {"},
	{"a summary keeps the rows that leave", windowFolder + "ring.go",
		"if w.summary != 0 {\n\t\t\tp.summaryOf", "if w.summary != 0 && !(FAULT && w.count > 2) {\n\t\t\tp.summaryOf"},
	{"a pane is not cut where a span ends", windowFolder + "edges.go",
		"s.sinceStart(t, s.Step), s.sinceEnd(t)", "s.sinceStart(t, s.Step), s.sinceEnd(t); if FAULT { sinceEnd = sinceStart }"},
	{"an event on an edge joins the pane before", windowFolder + "pane.go",
		"*timeField.In(r) < p.bucketOf(time).start", "*timeField.In(r) < p.bucketOf(time).start && !(FAULT && time == p.bucket.start)"},
	{"a pane forgets when it began", windowFolder + "store.go", "out.Int(time - *p.panes.since.In(r))", "if FAULT { out.Int(0) } else { out.Int(time - *p.panes.since.In(r)) }"},
	{"a total that outgrows its bytes starts again", windowFolder + "pane.go", "merge(t, sofar)", "if !FAULT { merge(t, sofar) }"},
	{"a pane's last event is its first", windowFolder + "pane.go", "p.setLast(r, event)", "if !FAULT || *l.events.In(r) == 1 { p.setLast(r, event) }"},
	{"subtotals keep the panes that have left", windowFolder + "subtotals.go",
		"return s.older[w.first-s.first], s.newer", "if FAULT { return s.older[0], s.newer }; return s.older[w.first-s.first], s.newer"},
	{"panes ignore a join", planFolder + "panes.go", "len(sp.Joins)+len(sp.Rest) == 0", "(len(sp.Joins) == 0 || FAULT) && len(sp.Rest) == 0"},
	{"a checkpoint of changes lacks the sessions that have gone", engineFolder + "sessions.go",
		"s.is(flagSaved) &&", "!FAULT && s.is(flagSaved) &&"},
	{"a row expires an instant early", engineFolder + "table.go", "now <= s.times().expires", "now <= s.times().expires && !(FAULT && now == s.times().expires)"},
	{"a late event replaces a newer row", engineFolder + "table.go", "return time > e.Time", "return time > e.Time && !FAULT"},
	{"a state finds a session that has gone", engineFolder + "variable.go", `{ v.last, v.lastKey = session{}, "" }`, `{ if !FAULT { v.last, v.lastKey = session{}, "" } }`},
	{"a state keeps its first value", engineFolder + "variable.go", "if changed {", "if changed && !(FAULT && found) {"},
	{"an early test misses that a condition became false", engineFolder + "when.go", "holds == t.holds)", "holds == t.holds || FAULT && t.holds)"},
	{"an early test swallows a division by zero", engineFolder + "when.go", "return uneventful && ", "return (uneventful || FAULT) && "},
	{"clear runs after a firing that did not act", engineFolder + "when.go", "if t.acted {", "if t.acted || FAULT && t.fired {"},
	{"an event that fits nothing revives a forgotten key", engineFolder + "rule.go", "remembered || gained", "remembered || gained || FAULT"},
	{"a deadline outlasts its rule's turn", engineFolder + "operator.go",
		"r.stage.cause.rank > r.plan.ClockRank", "r.stage.cause.rank > r.plan.ClockRank && !FAULT"},
	{"the index of ranges leaves out lower bounds", engineFolder + "ranges.go",
		"value.Compare(r.low, v) > 0", "value.Compare(r.low, v) > 0 || FAULT && value.Equal(r.low, v)"},
	{"an emitted event overtakes those of earlier stages", engineFolder + "derived.go",
		"st.incoming[0].Stamp.Compare(stamp) < 0", "st.incoming[0].Stamp.Compare(stamp) < 0 && !FAULT"},
	{"scratch is reused while emitted events wait", engineFolder + "derived.go", "if start == 0 {", "if start == 0 || FAULT {"},
	{"a shortcut leads to a later stage", engineFolder + "emit.go", "s.stage == st.index &&", "(s.stage == st.index || FAULT) &&"},
	{"a shortcut passes by a filter", engineFolder + "emit_code.go", "if len(a.tests) > 0 {", "if len(a.tests) > 0 && !FAULT {"},
	{"a later stage borrows an emitted event", engineFolder + "emit.go", "return &st.out.room", "if !FAULT { return &st.out.room }"},
	{"a stale copy of a replicated window is restored", engineFolder + "save.go",
		"return s.share.isFirst()\n", "return s.share.isFirst() || FAULT\n"},
	{"a fault in delete when is lost", engineFolder + "table.go", "t.report(d, cause, divisions)", `if FAULT { cause = "" }; t.report(d, cause, divisions)`},
	{"every copy of a table reports", engineFolder + "table.go", "!shard.share.isFirst() ||", "!shard.share.isFirst() && !FAULT ||"},
	{"every copy of a replicated window reports", engineFolder + "common.go", "!r.stage.shard.share.isFirst()", "!r.stage.shard.share.isFirst() && !FAULT"},
	{"a session that its block opens is overlooked", engineFolder + "block.go", "!st.opening.mayHave(hash) &&", "(FAULT || !st.opening.mayHave(hash)) &&"},
	{"an event is idle if its last hit is", engineFolder + "block.go", "idle = idle &&", "idle = (idle || FAULT) &&"},
	{"an idle event renews no ttl", engineFolder + "inputs.go", "&& !renews &&", "&& (!renews || FAULT) &&"},
	{"a session that an emitted event opens is overlooked", engineFolder + "inputs.go", "&& !fed &&", "&& (!fed || FAULT) &&"},
	{"a queue keeps only an event's first hit", engineFolder + "buffer.go", "(*q)[last].input = severalHits", "if !FAULT { (*q)[last].input = severalHits }"},
	{"a derived event is sent once for each hit", engineFolder + "stages/member.go", "!endsWith(*list, d) {", "FAULT || !endsWith(*list, d) {"},
	{"a missing key is counted for each source", engineFolder + "router.go", "in.rule != missedBy &&", "(in.rule != missedBy || FAULT) &&"},
	{"a filter's divisions by zero are not counted", engineFolder + "router.go",
		"r.Counts.DivisionsByZero += r.env.DivisionsByZero", "if !FAULT { r.Counts.DivisionsByZero += r.env.DivisionsByZero }"},
	{"the summary leaves out repeats", "runtime/internal/live/files/run.go",
		"r.summary.repeats += r.repeats.Drop(batch.Events)", "if n := r.repeats.Drop(batch.Events); !FAULT { r.summary.repeats += n }"},
	{"a when does not wait for its feeders", planFolder + "clock.go", "endsInstant(rule) && last", "endsInstant(rule) && !FAULT && last"},
	{"a table does not start a new stage", planFolder + "flow.go", "visit(e.rule, true)", "visit(e.rule, !FAULT)"},
	{"a join on a state is hashed", planFolder + "filter.go", "!join.Outer.Uses(changing)", "FAULT || !join.Outer.Uses(changing)"},
	{"prev keeps no fields", planFolder + "project.go", "source.Type == e.Index &&", "!FAULT && source.Type == e.Index &&"},
}

var firstFailure = regexp.MustCompile(`seed \d+[,:] [^:\n]+|(?m:^panic: .*)`)

// buildPlanted builds the differential test with every fault in it, and returns its path.
func buildPlanted(t *testing.T) string {
	var all []plant.Fault
	for _, f := range faults {
		all = append(all, f)
	}
	binary := filepath.Join(t.TempDir(), "planted.test")
	project.Run(t, ".", "go", "test", "-c", "-vet=off", plant.Overlay(t, all...), "-o", binary)
	return binary
}

// TestPlantedFaultsAreCaught shows that the differential test can fail. It always checks that the faults still apply,
// and change nothing while they are off. With CEP_TEST_PLANT, it runs the usual seeds once for each of them.
func TestPlantedFaultsAreCaught(t *testing.T) {
	binary := buildPlanted(t)
	run := func(t *testing.T, fault string, more ...string) []byte {
		test := "TestEngineAgreesWithReference"
		if strings.HasPrefix(fault, "an edit ") {
			test = "TestEditsAgreeWithReference"
		}
		cmd := exec.CommandContext(t.Context(), binary, append(more, "-test.run="+test, "-test.failfast")...)
		cmd.Env = append(os.Environ(), plant.Variable+"="+fault, "CEP_TEST_SEEDS=", "CEP_TEST_EDIT_SEEDS=1-300")
		out, _ := cmd.CombinedOutput() // what it prints tells more than its status
		return out
	}
	if out := run(t, "none", "-test.short"); !strings.HasPrefix(string(out), "PASS") {
		t.Fatalf("the build fails with no fault switched on:\n%s", out)
	}
	if os.Getenv("CEP_TEST_PLANT") == "" {
		return
	}
	for _, f := range faults {
		t.Run(f.Name, func(t *testing.T) {
			out := run(t, f.Name)
			if !firstFailure.Match(out) {
				t.Fatalf("not caught:\n%s", out)
			}
			t.Logf("caught by %s", firstFailure.Find(out))
		})
	}
}
