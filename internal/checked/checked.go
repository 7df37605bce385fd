// Package checked is arithmetic that notices when a result does not fit its type.
package checked

import (
	"errors"
	"math"
	"math/big"
	"math/bits"

	"github.com/quagmt/udecimal"

	"cep/lang/value"
)

// What does not fit, in the words that a user reads.
var (
	ErrInt      = errors.New("overflow: the result is beyond the 64 bits of an int")
	errFloat    = errors.New("overflow: the result is beyond the range of a float")
	ErrDecimal  = errors.New("overflow: the result has more than 38 digits before the point")
	ErrTime     = errors.New("overflow: the result is outside the years 1678 to 2261")
	ErrDuration = errors.New("overflow: the result is longer than 292 years")
)

// decimalLimit is that of SQL's widest decimals. Without one, repeated squaring would fill the memory.
var decimalLimit = udecimal.MustParse("100000000000000000000000000000000000000")

// Add returns a+b, and whether it fits.
func Add(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (sum > a) == (b > 0)
}

// Subtract returns a-b, and whether it fits.
func Subtract(a, b int64) (int64, bool) {
	difference := a - b
	return difference, (difference < a) == (b > 0)
}

// Multiply returns a*b, and whether it fits.
func Multiply(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	signedHigh := int64(high) - (a>>63)&b - (b>>63)&a
	return int64(low), signedHigh == int64(low)>>63
}

// Float returns f as a value, if it is finite.
func Float(f float64) (value.Value, error) {
	if math.Abs(f) <= math.MaxFloat64 {
		return value.OfFloat(f), nil
	}
	return value.Value{}, errFloat
}

// Decimal returns d as a value, if it is within the limit.
func Decimal(d udecimal.Decimal) (value.Value, error) {
	if _, high, _, _, ok := d.ToHiLo(); ok && high == 0 || d.Abs().LessThan(decimalLimit) {
		return value.OfDecimal(d), nil
	}
	return value.Value{}, ErrDecimal
}

// Rat returns the exact value of a number or a duration.
func Rat(v value.Value) *big.Rat {
	switch v.Kind() {
	case value.Float:
		return new(big.Rat).SetFloat64(v.Float())
	case value.Decimal:
		exact, _ := new(big.Rat).SetString(v.Decimal().String())
		return exact
	default:
		return new(big.Rat).SetInt64(v.Int())
	}
}

// Round returns the integer nearest to r, halves away from zero, and whether it fits.
func Round(r *big.Rat) (int64, bool) {
	n, rest := new(big.Int).QuoRem(r.Num(), r.Denom(), new(big.Int))
	if rest.Lsh(rest, 1).CmpAbs(r.Denom()) >= 0 {
		n.Add(n, big.NewInt(int64(r.Sign())))
	}
	return n.Int64(), n.IsInt64()
}

// Magnitude returns |n|, which unlike -n is right for the least int64 too.
func Magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}

// Scale returns n*times/over, rounded as by [Round], and whether it fits. over is not zero.
func Scale(n, times, over int64) (int64, bool) {
	divisor := Magnitude(over)
	high, low := bits.Mul64(Magnitude(n), Magnitude(times))
	low, carry := bits.Add64(low, divisor/2, 0)
	high += carry
	if high >= divisor {
		return 0, false
	}
	quotient, _ := bits.Div64(high, low, divisor)
	if n^times^over < 0 {
		return -int64(quotient), quotient <= 1<<63
	}
	return int64(quotient), quotient < 1<<63
}

// DecimalOf returns n as a decimal.
func DecimalOf(n int64) udecimal.Decimal {
	d := udecimal.MustFromUint64(Magnitude(n), 0)
	if n < 0 {
		return d.Neg()
	}
	return d
}
