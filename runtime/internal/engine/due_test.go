package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"cep/runtime/internal/engine/internal/timer"
)

const unpaid = `rule r { on o: E(kind == "a") then no E(kind == "b" and id == o.id) within 10s emit R { id: o.id } }`

func TestFirstFiringPassesOverTimersThatAreStaleOrEarly(t *testing.T) {
	var many []fact
	for id := range int64(100) {
		many = append(many, fact{at: id * ms, kind: "a", id: id})
	}
	for id := range int64(60) {
		many = append(many, fact{at: second, kind: "b", id: id})
	}
	for name, c := range map[string]struct {
		rule string
		rows []fact
		want int64
	}{
		"paid":        {unpaid, []fact{{k: "x", kind: "a"}, {k: "y", at: second, kind: "a"}, {k: "x", at: second, kind: "b"}}, 11 * second},
		"one of two":  {unpaid, []fact{{kind: "a"}, {at: second, kind: "a", id: 1}, {at: second, kind: "b"}}, 11 * second},
		"all paid":    {unpaid, []fact{{kind: "a"}, {at: second, kind: "b"}}, timer.Never},
		"in an index": {unpaid, many, 10*second + 60*ms},
		"session":     {`rule r { on e: E over session(5s) emit R { n: count(e) } }`, []fact{{}, {at: 3 * second}}, 8 * second},
		"at the edge": {`rule r { on e: E over tumbling(5s) emit R { n: count(e) } }`, []fact{{}, {at: 5 * second}}, 5 * second},
	} {
		r := newRig(t, load(t, c.rule), Options{})
		r.feed(c.rows...)
		for range 2 {
			if got, _ := r.FirstFiring(timer.Never); got != c.want {
				t.Errorf("%s: the first is at %v, want %v", name, time.Duration(got), time.Duration(c.want))
			}
		}
		if _, found := r.FirstFiring(c.want); found {
			t.Errorf("%s: there is one before the first", name)
		}
	}
}

func TestLastFiringPassesOverTimersThatAreStale(t *testing.T) {
	r := newRig(t, load(t, unpaid), Options{})
	for i := range int64(5) {
		r.feed(fact{k: fmt.Sprint(i), at: i * second, kind: "a"})
	}
	r.feed(fact{k: "3", at: 5 * second, kind: "b"})
	if got, _ := r.LastFiring(14 * second); got != 12*second {
		t.Errorf("the last is at %v", time.Duration(got))
	}
}

func TestAskingWhatIsDueChangesNoResult(t *testing.T) {
	p := load(t, unpaid+`
rule gaps { on a: E(kind == "a") then b: E(kind == "b")+ gap 2s within 20s emit Gaps { n: count(b) } }
rule pause { on e: E over session(2s) emit Pause { n: count(e) } }
rule hops { on e: E over hopping(6s, 2s) emit Hops { n: count(e) } }
rule busy { with w: E over sliding(4s) when count(w) > 2 for 1s emit Busy { n: count(w) } clear { emit Calm { n: count(w) } } ttl 5s }
rule beat { every 3s with w: E over sliding(3s) emit Beat { n: count(w) } ttl 7s }`)
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		plain, asked := newRig(t, p, Options{}), newRig(t, p, Options{IndexFrom: 2 + int(seed%2)*100})
		for now := int64(0); now < 100*second; {
			first, _ := asked.FirstFiring(timer.Never)
			asked.LastFiring(now + random.Int64N(20*second))
			now += random.Int64N(1<<random.IntN(6)) * 250 * ms
			before := len(asked.lines)
			if asked.run(nil, min(now, first)); len(asked.lines) > before {
				t.Fatalf("seed %d: %q came before %v", seed, asked.lines[before:], time.Duration(first))
			}
			row := fact{k: fmt.Sprint(random.IntN(3)), at: now, kind: string(rune('a' + random.IntN(2))), id: random.Int64N(3)}
			plain.feed(row)
			asked.feed(row)
		}
		if !slices.Equal(plain.lines, asked.lines) || len(plain.lines) == 0 {
			t.Fatalf("seed %d: got %q, want %q", seed, asked.lines, plain.lines)
		}
	}
}
