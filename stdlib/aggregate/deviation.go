package aggregate

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/quagmt/udecimal"

	"cep/internal/checked"
	"cep/lang/value"
)

// A deviation is stddev. The variance is (n·Σx² − (Σx)²) / (n·(n−1)), a form that is useless in floats because the
// subtraction cancels. Here it is exact, and is rounded once before its root is taken.
type deviation struct {
	sum, squares exactSum
	n            int64
	kind         value.Kind
}

func newDeviation(arg value.Kind) *deviation { return &deviation{kind: arg} }

func (d *deviation) Add(v value.Value)    { d.count(v, +1) }
func (d *deviation) Remove(v value.Value) { d.count(v, -1) }

func (d *deviation) Reset() {
	d.sum.reset()
	d.squares.reset()
	d.n = 0
}

// count adds v once or minus once.
func (d *deviation) count(v value.Value, times int64) {
	d.n += times
	if d.kind == value.Decimal {
		d.countDecimal(v.Decimal(), times)
		return
	}
	x, square := d.withSquare(v)
	if times < 0 {
		x.digits, square.digits = x.digits.negated(), square.digits.negated()
	}
	d.sum.add(x)
	d.squares.add(square)
}

// withSquare returns an int or a float, and its square.
func (d *deviation) withSquare(v value.Value) (x, square dyadic) {
	digits, exponent := v.Int(), 0
	if d.kind == value.Float {
		digits, exponent = split(v.Float())
	}
	high, low := bits.Mul64(checked.Magnitude(digits), checked.Magnitude(digits))
	return dyadic{wide(digits), exponent}, dyadic{int128{high, low}, 2 * exponent}
}

// A decimal is no dyadic, so it is counted in units of its last possible place.
var (
	unitsInOne        = udecimal.MustFromUint64(1e19, 0)
	unitsInOneSquared = new(big.Int).Exp(big.NewInt(10), big.NewInt(2*value.MaxScale), nil)
)

func (d *deviation) countDecimal(x udecimal.Decimal, times int64) {
	work := borrowWorkspace()
	defer work.release()
	units := &work.whole
	units.SetString(x.Mul(unitsInOne).String(), 10)
	work.scaled.Mul(units, work.n.SetInt64(times))
	d.squares.farPart().addBig(work.rest.Mul(units, &work.scaled), 0)
	d.sum.farPart().addBig(&work.scaled, 0)
}

func (d *deviation) Result() (value.Value, error) {
	if d.n < 2 {
		return value.Value{}, nil
	}
	work := borrowWorkspace()
	defer work.release()
	d.sum.read(&work.sum)
	d.squares.read(&work.squares)

	spread := &work.spread
	spread.digits.Mul(&work.squares.digits, work.n.SetInt64(d.n))
	spread.exponent = work.squares.exponent
	work.scaled.Mul(&work.sum.digits, &work.sum.digits)
	spread.addBig(work.scaled.Neg(&work.scaled), 2*work.sum.exponent)
	if spread.digits.Sign() == 0 {
		return value.OfFloat(0), nil
	}
	work.divisor.Mul(&work.n, work.rest.SetInt64(d.n-1))
	if d.kind == value.Decimal {
		work.divisor.Mul(work.n.Set(&work.divisor), unitsInOneSquared)
	}
	// An even power of two stays outside the root, since a variance can be beyond a float when its root is not.
	digits, exponent, inexact := work.leadingBits(spread, &work.divisor)
	return checked.Float(math.Ldexp(math.Sqrt(nearest(digits, exponent&1, inexact)), exponent>>1))
}
