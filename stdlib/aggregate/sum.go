package aggregate

import (
	"math/big"

	"github.com/quagmt/udecimal"

	"cep/internal/checked"
	"cep/lang/value"
)

// newSum returns the accumulator of sum, or of avg if mean is set.
func newSum(arg value.Kind, mean bool) Accumulator {
	switch arg {
	case value.Float:
		return &floatSum{mean: mean}
	case value.Decimal:
		return &decimalSum{mean: mean}
	default:
		return &intSum{mean: mean, durations: arg == value.Duration}
	}
}

// An intSum adds ints or durations. On the way it may pass 64 bits: only the result has to fit.
type intSum struct {
	total           int128
	n               int64
	mean, durations bool
}

func (s *intSum) Add(v value.Value) { s.total, s.n = s.total.plus(wide(v.Int())), s.n+1 }
func (s *intSum) Reset()            { s.total, s.n = int128{}, 0 }

func (s *intSum) Remove(v value.Value) {
	s.total, s.n = s.total.plus(wide(v.Int()).negated()), s.n-1
}

func (s *intSum) Result() (value.Value, error) {
	switch total, fits := s.total.narrow(); {
	case s.mean:
		return s.average(), nil
	case s.durations && fits:
		return value.OfDuration(total), nil
	case s.durations:
		return value.Value{}, checked.ErrDuration
	case fits:
		return value.OfInt(total), nil
	}
	return value.Value{}, checked.ErrInt
}

// average cannot overflow, since it lies between the least and the greatest value.
func (s *intSum) average() value.Value {
	if s.n == 0 {
		return value.Value{}
	}
	if !s.durations {
		sum := exactSum{near: dyadic{digits: s.total}}
		return value.OfFloat(sum.over(s.n))
	}
	if total, fits := s.total.narrow(); fits {
		nanos, _ := checked.Scale(total, 1, s.n)
		return value.OfDuration(nanos)
	}
	nanos, _ := checked.Round(new(big.Rat).SetFrac(s.total.big(new(big.Int)), big.NewInt(s.n)))
	return value.OfDuration(nanos)
}

type floatSum struct {
	total exactSum
	n     int64
	mean  bool
}

func (s *floatSum) Add(v value.Value) {
	digits, exponent := split(v.Float())
	s.total.add(dyadic{wide(digits), exponent})
	s.n++
}

func (s *floatSum) Remove(v value.Value) {
	digits, exponent := split(v.Float())
	s.total.add(dyadic{wide(-digits), exponent})
	s.n--
}

func (s *floatSum) Result() (value.Value, error) {
	switch {
	case !s.mean:
		return checked.Float(s.total.over(1))
	case s.n == 0:
		return value.Value{}, nil
	}
	return checked.Float(s.total.over(s.n))
}

func (s *floatSum) Reset() {
	s.total.reset()
	s.n = 0
}

type decimalSum struct {
	total udecimal.Decimal
	n     uint64
	mean  bool
}

func (s *decimalSum) Add(v value.Value)    { s.total, s.n = s.total.Add(v.Decimal()), s.n+1 }
func (s *decimalSum) Remove(v value.Value) { s.total, s.n = s.total.Sub(v.Decimal()), s.n-1 }
func (s *decimalSum) Reset()               { s.total, s.n = udecimal.Zero, 0 }

func (s *decimalSum) Result() (value.Value, error) {
	switch {
	case !s.mean:
		return checked.Decimal(s.total)
	case s.n == 0:
		return value.Value{}, nil
	}
	mean, err := s.total.Div64(s.n)
	if err != nil {
		return value.Value{}, err
	}
	return checked.Decimal(mean)
}
