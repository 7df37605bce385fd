package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// items returns a text that strings.split(text, ",") cuts into so many.
func items(n int) string { return strings.Repeat(",", n-1) }

func TestEachStopsAtTheLimitOnActions(t *testing.T) {
	r := newRig(t, load(t, `
		state n: int = 0 by k ttl 1h
		rule r { on e: E(kind == "") each i in strings.split(e.text, ",") { set n = n + 1 } emit Done { n } }
		rule ask { on E(kind == "ask") emit Now { n } }`), Options{})
	r.feed(fact{k: "a", text: items(99_999)}, fact{k: "b", text: items(150_000)}, fact{k: "b", kind: "ask"})
	r.expect(`0s r a {"n":99999}`, `0s ask b {"n":100000}`,
		"0s fault b it has done 100000 actions, the most that one firing may lead to, so it stops at item 100001 of `each`; "+eachCure)
}

func TestEachStopsAtTheLimitOnItems(t *testing.T) {
	r := newRig(t, load(t, `rule r {
		on e: E
		let all = strings.split(e.text, ",")
		each a in all { each b in all if b == "x" { emit R { k } } }
	}`), Options{})
	r.feed(fact{k: "a", text: items(100_000)})
	r.expect("0s fault a it has gone through 1000000 items, the most that one firing may lead to, so it stops at item 1000001 of `each`; " + eachCure)
}

func TestEachDoesNotMultiplyTheWorkOfFor(t *testing.T) {
	// Each item of the `for` counts for 1,000 steps, of which few are taken.
	condition := `a == "x" and not (` + strings.Repeat(`b == a or `, 248) + `b == a)`
	r := newRig(t, load(t, `rule r {
		on e: E
		let all = strings.split(e.text, ",")
		each a in all if any(`+condition+` for b in all) { emit R { k } }
	}`), Options{})
	r.feed(fact{k: "a", text: items(300)}, fact{k: "b", text: items(500)})
	r.expect("0s fault b it has spent 100000000 steps, the most that one firing may lead to, so it stops at item 202 of `each`; " + eachCure)
}

func TestEachCountsTheWeightOfWhatItsCallsGoThrough(t *testing.T) {
	r := newRig(t, load(t, `rule r {
		on e: E
		each a in strings.split(e.kind, ",") if strings.contains(e.text, "x") and a == "y" { emit R { k } }
	}`), Options{})
	r.feed(fact{k: "a", kind: items(30_000), text: strings.Repeat("x", 4<<20)})
	r.expect("0s fault a it has spent 100000000 steps, the most that one firing may lead to, so it stops at item 24416 of `each`; " + eachCure)
}

func TestEachStopsAtTheLimitOnBytes(t *testing.T) {
	r := newRig(t, load(t, `
		rule r { on e: E each i in strings.split(e.kind, ",") { emit Copy { text: e.text } } }
		channel unread: Copy`), Options{})
	r.feed(fact{k: "a", kind: items(1000), text: strings.Repeat("x", 4<<20)})
	r.expect("0s fault a it has emitted 256 MiB, the most that one firing may lead to, so it stops at item 65 of `each`; " + eachCure)
}

func TestAChainOfEachDoesNotMultiplyTheLimit(t *testing.T) {
	for trigger, instant := range map[string]string{"on w: E(kind == \"\") over last(1)": "0s", "on w: E(kind == \"\") over tumbling(1s)": "1s"} {
		r := newRig(t, load(t, `
			state n: int = 0 by k ttl 1h
			rule first { `+trigger+` each i in [1, 2] { emit A { text: last(w).text } } ttl 1h }
			rule second { on a: A each i in [1, 2] { emit B { text: a.text } } }
			rule third { on b: B each i in strings.split(b.text, ",") { set n = n + 1 } }
			rule ask { on E(kind == "ask") emit Now { n } }
			channel inner: A | B`), Options{})
		r.feed(fact{k: "a\x00", text: items(30_000)}, fact{k: "a\x00", at: 5 * second, text: items(20_000)}, fact{k: "a\x00", at: hour, kind: "ask"})
		if len(r.lines) != 2 || !strings.HasSuffix(r.lines[0], `{"n":180000}`) || !strings.HasPrefix(r.lines[1], instant+" fault") {
			t.Errorf("%s: got %q", trigger, r.lines)
		}
	}
}

func TestWorkRunsOutAtTheSameItemHoweverAWindowIsRead(t *testing.T) {
	for expr, faults := range map[string]bool{
		`count(1 for a in w for b in w)`:                        true,
		`[sum(w.id * a.id) for a in w]`:                         true,
		`[count(1 for b in w if b.id == a.id) for a in w]`:      true,
		`count(a for a in w if a.id > avg(w.id) + len(e.kind))`: false,
	} {
		p := load(t, `rule r { on e: E(kind == "ask") with w: E over sliding(1h) emit R { has: `+expr+` != null } }`)
		rows := make([]fact, 1500)
		rows[len(rows)-1].kind = "ask"
		scanned, indexed := newRig(t, p, Options{IndexFrom: 1 << 30}), newRig(t, p, Options{IndexFrom: 1})
		scanned.feed(rows...)
		indexed.feed(rows...)
		if !slices.Equal(scanned.lines, indexed.lines) || len(scanned.lines) == 2 != faults ||
			!strings.HasSuffix(scanned.lines[0], fmt.Sprintf(`{"has":%t}`, !faults)) {
			t.Errorf("%s: scanned, it gives %q, and indexed %q", expr, scanned.lines, indexed.lines)
		}
	}
}

// The checker writes many a `for` over a collection as a plain aggregate. That must say the same as going through a list.
func TestForOverACollectionAgreesWithAList(t *testing.T) {
	rows := make([]fact, 60)
	for i := range rows {
		rows[i] = fact{at: int64(i) * second, id: int64(i * i % 7), v: 1e15/float64(i+1) + 0.1, text: items(1 + i%4)}
	}
	for _, trigger := range []string{"on w: E over sliding(30s)", "on w: E{5} within 1m"} {
		for _, name := range []string{"count", "count_distinct", "sum", "avg", "min", "max", "stddev", "collect", "first", "last"} {
			for _, arg := range []string{
				`e.id for e in %s`,
				`e.v for e in %s if e.id > 1`,
				`div(6, e.id) for e in %s for p in strings.split(e.text, ",") if e.id != 2`,
				`e.v * i for e in %s if e.id < 4 for i in [e.id, 3]`,
				`e.id + i for i in [1, 2] for e in %s`,
				`e.id - min(w.id) for e in %s`,
				`max(w.id * e.id) for e in %s`,
				`sum(f.id - e.id for f in w) for e in %s`,
			} {
				r := newRig(t, load(t, fmt.Sprintf(`rule r { %s let a = %s(%s) let b = %[2]s(%[4]s) emit R { same: "${a}" == "${b}" } }`,
					trigger, name, fmt.Sprintf(arg, "w"), fmt.Sprintf(arg, "collect(w)"))), Options{})
				r.feed(rows...)
				if len(r.lines) < 12 || slices.ContainsFunc(r.lines, func(line string) bool { return !strings.HasSuffix(line, "true}") }) {
					t.Errorf("%s, %s(%s): %.300q", trigger, name, arg, r.lines)
				}
			}
		}
	}
}
