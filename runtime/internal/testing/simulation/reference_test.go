package simulation

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cep/internal/codec"
	"cep/lang/value"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/slot"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/engine/stages"
	"cep/runtime/internal/engine/workers"
	"cep/stdlib"
)

// A place names a message.
type place struct {
	partition record.Partition
	position  record.Position
	index     int
}

func (w *world) messages(yield func(place, message) bool) {
	for _, p := range w.partitions {
		for _, e := range p.entries {
			for i, m := range e.messages {
				if !yield(place{p.id, e.position, i}, m) {
					return
				}
			}
		}
	}
}

// check compares what was published with what should have been.
func (w *world) check() error {
	if err := w.checkOrders(); err != nil {
		return err
	}
	rejected, err := w.checkRejects()
	if err != nil {
		return err
	}
	want, err := w.reference(rejected)
	if err != nil {
		return err
	}
	index := map[string]int{}
	for i, line := range want {
		index[line] = i
	}
	type series struct {
		partition record.Partition
		rule, key string
	}
	last := map[series]int{}
	for _, r := range w.results {
		if r.Time > w.horizon && !w.stopped() {
			continue
		}
		line, s := lineOf(r.Properties["id"], r.Payload), series{r.Partition, r.Properties["rule"], r.Key}
		i, expected := index[line]
		if !expected {
			return fmt.Errorf("a wrong or repeated result of rule %s at %s: %s", s.rule, timeText(r.Time), line)
		}
		if i < last[s] {
			return fmt.Errorf("a result of rule %s is out of order: %s", s.rule, line)
		}
		last[s] = i
		delete(index, line)
	}
	if len(index) > 0 {
		return fmt.Errorf("results are missing: %q", slices.Sorted(maps.Keys(index)))
	}
	w.seen.results, w.seen.switches = w.seen.results+len(want), w.seen.switches+len(w.ran)-1
	return nil
}

func lineOf(id string, payload []byte) string { return id + " " + string(payload) }

// checkRejects sees that each malformed message was reported once, as was each that a deploy left to no version,
// and no other but a straggler or one from far ahead. The reference then shows that all the rest have been run.
func (w *world) checkRejects() (map[place]*slot.Reject, error) {
	rejected := map[place]*slot.Reject{}
	for _, r := range w.rejects {
		p := place{r.Partition, r.Position, r.Index}
		if first := rejected[p]; first != nil && !isReportedAgainByADeploy(first, r) {
			return nil, fmt.Errorf("a repeated dead letter for %v: %q after %q", p, r.Cause, first.Cause)
		} else if r.Partition.Topic == "" {
			return nil, fmt.Errorf("a dead letter for no message: %s", r.Cause)
		}
		rejected[p] = r
	}
	for p, m := range w.messages {
		switch r := rejected[p]; {
		case r == nil && w.isBeyondStop(p, m):
		case r == nil && m.malformed:
			return nil, fmt.Errorf("the malformed message %v was not reported", p)
		case r == nil && w.isLeftOut(p, m):
			return nil, fmt.Errorf("%s at %v is for no version, and was not reported", m.payload, p)
		case r == nil:
		case !r.Lost && !bytes.Equal(r.Payload, m.payload):
			return nil, fmt.Errorf("the dead letter for %s has %s", m.payload, r.Payload)
		case m.malformed && r.Reason == record.Malformed:
			w.seen.malformed++
		case m.straggler && r.Reason == record.Late:
			w.seen.late++
		case m.misfit && r.Reason == record.Malformed:
		case r.Reason == record.Deployed && len(w.versions) > 1 && (m.ahead || p.partition.Topic == "blocks" && w.mayLackBlocks(m)):
		default:
			return nil, fmt.Errorf("%s at %v was rejected: %s", m.payload, p, r.Cause)
		}
	}
	return rejected, nil
}

// mixAt returns the features of the version that ran at a time, and those of all that ran before it.
func (w *world) mixAt(time int64) (running, earlier mix) {
	for _, number := range slices.Sorted(maps.Keys(w.ran)) {
		if w.ran[number].From <= time {
			running, earlier = w.versions[number-1], earlier|running
		}
	}
	return running, earlier
}

// isLeftOut reports whether the version of a message's time cannot read it, though it must have been consumed.
func (w *world) isLeftOut(p place, m message) bool {
	running, earlier := w.mixAt(m.time)
	if p.partition.Topic != "blocks" {
		return m.misfit && isMisfit(running.program(), m)
	}
	last, _ := w.mixAt(w.horizon)
	return m.time != 0 && running.needs()&needsBlock == 0 && earlier.needs()&last.needs()&needsBlock != 0
}

func isMisfit(program *engine.Program, m message) bool {
	schema, err := codec.ForChannel(program.Net.Program, 0, stdlib.Standard())
	return err != nil || schema.NewDecoder().DecodeMessage(codec.Message{Payload: m.payload}).Kind == codec.Bad
}

