package aggregate

import (
	"github.com/quagmt/udecimal"

	"cep/internal/wire"
	"cep/lang/value"
)

// The accumulators of count, sum, avg and stddev hold only a total, which takes a few bytes however many values
// there were. So each has three more methods, by which the engine keeps such bytes in place of events:
//
//   - Append appends the total: its terms, and then whatever is too long for those. Checkpoints hold these bytes,
//     so they are part of the stored format.
//   - Merge takes in all the values of a total of the same aggregate and type, and reports whether its bytes were sound.
//     Nothing has been rounded, so the result is that of adding the values one by one. They cannot be removed again.
//   - AddTo adds a value to a total's bytes in place, and does not touch the accumulator. If there is no room,
//     it changes nothing and reports false. The total must be sound.

func (c *counter) Append(dst []byte) []byte { return term{n: c.n}.append(dst, true) }

func (c *counter) Merge(total []byte) bool {
	t, rest, ok := cutTerm(total)
	c.n += t.n
	return ok && len(rest) == 0
}

func (*counter) AddTo(total []byte, _ value.Value) bool {
	return term{n: loadTerm(total).n + 1}.store(total)
}

func (s *intSum) Append(dst []byte) []byte {
	return term{dyadic{digits: s.total}, s.n}.append(dst, true)
}

func (s *intSum) Merge(total []byte) bool {
	t, rest, ok := cutTerm(total)
	s.total, s.n = s.total.plus(t.digits), s.n+t.n
	return ok && len(rest) == 0
}

func (*intSum) AddTo(total []byte, v value.Value) bool {
	t := loadTerm(total)
	return term{dyadic{digits: t.digits.plus(wide(v.Int()))}, t.n + 1}.store(total)
}

func (s *floatSum) Append(dst []byte) []byte {
	if s.total.isNear() {
		return term{s.total.near, s.n}.append(dst, true)
	}
	return s.total.appendFar(term{s.total.near, s.n}.append(dst, false))
}

func (s *floatSum) Merge(total []byte) bool {
	t, rest, ok := cutTerm(total)
	s.total.add(t.dyadic)
	s.n += t.n
	return ok && mergeFar(rest, &s.total)
}

func (*floatSum) AddTo(total []byte, v value.Value) bool {
	t := loadTerm(total)
	digits, exponent := split(v.Float())
	sum, fits := t.plus(dyadic{wide(digits), exponent})
	if !fits {
		return false
	}
	return term{sum, t.n + 1}.store(total)
}

func (d *deviation) Append(dst []byte) []byte {
	dst = term{d.sum.near, d.n}.append(dst, false)
	dst = term{d.squares.near, d.n}.append(dst, false)
	if d.sum.isNear() && d.squares.isNear() {
		return dst
	}
	return d.squares.appendFar(d.sum.appendFar(dst))
}

func (d *deviation) Merge(total []byte) bool {
	sum, rest, hasSum := cutTerm(total)
	squares, rest, hasSquares := cutTerm(rest)
	d.sum.add(sum.dyadic)
	d.squares.add(squares.dyadic)
	d.n += sum.n
	return hasSum && hasSquares && len(total) >= 2*longTerm && mergeFar(rest, &d.sum, &d.squares)
}

func (d *deviation) AddTo(total []byte, v value.Value) bool {
	if d.kind == value.Decimal {
		return false
	}
	x, square := d.withSquare(v)
	before := loadTerm(total)
	sum, sumFits := before.plus(x)
	squares, squaresFit := loadTerm(total[longTerm:]).plus(square)
	if !sumFits || !squaresFit {
		return false
	}
	term{sum, before.n + 1}.store(total) // both terms are long, and so have room
	term{squares, before.n + 1}.store(total[longTerm:])
	return true
}

// appendFar appends the part of the sum that is not near.
func (s *exactSum) appendFar(dst []byte) []byte {
	out := wire.Writer{Buf: dst}
	far := s.farPart()
	out.Bool(far.digits.Sign() < 0)
	out.Bytes(far.digits.Bytes())
	out.Int(int64(far.exponent))
	return out.Buf
}

// mergeFar takes in what appendFar appended for each of some sums, if anything was, and reports whether it was sound.
func mergeFar(parts []byte, sums ...*exactSum) bool {
	if len(parts) == 0 {
		return true
	}
	in := wire.NewReader(parts)
	for _, s := range sums {
		far, negative := s.farPart(), in.Bool()
		digits, exponent := far.addend.SetBytes(in.Bytes()), in.Int()
		if !isExponent(exponent) {
			return false
		}
		if negative {
			digits.Neg(digits)
		}
		far.addBig(digits, int(exponent))
	}
	return in.Err() == nil && !in.More()
}

// The term of a sum of decimals has their scale for its exponent. A sum that is too long for it follows as text.

func (s *decimalSum) Append(dst []byte) []byte {
	if t, fits := decimalTerm(s.total, int64(s.n)); fits {
		return t.append(dst, true)
	}
	return append(term{n: int64(s.n)}.append(dst, false), s.total.String()...)
}

func (s *decimalSum) Merge(total []byte) bool {
	t, rest, ok := cutTerm(total)
	if !ok || t.exponent < 0 || t.exponent > value.MaxScale {
		return false
	}
	s.total, s.n = s.total.Add(t.decimal()), s.n+uint64(t.n)
	if len(rest) == 0 {
		return true
	}
	long, err := udecimal.Parse(string(rest))
	s.total = s.total.Add(long)
	return err == nil
}

func (*decimalSum) AddTo(total []byte, v value.Value) bool {
	t := loadTerm(total)
	t, fits := decimalTerm(t.decimal().Add(v.Decimal()), t.n+1)
	if !fits {
		return false
	}
	return t.store(total)
}

func decimalTerm(d udecimal.Decimal, n int64) (t term, fits bool) {
	negative, high, low, scale, ok := d.ToHiLo()
	digits := int128{high, low}
	if negative {
		digits = digits.negated()
	}
	return term{dyadic{digits, int(scale)}, n}, ok && int64(high) >= 0
}

func (t term) decimal() udecimal.Decimal {
	magnitude, negative := t.digits.abs()
	d, _ := udecimal.NewFromHiLo(negative, magnitude.high, magnitude.low, uint8(t.exponent)) // Merge has checked the scale
	return d
}
