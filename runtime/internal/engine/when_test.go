package engine

import "testing"

func TestAConditionIsTestedOnWhatItsInstantEndsWith(t *testing.T) {
	for condition, want := range map[string][]string{
		`count(w) == 2`:                   nil,
		`count(w) == 3`:                   {`0s r a {"n":3}`},
		`count(w) > 0 and flags[k].v > 0`: {`0s r a {"n":3}`},
		`sum(w.id) > 0`:                   {`0s r a {"n":3}`}, // it overflows on the way
	} {
		t.Run(condition, func(t *testing.T) {
			r := newRig(t, load(t, `
			table flags: E by k ttl 1h
			rule r { with w: E(kind == "") over sliding(1m) when `+condition+` emit R { n: count(w) } ttl 1h }`), Options{})
			r.feed(fact{k: "a", id: 1 << 62}, fact{k: "a", id: 1 << 62}, fact{k: "a", id: -1 << 62}, fact{k: "a", kind: "flag", v: 1},
				fact{k: "b", kind: "later", at: second})
			r.expect(want...)
		})
	}
}