// mayLackBlocks reports whether a message is a `$clock` row, or of the time of a version that does not read blocks.
func (w *world) mayLackBlocks(m message) bool {
	running, _ := w.mixAt(m.time)
	return m.time == 0 || running.needs()&needsBlock == 0
}

// reference runs the input on one thread, sorted whole, and changes program at the times that the clock chose.
func (w *world) reference(rejected map[place]*slot.Reject) (lines []string, err error) {
	var group *stages.Group
	var before *engine.Program
	numbers, someLate := slices.Sorted(maps.Keys(w.ran)), false
	for _, m := range w.messages {
		someLate = someLate || m.straggler
	}
	for i, number := range numbers {
		version, program, until := w.ran[number], w.versions[number-1].program(), w.end()
		if i+1 < len(numbers) {
			until = min(until, w.ran[numbers[i+1]].From)
		}
		if version.From > w.horizon && !w.stopped() {
			break
		}
		next := newGroup(program)
		if group != nil {
			edit, failure := engine.NewEdit(before, program, engine.EditOptions{InPlace: true})
			if failure != nil {
				return nil, failure
			}
			change := edit.At(version.From)
			err = errors.Join(err, group.Save(func(r []byte) error { return change.Carry(r, next.Adopt) }))
		}
		events := w.eventsOf(program, before, version.From, until, rejected)
		if first := slices.IndexFunc(events, func(e engine.Event) bool { return !e.Late }); first >= 0 {
			started := events[first].Time
			// A report gives only the oldest of its times. If that event is late or another version's,
			// the clock takes the earliest time that another could have. One that is erased still counts.
			if (len(w.versions) > 1 || someLate || len(w.erasuresIn(number, until)) > 0) && version.From <= version.Started && version.Started < started {
				started = version.Started
			}
			next.Begin(started)
		} else if version.Started < until {
			next.Begin(version.Started)
		}
		var out engine.Output
		next, failure := w.runErasing(next, number, events, until, &out)
		if failure != nil {
			return nil, failure
		}
		encoder := codec.NewEncoder(program.Net.Program)
		for _, r := range out.Results {
			lines = append(lines, lineOf(r.ID, encoder.AppendPayload(nil, &codec.Result{Type: r.Type, Fields: r.Fields})))
		}
		group, before = next, program
	}
	return lines, err
}

func newGroup(program *engine.Program) *stages.Group {
	return stages.New(program, workers.New(1, 0), func(int) engine.Options { return engine.Options{} })
}

// eventsOf returns a program's events in a stretch of time, in order. If it is the first to read a topic,
// that topic's earlier events come first, as late ones.
func (w *world) eventsOf(program, before *engine.Program, from, until int64, rejected map[place]*slot.Reject) []engine.Event {
	var events []engine.Event
	for i, channel := range program.Net.Channels {
		if channel.From == "" {
			continue
		}
		schema, err := codec.ForChannel(program.Net.Program, i, stdlib.Standard())
		if err != nil {
			panic(err)
		}
		decoder, isNew := schema.NewDecoder(), before != nil && !record.Reads(before, channel.From)
		for p, m := range w.messages {
			if p.partition.Topic != channel.From || rejected[p] != nil || w.isBeyondStop(p, m) {
				continue
			}
			row := decoder.DecodeMessage(codec.Message{Payload: m.payload})
			if row.Kind != codec.Event || row.Time >= until || row.Time < from && !isNew {
				continue
			}
			if w.isErased(program, p, &engine.Event{Time: row.Time, Type: row.Type, Fields: row.Fields}) {
				continue
			}
			events = append(events, engine.Event{
				Time: row.Time, Type: row.Type, Fields: value.CloneAll(row.Fields), Late: row.Time < from,
				Pos: engine.Position{
					Channel: uint16(i), Part: uint16(p.partition.Index), Index: uint32(p.index),
					Ledger: uint64(p.position.Ledger), Entry: uint64(p.position.Entry),
					Order: engine.OrderOf(program.Net.Types[row.Type], row.Fields),
				},
			})
		}
	}
	slices.SortFunc(events, func(a, b engine.Event) int { return a.Compare(&b) })
	repeats, router := order.NewRepeats(program.Net.Program), program.NewRouter()
	events = slices.DeleteFunc(events, func(e engine.Event) bool { return repeats.Seen(&e) })
	for i := range events {
		router.Route(&events[i], nil)
	}
	return events
}

// isReportedAgainByADeploy allows the one repeat that docs/edits.md admits. A message of a dropped topic was read
// both before and after a version that brings the topic back was announced, and each reading gave a dead letter.
func isReportedAgainByADeploy(a, b *slot.Reject) bool {
	isUnread := func(r *slot.Reject) bool { return strings.Contains(r.Cause, "the program does not read its topic") }
	return a.Reason == record.Deployed && b.Reason == record.Deployed && isUnread(a) != isUnread(b)
}
