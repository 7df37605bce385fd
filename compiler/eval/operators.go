package eval

import (
	"math"
	"math/big"

	"github.com/quagmt/udecimal"

	"cep/compiler/network"
	"cep/internal/checked"
	"cep/lang/value"
	"cep/stdlib"
)

type operands struct {
	op          network.Op
	left, right value.Kind
}

// An operation is given two values that are not missing.
type operation func(a, b value.Value) (value.Value, error)

type operator struct {
	result  value.Kind
	compute operation
}

// operators is all of the language's arithmetic.
var operators = map[operands]operator{
	{network.OpAdd, value.Int, value.Int}:       {value.Int, addInts},
	{network.OpSubtract, value.Int, value.Int}:  {value.Int, subtractInts},
	{network.OpMultiply, value.Int, value.Int}:  {value.Int, multiplyInts},
	{network.OpDivide, value.Int, value.Int}:    {value.Float, ratio},
	{network.OpRemainder, value.Int, value.Int}: {value.Int, remainderOf(value.OfInt)},

	{network.OpAdd, value.Float, value.Float}:       {value.Float, addFloats},
	{network.OpSubtract, value.Float, value.Float}:  {value.Float, subtractFloats},
	{network.OpMultiply, value.Float, value.Float}:  {value.Float, multiplyFloats},
	{network.OpDivide, value.Float, value.Float}:    {value.Float, divideFloats},
	{network.OpRemainder, value.Float, value.Float}: {value.Float, floatRemainder},

	{network.OpAdd, value.Decimal, value.Decimal}:       {value.Decimal, onDecimals(udecimal.Decimal.Add)},
	{network.OpSubtract, value.Decimal, value.Decimal}:  {value.Decimal, onDecimals(udecimal.Decimal.Sub)},
	{network.OpMultiply, value.Decimal, value.Decimal}:  {value.Decimal, onDecimals(udecimal.Decimal.Mul)},
	{network.OpDivide, value.Decimal, value.Decimal}:    {value.Decimal, dividingDecimals(udecimal.Decimal.Div)},
	{network.OpRemainder, value.Decimal, value.Decimal}: {value.Decimal, dividingDecimals(udecimal.Decimal.Mod)},

	{network.OpAdd, value.String, value.String}: {value.String, concatenate},

	{network.OpAdd, value.Time, value.Duration}:      {value.Time, givingTime(checked.Add)},
	{network.OpAdd, value.Duration, value.Time}:      {value.Time, givingTime(checked.Add)},
	{network.OpSubtract, value.Time, value.Duration}: {value.Time, givingTime(checked.Subtract)},
	{network.OpSubtract, value.Time, value.Time}:     {value.Duration, givingDuration(checked.Subtract)},

	{network.OpAdd, value.Duration, value.Duration}:       {value.Duration, givingDuration(checked.Add)},
	{network.OpSubtract, value.Duration, value.Duration}:  {value.Duration, givingDuration(checked.Subtract)},
	{network.OpDivide, value.Duration, value.Duration}:    {value.Float, ratio},
	{network.OpRemainder, value.Duration, value.Duration}: {value.Duration, remainderOf(value.OfDuration)},

	{network.OpMultiply, value.Duration, value.Int}:     {value.Duration, givingDuration(checked.Multiply)},
	{network.OpMultiply, value.Int, value.Duration}:     {value.Duration, givingDuration(checked.Multiply)},
	{network.OpMultiply, value.Duration, value.Float}:   {value.Duration, multiplyDuration},
	{network.OpMultiply, value.Float, value.Duration}:   {value.Duration, swapped(multiplyDuration)},
	{network.OpMultiply, value.Duration, value.Decimal}: {value.Duration, multiplyDuration},
	{network.OpMultiply, value.Decimal, value.Duration}: {value.Duration, swapped(multiplyDuration)},
	{network.OpDivide, value.Duration, value.Int}:       {value.Duration, divideDuration},
	{network.OpDivide, value.Duration, value.Float}:     {value.Duration, divideDuration},
	{network.OpDivide, value.Duration, value.Decimal}:   {value.Duration, divideDuration},
}

func swapped(compute operation) operation {
	return func(a, b value.Value) (value.Value, error) { return compute(b, a) }
}

func addInts(a, b value.Value) (value.Value, error) { return asInt(checked.Add(a.Int(), b.Int())) }

func subtractInts(a, b value.Value) (value.Value, error) {
	return asInt(checked.Subtract(a.Int(), b.Int()))
}

func multiplyInts(a, b value.Value) (value.Value, error) {
	return asInt(checked.Multiply(a.Int(), b.Int()))
}

