package aggregate

import (
	"math/big"
	"sync"
)

// A bigDyadic is a dyadic of any length.
type bigDyadic struct {
	digits   big.Int
	exponent int
	addend   big.Int // kept so that adding does not allocate
}

func (z *bigDyadic) add(d dyadic) { z.addBig(d.digits.big(&z.addend), d.exponent) }

// addBig adds digits × 2^exponent, and spoils digits.
func (z *bigDyadic) addBig(digits *big.Int, exponent int) {
	switch {
	case digits.Sign() == 0:
		return
	case z.digits.Sign() == 0:
		z.exponent = exponent
	case exponent < z.exponent:
		z.digits.Lsh(&z.digits, uint(z.exponent-exponent))
		z.exponent = exponent
	default:
		digits.Lsh(digits, uint(exponent-z.exponent))
	}
	z.digits.Add(&z.digits, digits)
}

// A workspace holds the big numbers that reading a result needs, so that accumulators, of which there may be
// millions, neither keep nor allocate them.
type workspace struct {
	sum, squares, spread            bigDyadic
	divisor, scaled, whole, rest, n big.Int
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func borrowWorkspace() *workspace { return workspaces.Get().(*workspace) }
func (w *workspace) release()     { workspaces.Put(w) }

// leadingBits returns the first 64 bits of |x| / divisor and their exponent, as [nearest] takes them. x is not zero.
func (w *workspace) leadingBits(x *bigDyadic, divisor *big.Int) (digits uint64, exponent int, inexact bool) {
	shift := max(0, 64+divisor.BitLen()-x.digits.BitLen())
	w.scaled.Lsh(w.scaled.Abs(&x.digits), uint(shift))
	w.whole.QuoRem(&w.scaled, divisor, &w.rest)
	excess := uint(w.whole.BitLen() - 64)
	inexact = w.rest.Sign() != 0 || w.whole.TrailingZeroBits() < excess
	return w.whole.Rsh(&w.whole, excess).Uint64(), x.exponent - shift + int(excess), inexact
}

// quotient returns the float nearest to x / divisor, for a positive divisor.
func (w *workspace) quotient(x *bigDyadic, divisor *big.Int) float64 {
	if x.digits.Sign() == 0 {
		return 0
	}
	return float64(x.digits.Sign()) * nearest(w.leadingBits(x, divisor))
}
