package stdlib

import (
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/quagmt/udecimal"

	"cep/internal/checked"
	"cep/lang/value"
)

func mathFunctions() []Function {
	x := param("x", floatType)
	return []Function{{
		Name: "math.abs",
		Doc:  "The value without its sign.",
		Signatures: append(onNumbers(absInt(value.OfInt, checked.ErrInt), math.Abs, udecimal.Decimal.Abs),
			fallible(durationType, absInt(value.OfDuration, checked.ErrDuration), param("x", durationType))),
		Examples: []Example{{`math.abs(-3)`, `3`}, {`math.abs(1m - 90s)`, `"30s"`}},
	}, {
		Name:       "math.min",
		Doc:        "The lesser of two values.",
		Signatures: choosing(-1),
		Examples:   []Example{{`math.min(2, 1.5)`, `1.5`}},
	}, {
		Name:       "math.max",
		Doc:        "The greater of two values.",
		Signatures: choosing(+1),
		Examples:   []Example{{`math.max(1h, 90m)`, `"1h30m"`}},
	}, {
		Name: "math.round",
		Doc: "The nearest whole number, or the nearest with that many places (negative for tens, hundreds and so on). " +
			"Halves go away from zero. A float is rounded as it prints.",
		Signatures: append(onNumbers(unchanged, math.Round, func(d udecimal.Decimal) udecimal.Decimal { return d.RoundHAZ(0) }),
			fallible(floatType, roundFloat, x, param("places", intType)),
			fallible(decimalType, roundDecimal, param("x", decimalType), param("places", intType))),
		Examples: []Example{{`math.round(-2.5)`, `-3`}, {`math.round(1.005, 2)`, `1.01`}, {`math.round(1250, -2)`, `1300`}},
	}, {
		Name:       "math.floor",
		Doc:        "The greatest whole number that is not above x.",
		Signatures: onNumbers(unchanged, math.Floor, udecimal.Decimal.Floor),
		Examples:   []Example{{`math.floor(-1.5)`, `-2`}},
	}, {
		Name:       "math.ceil",
		Doc:        "The least whole number that is not below x.",
		Signatures: onNumbers(unchanged, math.Ceil, udecimal.Decimal.Ceil),
		Examples:   []Example{{`math.ceil(1.2)`, `2`}},
	}, {
		Name:       "math.sqrt",
		Doc:        "The square root. That of a negative number is missing, and is reported.",
		Signatures: []Signature{fallible(floatType, onReals(math.Sqrt), x)},
		Examples:   []Example{{`math.sqrt(2.25)`, `1.5`}},
	}, {
		Name:       "math.pow",
		Doc:        "x to the power y. A result that is not a real number is missing, and is reported.",
		Signatures: []Signature{fallible(floatType, power, x, param("y", floatType))},
		Examples:   []Example{{`math.pow(2, 10)`, `1024`}},
	}, {
		Name:       "math.log",
		Doc:        "The natural logarithm. That of a number that is not positive is missing, and is reported.",
		Signatures: []Signature{fallible(floatType, onReals(logarithm), x)},
		Examples:   []Example{{`math.round(math.log(10), 4)`, `2.3026`}},
	}, {
		Name:       "math.exp",
		Doc:        "e to the power x.",
		Signatures: []Signature{fallible(floatType, onReals(math.Exp), x)},
		Examples:   []Example{{`math.round(math.exp(1), 4)`, `2.7183`}},
	}}
}

// onNumbers returns the signatures of a function whose result has the type of its argument.
func onNumbers(
	onInt func(*Call) (value.Value, error), onFloat func(float64) float64, onDecimal func(udecimal.Decimal) udecimal.Decimal,
) []Signature {
	return []Signature{
		fallible(intType, onInt, param("x", intType)),
		fallible(floatType, onReals(onFloat), param("x", floatType)),
		fallible(decimalType, func(c *Call) (value.Value, error) {
			return checked.Decimal(onDecimal(c.Args[0].Decimal()))
		}, param("x", decimalType)),
	}
}

func unchanged(c *Call) (value.Value, error) { return c.Args[0], nil }

func absInt(of func(int64) value.Value, overflow error) func(*Call) (value.Value, error) {
	return func(c *Call) (value.Value, error) {
		n := c.Args[0].Int()
		if n == math.MinInt64 {
			return missing, overflow
		}
		return of(max(n, -n)), nil
	}
}

// choosing returns the signatures of a function that takes its second argument if that compares so with the first.
func choosing(order int) []Signature {
	choose := func(c *Call) value.Value {
		if value.Compare(c.Args[1], c.Args[0]) == order {
			return c.Args[1]
		}
		return c.Args[0]
	}
	var signatures []Signature
	for _, t := range []*value.Type{intType, floatType, decimalType, durationType, timeType} {
		signatures = append(signatures, total(t, choose, param("a", t), param("b", t)))
	}
	return signatures
}

func onReals(f func(float64) float64) func(*Call) (value.Value, error) {
	return func(c *Call) (value.Value, error) {
		result := f(c.Args[0].Float())
		if math.IsNaN(result) {
			return missing, fmt.Errorf("there is no real result for %s", value.Text(c.Args[0]))
		}
		return checked.Float(result)
	}
}

func logarithm(x float64) float64 {
	if x == 0 {
		return math.NaN() // undefined, rather than too large
	}
	return math.Log(x)
}

func power(c *Call) (value.Value, error) {
	x, y := c.Args[0].Float(), c.Args[1].Float()
	if x == 0 && y < 0 {
		return missing, ErrDivisionByZero
	}
	return onReals(func(x float64) float64 { return math.Pow(x, y) })(c)
}

// maxPlaces is more than any float has on either side of its point.
const maxPlaces = 400

// roundText rounds a number in decimal notation, and returns it with an exponent.
func roundText(number string, places int64) string {
	places = min(max(places, -maxPlaces), maxPlaces)
	exact, _ := new(big.Rat).SetString(number)
	scale, _ := new(big.Rat).SetString("1e" + strconv.FormatInt(places, 10))
	return exact.Mul(exact, scale).FloatString(0) + "e" + strconv.FormatInt(-places, 10)
}

// roundFloat rounds the digits that the float prints with. Its exact value would take 1.005 down, to a user's surprise.
func roundFloat(c *Call) (value.Value, error) {
	rounded, _ := strconv.ParseFloat(roundText(value.Text(c.Args[0]), c.Args[1].Int()), 64) // infinite if out of range
	return checked.Float(rounded)
}

func roundDecimal(c *Call) (value.Value, error) {
	d, places := c.Args[0].Decimal(), c.Args[1].Int()
	if places >= 0 {
		return checked.Decimal(d.RoundHAZ(uint8(min(places, value.MaxScale))))
	}
	rounded := parseDecimal(roundText(d.String(), max(places, -maxExponent)))
	if rounded.IsMissing() {
		return missing, checked.ErrDecimal
	}
	return rounded, nil
}