func asInt(n int64, fits bool) (value.Value, error) {
	if !fits {
		return missing, checked.ErrInt
	}
	return value.OfInt(n), nil
}

// ratio divides two ints or two durations.
func ratio(a, b value.Value) (value.Value, error) {
	if b.Int() == 0 {
		return missing, stdlib.ErrDivisionByZero
	}
	return value.OfFloat(float64(a.Int()) / float64(b.Int())), nil
}

// remainderOf returns the remainder that has the sign of the dividend, as div rounds towards zero.
func remainderOf(of func(int64) value.Value) operation {
	return func(a, b value.Value) (value.Value, error) {
		if b.Int() == 0 {
			return missing, stdlib.ErrDivisionByZero
		}
		return of(a.Int() % b.Int()), nil
	}
}

func addFloats(a, b value.Value) (value.Value, error) { return checked.Float(a.Float() + b.Float()) }

func subtractFloats(a, b value.Value) (value.Value, error) {
	return checked.Float(a.Float() - b.Float())
}

// multiplyFloats rounds explicitly, which forbids fusing the product into a sum, as only some processors would.
func multiplyFloats(a, b value.Value) (value.Value, error) {
	return checked.Float(float64(a.Float() * b.Float()))
}

func divideFloats(a, b value.Value) (value.Value, error) {
	if b.Float() == 0 {
		return missing, stdlib.ErrDivisionByZero
	}
	return checked.Float(a.Float() / b.Float())
}

func floatRemainder(a, b value.Value) (value.Value, error) {
	if b.Float() == 0 {
		return missing, stdlib.ErrDivisionByZero
	}
	return value.OfFloat(math.Mod(a.Float(), b.Float())), nil
}

func onDecimals(compute func(a, b udecimal.Decimal) udecimal.Decimal) operation {
	return func(a, b value.Value) (value.Value, error) {
		return checked.Decimal(compute(a.Decimal(), b.Decimal()))
	}
}

func dividingDecimals(compute func(a, b udecimal.Decimal) (udecimal.Decimal, error)) operation {
	return func(a, b value.Value) (value.Value, error) {
		if b.Decimal().IsZero() {
			return missing, stdlib.ErrDivisionByZero
		}
		result, err := compute(a.Decimal(), b.Decimal())
		if err != nil {
			return missing, err
		}
		return checked.Decimal(result)
	}
}

func concatenate(a, b value.Value) (value.Value, error) {
	if len(a.Str())+len(b.Str()) > stdlib.MaxSize {
		return missing, stdlib.ErrTooLarge
	}
	return value.OfString(a.Str() + b.Str()), nil
}

func givingTime(compute func(a, b int64) (int64, bool)) operation {
	return func(a, b value.Value) (value.Value, error) {
		if nanos, fits := compute(a.Int(), b.Int()); fits {
			return value.OfTime(nanos), nil
		}
		return missing, checked.ErrTime
	}
}

func givingDuration(compute func(a, b int64) (int64, bool)) operation {
	return func(a, b value.Value) (value.Value, error) { return asDuration(compute(a.Int(), b.Int())) }
}

func asDuration(nanos int64, fits bool) (value.Value, error) {
	if !fits {
		return missing, checked.ErrDuration
	}
	return value.OfDuration(nanos), nil
}

// multiplyDuration gives the nanosecond nearest to the exact product: a float alone would lose them beyond 104 days.
func multiplyDuration(d, factor value.Value) (value.Value, error) {
	if above, below, ok := fraction(factor); ok {
		return asDuration(checked.Scale(d.Int(), above, below))
	}
	return asDuration(checked.Round(new(big.Rat).Mul(checked.Rat(d), checked.Rat(factor))))
}

func divideDuration(d, divisor value.Value) (value.Value, error) {
	if above, below, ok := fraction(divisor); ok && above != 0 {
		return asDuration(checked.Scale(d.Int(), below, above))
	}
	exact := checked.Rat(divisor)
	if exact.Sign() == 0 {
		return missing, stdlib.ErrDivisionByZero
	}
	return asDuration(checked.Round(exact.Quo(checked.Rat(d), exact)))
}

// fraction returns an int, or a float of ordinary size, as an exact ratio of two int64s.
func fraction(number value.Value) (above, below int64, ok bool) {
	switch number.Kind() {
	case value.Int:
		return number.Int(), 1, true
	case value.Float:
		const precision = 53
		mantissa, exponent := math.Frexp(number.Float())
		if shift := precision - exponent; shift >= 0 && shift < 63 {
			return int64(mantissa * (1 << precision)), 1 << shift, true
		}
	}
	return 0, 0, false
}
