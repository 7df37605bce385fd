package reference

import (
	"math"
	"math/big"
	"slices"

	"github.com/quagmt/udecimal"

	"cep/compiler/network"
	"cep/lang/value"
	"cep/stdlib"
)

// calculate does all arithmetic in one way: exactly, in fractions, and then rounded to the type of the result.
func (in scope) calculate(e *network.Expr, args []value.Value) value.Value {
	if slices.ContainsFunc(args, value.Value.IsMissing) {
		return missing
	}
	if e.Type.Kind == value.String {
		if len(args[0].Str())+len(args[1].Str()) > stdlib.MaxSize {
			in.witness.tell(overflow)
			return missing
		}
		return value.OfString(args[0].Str() + args[1].Str())
	}
	a, b := exact(args[0]), exact(args[len(args)-1])
	if b.Sign() == 0 && (e.Op == network.OpDivide || e.Op == network.OpRemainder) {
		in.witness.tell(divisionByZero)
		return missing
	}
	switch e.Op {
	case network.OpNegate:
		a.Neg(a)
	case network.OpAdd:
		a.Add(a, b)
	case network.OpSubtract:
		a.Sub(a, b)
	case network.OpMultiply:
		a.Mul(a, b)
	case network.OpDivide:
		if e.Type.Kind == value.Float { // ints and durations become floats first
			a, b = exact(rounded(a, value.Float)), exact(rounded(b, value.Float))
		}
		a.Quo(a, b)
	case network.OpRemainder:
		times := new(big.Rat).SetInt(truncated(new(big.Rat).Quo(a, b)))
		a.Sub(a, b.Mul(b, times))
	}
	return in.fitted(a, e.Type.Kind)
}

// fitted is rounded for a result whose overflow is a fault.
func (in scope) fitted(r *big.Rat, kind value.Kind) value.Value {
	v := rounded(r, kind)
	if v.IsMissing() {
		in.witness.tell(overflow)
	}
	return v
}

// exact returns a number, or the nanoseconds of a time or a duration, as a fraction.
func exact(v value.Value) *big.Rat {
	r := new(big.Rat)
	switch v.Kind() {
	case value.Float:
		r.SetFloat64(v.Float())
	case value.Decimal:
		r.SetString(v.Decimal().String())
	default:
		r.SetInt64(v.Int())
	}
	return r
}

func truncated(r *big.Rat) *big.Int { return new(big.Int).Quo(r.Num(), r.Denom()) }

var (
	decimalUnits = new(big.Int).Exp(big.NewInt(10), big.NewInt(value.MaxScale), nil)
	decimalLimit = new(big.Int).Exp(big.NewInt(10), big.NewInt(38), nil)
)

// rounded returns a fraction as a value of some kind, or missing if it overflows. A float is the nearest one,
// a decimal is cut after its last place, and all else goes to the nearest whole number, halves away from zero.
func rounded(r *big.Rat, kind value.Kind) value.Value {
	switch kind {
	case value.Float:
		if f, _ := r.Float64(); !math.IsInf(f, 0) {
			return value.OfFloat(f)
		}
		return missing
	case value.Decimal:
		if truncated(r).CmpAbs(decimalLimit) >= 0 {
			return missing
		}
		units := truncated(new(big.Rat).Mul(r, new(big.Rat).SetInt(decimalUnits)))
		return value.OfDecimal(udecimal.MustParse(new(big.Rat).SetFrac(units, decimalUnits).FloatString(value.MaxScale)))
	}
	whole := r.Num()
	if !r.IsInt() {
		whole = truncated(new(big.Rat).Add(r, big.NewRat(int64(r.Sign()), 2)))
	}
	switch {
	case !whole.IsInt64():
		return missing
	case kind == value.Time:
		return value.OfTime(whole.Int64())
	case kind == value.Duration:
		return value.OfDuration(whole.Int64())
	}
	return value.OfInt(whole.Int64())
}
