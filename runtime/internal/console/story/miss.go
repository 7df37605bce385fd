package story

import (
	"math"
	"strconv"

	"cep/compiler/network"
	"cep/lang/value"
)

// A part that is false counts from nearMiss, for a number that is at its threshold, to farMiss, for one that is nowhere
// near and for whatever is no number. So one part that is false is always nearer than two.
const (
	nearMiss = 1
	farMiss  = 1.5
	noMiss   = math.MaxFloat64 // of what was never tested, or changed nothing, and so is told last
)

// missOf measures how far a condition is from being true: it adds up the parts that would have to change.
func missOf(e *network.Expr, valueOf func(*network.Expr) value.Value) float64 {
	switch {
	case e.Op == network.OpAnd:
		return missOf(e.Args[0], valueOf) + missOf(e.Args[1], valueOf)
	case e.Op == network.OpOr:
		return min(missOf(e.Args[0], valueOf), missOf(e.Args[1], valueOf))
	case valueOf(e).Bool():
		return 0
	case !isOneOf(e, comparisons):
		return farMiss
	case e.Args[0].Op == network.OpOrder: // of a json, which is compared with 0
		e = e.Args[0]
	}
	a, b := number(valueOf(e.Args[0])), number(valueOf(e.Args[1]))
	apart := math.Abs(a-b) / (math.Abs(a) + math.Abs(b) + 1) // the 1 tells near from far where the threshold is 0
	if math.IsNaN(apart) {
		return farMiss
	}
	return nearMiss + (farMiss-nearMiss)*apart
}

// number returns NaN for a value that is none.
func number(v value.Value) float64 {
	switch v.Kind() {
	case value.Int, value.Duration:
		return float64(v.Int())
	case value.Float:
		return v.Float()
	case value.Decimal, value.JSON:
		if f, err := strconv.ParseFloat(value.Text(v), 64); err == nil {
			return f
		}
	}
	return math.NaN()
}
