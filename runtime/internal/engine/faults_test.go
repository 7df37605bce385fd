package engine

import (
	"strconv"
	"strings"
	"testing"

	"cep/compiler/network"
)

// onShards runs some rows on that many shards, and returns their faults and their divisions by zero.
func onShards(t *testing.T, p *Program, count int, zones []string, rows ...fact) (faults []string, divisions int64) {
	for _, zone := range zones {
		for i := range count {
			r := &rig{Shard: p.NewShard(Share{Index: i, Count: count, Zone: zone}, Options{}), t: t}
			r.feed(rows...)
			for _, line := range r.lines {
				if strings.Contains(line, " fault ") {
					faults = append(faults, line)
				}
			}
			divisions += r.Counts().DivisionsByZero
		}
	}
	return faults, divisions
}

func TestWhatEveryShardMeetsIsToldOnce(t *testing.T) {
	rows := []fact{{k: "ann", at: second, id: 9e18}, {k: "bob", at: 2 * second}}
	for name, test := range map[string]struct{ rules, want string }{
		"a table in two stages and two zones": {`
			table t: E by k ttl 1h delete when id * id > 1 / id
			rule near { on E where k in t emit Near { k } }
			rule later by n { on Near by k where n in t emit Later { n } }
			rule far { on E where k in t emit Far { k } zone "far" }`,
			"1s fault ann overflow: the result is beyond the 64 bits of an int, in `*`, in the `delete when` of table t"},
		"a replicated window": {`
			event Ask { k: string @key  at: time @time }
			channel all: E from "all" replicated
			rule r { on Ask with w: E over sliding(1h) emit R { n: sum(w.id * w.id), m: sum(1 / w.id) } }`,
			"1s fault  overflow: the result is beyond the 64 bits of an int, in `*`"},
	} {
		for _, count := range []int{1, 4} {
			faults, divisions := onShards(t, load(t, test.rules), count, []string{"", "far"}, rows...)
			if len(faults) != 1 || faults[0] != test.want || divisions != 1 {
				t.Errorf("%s, on %d shards: got %q and %d divisions by zero, want %q and 1", name, count, faults, divisions, test.want)
			}
		}
	}
}

func TestARestoreMeetsNoFault(t *testing.T) {
	p := load(t, `rule r { on a: E(kind == "a") then E(kind == "b" and id == a.id * a.id + div(1, a.id)) within 1m emit R { k } }`)
	first, restored := newRig(t, p, Options{}), newRig(t, p, Options{IndexFrom: 1})
	first.feed(fact{k: "ann", kind: "a", id: 9e18}, fact{k: "ann", kind: "a"})
	restored.restore(first.checkpoint(true))
	restored.feed(fact{k: "bob", kind: "a", id: 1})
	restored.expect()
	if n := restored.Counts().DivisionsByZero; n != 0 {
		t.Errorf("%d divisions by zero were counted", n)
	}
}

func TestASessionThatNeverPausesFiresAtItsLimit(t *testing.T) {
	p := load(t, `rule r { on w: E over session(1m) emit R { n: count(w) * count_distinct(w.id) } }`)
	r, rows := newRig(t, p, Options{}), make([]fact, 10_000)
	for sent := int64(0); sent <= network.MaxCount; {
		for i := range rows {
			rows[i], sent = fact{k: "hot", at: sent * ms}, sent+1
		}
		r.feed(rows...)
	}
	r.run(nil, 10*hour)
	r.expect(`16m40s r hot {"n":1000000}`, "16m40s fault hot its session has had no pause for 1000000 events, the most that one may hold, "+
		"so it fires now and a new one starts; shorten the gap, or use `tumbling`", `17m49.999s r hot {"n":10000}`)
}

// One key that lives long must not keep those that live for a minute.
func TestShortLivesEndBesideALongOne(t *testing.T) {
	for name, rule := range map[string]string{
		"a throttle": `rule r { on E(kind == "a") then E(kind == "b") within 1m throttle 30d emit R { k } }`,
		"a long gap": `rule r { on E(kind == "a") then E(kind == "b") gap 1m then E(kind == "c") gap 30d emit R { k } }`,
	} {
		r, most := newRig(t, load(t, rule), Options{}), 0
		r.feed(fact{k: "long", kind: "a"}, fact{k: "long", kind: "b"})
		for i := range 20_000 {
			r.feed(fact{k: strconv.Itoa(i), at: int64(i) * second, kind: "a"})
			most = max(most, r.Sessions())
		}
		if most != 62 {
			t.Errorf("with %s, there were %d sessions where 62 matter", name, most)
		}
	}
}
