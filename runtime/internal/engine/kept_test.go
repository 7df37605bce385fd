package engine

import "testing"

func TestAnEventThatIsUsedWholeKeepsItsFields(t *testing.T) {
	for name, rules := range map[string]string{
		"an earlier step": `rule r {
			on a: E(kind == "a") then b: E(kind == "b") then c: E(kind == "c" and id == (if a.v > b.v then a else b).id)
			within 1m emit R { id: c.id } }`,
		"a table's row": `table t: E by kind ttl 1h
			rule r { on E(kind == "c") emit R { id: (t["none"] ?? t["b"]).id } }`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, load(t, rules), Options{})
			r.feed(fact{k: "ann", kind: "a", id: 1, v: 1}, fact{k: "ann", kind: "b", id: 2, v: 2}, fact{k: "ann", at: second, kind: "c", id: 2})
			r.expect(`1s r ann {"id":2}`)
		})
	}
}
