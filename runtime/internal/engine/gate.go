package engine

import (
	"math"

	"cep/compiler/network"
	"cep/lang/value"
)

// A gate is the first tests of an alpha node, if they only bound one whole-number field, as `amount > 500` and `not ok` do.
// Most nodes begin so and most events fail there, and a gate costs no call and no memory but the node's own.
// The zero gate lets every event through.
type gate struct {
	low      int64
	width    uint64 // from low to the highest value that passes
	field    int32
	tests    bool // false in the zero gate
	required bool // a missing value fails, where it would else count as 0
}

func (g *gate) admits(fields []value.Value) bool {
	if !g.tests {
		return true
	}
	v := &fields[g.field]
	return uint64(v.Int()-g.low) <= g.width && (!g.required || !v.IsMissing())
}

// newGate returns the gate that stands for the first of some tests, and the others.
func newGate(tests []*network.Expr) (g gate, rest []*network.Expr) {
	low, high := int64(math.MinInt64), int64(math.MaxInt64)
	for rest = tests; len(rest) > 0; rest = rest[1:] {
		b, ok := asFieldBounds(rest[0])
		if !ok || g.tests && b.field != int(g.field) || max(low, b.low) > min(high, b.high) {
			break
		}
		low, high = max(low, b.low), min(high, b.high)
		g = gate{low: low, width: uint64(high - low), field: int32(b.field), tests: true, required: g.required || b.required}
	}
	return g, rest
}

// fieldBounds are the lowest and the highest value of a field that pass a test.
type fieldBounds struct {
	field     int
	low, high int64
	required  bool
}

func asFieldBounds(test *network.Expr) (fieldBounds, bool) {
	switch test.Op {
	case network.OpField:
		return fieldBounds{test.Index, 1, 1, true}, isWholeField(test)
	case network.OpNot:
		return fieldBounds{test.Args[0].Index, 0, 0, false}, isWholeField(test.Args[0])
	}
	c, ok := asBound(test)
	if test.Op == network.OpEqual {
		c, ok = asEquality(test)
	}
	if !ok || !isWholeField(c.subject) || c.constants[0].Kind() != c.subject.Type.Kind {
		return fieldBounds{}, false
	}
	limit, strict := c.constants[0].Int(), int64(0)
	if test.Op == network.OpLess || test.Op == network.OpGreater {
		strict = 1
	}
	b := fieldBounds{c.subject.Index, limit + strict, math.MaxInt64, true}
	if test.Op == network.OpEqual {
		b.high = limit
	} else if c.upper {
		b.low, b.high = math.MinInt64, limit-strict
	}
	return b, limit > math.MinInt64 && limit < math.MaxInt64
}

// isWholeField reports whether e is a field of the event whose values compare as their Int does.
func isWholeField(e *network.Expr) bool {
	if e.Op != network.OpField || e.Args[0].Op != network.OpThis {
		return false
	}
	kind := e.Type.Kind
	return kind == value.Bool || kind == value.Int || kind == value.Time || kind == value.Duration
}
