package eval

import (
	"cmp"
	"math"

	"cep/compiler/network"
	"cep/lang/value"
)

// A relation is the set of orders in which a comparison holds.
type relation struct{ less, equal, greater bool }

var relations = map[network.Op]relation{
	network.OpEqual:        {equal: true},
	network.OpLess:         {less: true},
	network.OpLessEqual:    {less: true, equal: true},
	network.OpGreater:      {greater: true},
	network.OpGreaterEqual: {greater: true, equal: true},
}

func (r relation) mirrored() relation { return relation{r.greater, r.equal, r.less} }

// holds has no branch on which of a and b is greater, as no processor could predict that.
func holds[T cmp.Ordered](r relation, a, b T) bool {
	result := r.equal
	if a < b {
		result = r.less
	}
	if a > b {
		result = r.greater
	}
	return result
}

func (c *Compiler) comparison(e *network.Expr) Test {
	r, first, second := relations[e.Op], 0, 1
	if e.Args[0].Op == network.OpConst || isFieldOfEvent(e.Args[0]) && isFieldOfThis(e.Args[1]) {
		r, first, second = r.mirrored(), 1, 0
	}
	a, b := e.Args[first], e.Args[second]
	if b.Op == network.OpConst && !b.Value.IsMissing() {
		if test := c.againstConstant(r, a, b.Value); test != nil {
			return test
		}
	}
	if test := againstEarlierEvent(r, a, b); test != nil {
		return test
	}
	left, right := c.operand(e, first), c.operand(e, second)
	switch kind := a.Type.Kind; {
	case isWhole(kind):
		return func(env *Env) bool {
			x, y := left(env), right(env)
			return holds(r, x.Int(), y.Int()) && present(x, y)
		}
	case kind == value.Float:
		return func(env *Env) bool {
			x, y := left(env), right(env)
			return holds(r, x.Float(), y.Float()) && present(x, y)
		}
	case kind == value.String && e.Op == network.OpEqual:
		return func(env *Env) bool {
			x, y := left(env), right(env)
			return present(x, y) && x.Str() == y.Str()
		}
	}
	return func(env *Env) bool {
		x, y := left(env), right(env)
		return present(x, y) && holds(r, value.Compare(x, y), 0)
	}
}

// isWhole reports whether values of a kind compare as their Int does.
func isWhole(kind value.Kind) bool {
	return kind == value.Bool || kind == value.Int || kind == value.Time || kind == value.Duration
}

func isFieldOfThis(e *network.Expr) bool {
	return e.Op == network.OpField && e.Args[0].Op == network.OpThis
}

func isFieldOfEvent(e *network.Expr) bool {
	return e.Op == network.OpField && e.Args[0].Op == network.OpEvent
}

// againstEarlierEvent compiles a comparison of whole numbers such as `id == order.id`, and returns nil for others.
func againstEarlierEvent(r relation, a, b *network.Expr) Test {
	if !isFieldOfThis(a) || !isFieldOfEvent(b) || !isWhole(a.Type.Kind) {
		return nil
	}
	own, source, other := a.Index, b.Args[0].Index, b.Index
	return func(env *Env) bool {
		x, y := env.This.Field(own), env.Events[source].Field(other)
		return holds(r, x.Int(), y.Int()) && present(x, y)
	}
}

func present(a, b value.Value) bool { return !a.IsMissing() && !b.IsMissing() }

// againstConstant compiles the comparisons with a constant that have a form of their own, and returns nil for others.
// For numbers, all five operators become one test: whether the value is in a range.
func (c *Compiler) againstConstant(r relation, e *network.Expr, limit value.Value) Test {
	switch limit.Kind() {
	case value.Int, value.Time, value.Duration:
		if n := limit.Int(); n > math.MinInt64 && n < math.MaxInt64 {
			low, high := span(r, [...]int64{math.MinInt64, n - 1, n, n + 1, math.MaxInt64})
			return c.intInRange(e, low, high)
		}
	case value.Float:
		f, down, up := limit.Float(), math.Inf(-1), math.Inf(+1)
		low, high := span(r, [...]float64{down, math.Nextafter(f, down), f, math.Nextafter(f, up), up})
		return c.floatInRange(e, low, high)
	case value.String:
		if r == relations[network.OpEqual] {
			return c.isString(e, limit.Str())
		}
	}
	return nil
}

// span returns the first and last number that stand in a relation to a constant. The marks are the least number,
// the constant's lower neighbour, itself, its upper neighbour, and the greatest. For the int 5:
//
//	x < 5     from the least to 4
//	x == 5    from 5 to 5
//	x >= 5    from 5 to the greatest
func span[T any](r relation, marks [5]T) (low, high T) {
	low, high = marks[3], marks[1]
	if r.equal {
		low, high = marks[2], marks[2]
	}
	if r.less {
		low = marks[0]
	}
	if r.greater {
		high = marks[4]
	}
	return low, high
}

func (c *Compiler) intInRange(e *network.Expr, low, high int64) Test {
	width := uint64(high - low) // a number below low wraps round to one beyond this, so one comparison tests both ends
	inRange := func(v value.Value) bool { return !v.IsMissing() && uint64(v.Int()-low) <= width }
	if i, ok := fieldOfThis(e); ok {
		return func(env *Env) bool { return inRange(env.This.Field(i)) }
	}
	f := c.Func(e)
	return func(env *Env) bool { return inRange(f(env)) }
}

func (c *Compiler) floatInRange(e *network.Expr, low, high float64) Test {
	inRange := func(v value.Value) bool { return v.Float() >= low && v.Float() <= high && !v.IsMissing() }
	if i, ok := fieldOfThis(e); ok {
		return func(env *Env) bool { return inRange(env.This.Field(i)) }
	}
	f := c.Func(e)
	return func(env *Env) bool { return inRange(f(env)) }
}

func (c *Compiler) isString(e *network.Expr, s string) Test {
	is := func(v value.Value) bool { return v.Str() == s && !v.IsMissing() }
	if i, ok := fieldOfThis(e); ok {
		return func(env *Env) bool { return is(env.This.Field(i)) }
	}
	f := c.Func(e)
	return func(env *Env) bool { return is(f(env)) }
}
