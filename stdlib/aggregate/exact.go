package aggregate

import (
	"math"
	"math/big"
	"math/bits"
)

// An int128 is a signed integer in two's complement. It holds any sum of up to 2^64 int64s.
type int128 struct{ high, low uint64 }

func wide(n int64) int128 { return int128{uint64(n >> 63), uint64(n)} }

func (a int128) plus(b int128) int128 {
	low, carry := bits.Add64(a.low, b.low, 0)
	return int128{a.high + b.high + carry, low}
}

func (a int128) negated() int128 { return int128{^a.high, ^a.low}.plus(int128{0, 1}) }

func (a int128) abs() (magnitude int128, negative bool) {
	if int64(a.high) < 0 {
		return a.negated(), true
	}
	return a, false
}

// narrow returns a as an int64, and whether it fits.
func (a int128) narrow() (int64, bool) { return int64(a.low), a == wide(int64(a.low)) }

// width returns the number of bits in a, which is not negative.
func (a int128) width() int {
	if a.high != 0 {
		return 64 + bits.Len64(a.high)
	}
	return bits.Len64(a.low)
}

// shifted returns a times 2^n, for n below 128.
func (a int128) shifted(n int) int128 {
	by := uint(n)
	return int128{a.high<<by | a.low>>(64-by) | a.low<<(by-64), a.low << by}
}

// big sets z to a, and returns it.
func (a int128) big(z *big.Int) *big.Int {
	magnitude, negative := a.abs()
	words := z.Bits()[:0]
	for _, half := range [...]uint64{magnitude.low, magnitude.high} {
		for at := 0; at < 64; at += bits.UintSize {
			words = append(words, big.Word(half>>at))
		}
	}
	z.SetBits(words)
	if negative {
		z.Neg(z)
	}
	return z
}

// A dyadic is the number digits × 2^exponent. Every float and int is one, and so are their sums and products.
type dyadic struct {
	digits   int128
	exponent int
}

const (
	fractionBits = 52
	minExponent  = -1074 // of the last bit of the smallest floats
)

// split returns f as digits × 2^exponent, with odd digits unless f is zero.
func split(f float64) (digits int64, exponent int) {
	raw := math.Float64bits(f)
	digits, biased := int64(raw&(1<<fractionBits-1)), int(raw>>fractionBits&0x7ff)
	if biased > 0 {
		digits, exponent = digits|1<<fractionBits, biased-1
	}
	zeros := bits.TrailingZeros64(uint64(digits))
	digits >>= zeros
	if f < 0 {
		digits = -digits
	}
	return digits, minExponent + exponent + zeros
}

// roomyWidth leaves an int128 room for a sign and a carry.
const roomyWidth = 126

// An exactSum is a sum of dyadics with no rounding. Values within some 20 powers of ten of each other, as real ones
// are, fit in 128 bits. Only what does not fit goes to a big integer, which is then at most about 4,000 bits long.
type exactSum struct {
	near dyadic     // the sum is near + far
	far  *bigDyadic // what near had no room for; nil until it is needed
}

func (s *exactSum) reset() {
	s.near = (dyadic{})
	if s.far != nil {
		s.far.digits.SetInt64(0)
	}
}

// plus returns a + b, and whether that fits in a dyadic.
func (a dyadic) plus(b dyadic) (dyadic, bool) {
	if b.digits == (int128{}) {
		return a, true
	}
	if a.digits == (int128{}) {
		return b, true
	}
	fine, coarse := a, b
	if fine.exponent > coarse.exponent {
		fine, coarse = coarse, fine
	}
	shift := coarse.exponent - fine.exponent
	fineSize, _ := fine.digits.abs()
	coarseSize, _ := coarse.digits.abs()
	if fineSize.width() > roomyWidth || coarseSize.width()+shift > roomyWidth {
		return dyadic{}, false
	}
	return dyadic{fine.digits.plus(coarse.digits.shifted(shift)), fine.exponent}, true
}

func (s *exactSum) add(d dyadic) {
	if sum, fits := s.near.plus(d); fits {
		s.near = sum
		return
	}
	s.farPart().add(s.near)
	s.near = d
}

func (s *exactSum) farPart() *bigDyadic {
	if s.far == nil {
		s.far = new(bigDyadic)
	}
	return s.far
}

func (s *exactSum) isNear() bool { return s.far == nil || s.far.digits.Sign() == 0 }

// read sets z to the sum.
func (s *exactSum) read(z *bigDyadic) {
	z.digits.SetInt64(0)
	if !s.isNear() {
		z.digits.Set(&s.far.digits)
		z.exponent = s.far.exponent
	}
	z.add(s.near)
}

// over returns the float nearest to the sum divided by n, which is positive. It may be infinite.
func (s *exactSum) over(n int64) float64 {
	if s.isNear() {
		magnitude, negative := s.near.digits.abs()
		f := divide(magnitude, s.near.exponent, uint64(n))
		if negative {
			return -f
		}
		return f
	}
	work := borrowWorkspace()
	defer work.release()
	s.read(&work.sum)
	return work.quotient(&work.sum, work.divisor.SetInt64(n))
}

// divide returns the float nearest to magnitude × 2^exponent / n.
func divide(magnitude int128, exponent int, n uint64) float64 {
	if magnitude == (int128{}) {
		return 0
	}
	// With the dividend moved to the top, the quotient has at least 64 bits, which is more than rounding needs.
	shift := 128 - magnitude.width()
	quotient, rest := magnitude.shifted(shift), uint64(0)
	if n > 1 {
		quotient.high, rest = bits.Div64(0, quotient.high, n)
		quotient.low, rest = bits.Div64(rest, quotient.low, n)
	}
	again := 128 - quotient.width()
	quotient = quotient.shifted(again)
	return nearest(quotient.high, exponent-shift-again+64, quotient.low|rest != 0)
}

// nearest rounds digits × 2^exponent to a float, with ties to even. The top bit of digits is set.
// If inexact, the true number is greater, by less than one unit of digits.
func nearest(digits uint64, exponent int, inexact bool) float64 {
	drop := max(63-fractionBits, minExponent-exponent)
	if drop > 64 {
		return 0
	}
	kept, dropped := digits>>drop, digits<<(64-drop)
	const half = 1 << 63
	if dropped > half || dropped == half && (inexact || kept&1 == 1) {
		kept++
	}
	// The leading bit of kept, and any carry out of it, add themselves to the field of the exponent.
	const infinite = 0x7ff << fractionBits
	field := uint64(min(exponent+drop-minExponent, 0x7ff))
	return math.Float64frombits(min(field<<fractionBits+kept, infinite))
}
