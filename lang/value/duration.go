package value

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
)

var durationUnits = []struct {
	name  string
	nanos time.Duration
}{
	{"d", 24 * time.Hour}, {"h", time.Hour}, {"m", time.Minute}, {"s", time.Second},
	{"ms", time.Millisecond}, {"us", time.Microsecond}, {"ns", time.Nanosecond},
}

func appendDuration(dst []byte, nanos int64) []byte {
	if nanos == 0 {
		return append(dst, "0s"...)
	}
	rest := uint64(nanos)
	if nanos < 0 {
		dst = append(dst, '-')
		rest = -rest
	}
	for _, unit := range durationUnits {
		if count := rest / uint64(unit.nanos); count > 0 {
			dst = append(strconv.AppendUint(dst, count, 10), unit.name...)
			rest %= uint64(unit.nanos)
		}
	}
	return dst
}

var (
	errDurationForm  = errors.New("a duration is numbers with the units d, h, m, s, ms, us or ns, as in 1h30m")
	errDurationRange = errors.New("a duration is at most 292 years")
)

// maxDurationText is more than the longest duration takes with every unit and a fraction.
const maxDurationText = 100

// ParseDuration reads a duration such as "250ms", "1.5h" or "-1d2h", and returns its nanoseconds.
func ParseDuration(text string) (int64, error) {
	rest, negative := strings.CutPrefix(text, "-")
	if rest == "" || len(rest) > maxDurationText {
		return 0, errDurationForm
	}
	total := new(big.Rat)
	for rest != "" {
		var number, unit string
		number, rest = cutRun(rest, "0123456789.")
		unit, rest = cutRun(rest, "dhmsun")
		count, ok := new(big.Rat).SetString(number)
		nanos := unitNanos(unit)
		if !ok || nanos == 0 {
			return 0, errDurationForm
		}
		total.Add(total, count.Mul(count, big.NewRat(nanos, 1)))
	}
	if total.Cmp(big.NewRat(math.MaxInt64, 1)) > 0 {
		return 0, errDurationRange
	}
	nanos := new(big.Int).Quo(total.Num(), total.Denom()).Int64()
	if negative {
		nanos = -nanos
	}
	return nanos, nil
}

func cutRun(s, letters string) (run, rest string) {
	rest = strings.TrimLeft(s, letters)
	return s[:len(s)-len(rest)], rest
}

func unitNanos(name string) int64 {
	for _, unit := range durationUnits {
		if unit.name == name {
			return int64(unit.nanos)
		}
	}
	return 0
}
