package checked

import (
	"math"
	"math/big"
	"strconv"
	"testing"
)

var edges = []int64{
	math.MinInt64, math.MinInt64 + 1, -1 << 32, -3037000500, -3, -2, -1, 0, 1, 2, 3, 7,
	3037000499, 3037000500, 1 << 31, 1 << 62, math.MaxInt64 - 1, math.MaxInt64,
}

func expect(t *testing.T, exact *big.Rat, what ...any) func(int64, bool) {
	return func(got int64, fits bool) {
		t.Helper()
		want, err := strconv.ParseInt(exact.FloatString(0), 10, 64) // halves go away from zero
		if fits != (err == nil) || fits && got != want {
			t.Errorf("%v: got %d, %t; want %s", what, got, fits, exact.FloatString(0))
		}
	}
}

func TestIntegersAgreeWithExactArithmetic(t *testing.T) {
	for _, a := range edges {
		if got := DecimalOf(a).String(); got != strconv.FormatInt(a, 10) {
			t.Errorf("the decimal of %d is %s", a, got)
		}
		for _, b := range edges {
			x, y := big.NewRat(a, 1), big.NewRat(b, 1)
			product := new(big.Rat).Mul(x, y)
			expect(t, new(big.Rat).Add(x, y), a, "+", b)(Add(a, b))
			expect(t, new(big.Rat).Sub(x, y), a, "-", b)(Subtract(a, b))
			expect(t, product, a, "*", b)(Multiply(a, b))
			for _, c := range edges {
				if c != 0 {
					exact := new(big.Rat).Quo(product, big.NewRat(c, 1))
					expect(t, exact, a, "*", b, "/", c)(Scale(a, b, c))
					expect(t, exact, "rounding", exact)(Round(exact))
				}
			}
		}
	}
}
