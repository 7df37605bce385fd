package stdlib

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/quagmt/udecimal"

	"cep/internal/checked"
	"cep/internal/loose"
	"cep/lang/value"
)

func coreFunctions() []Function {
	return append([]Function{{
		Name: "len",
		Doc: "The number of characters (Unicode code points) in a string, or of elements in a list or a map. " +
			"Of a json, the number of an array's elements or an object's members, and 1 for any other value.",
		Signatures: []Signature{
			total(intType, func(c *Call) value.Value { return ofLength(utf8.RuneCountInString(c.Args[0].Str())) }, subjectText),
			total(intType, func(c *Call) value.Value { return ofLength(len(c.Args[0].Elems())) }, param("list", value.ListOf(nil))),
			total(intType, func(c *Call) value.Value { return ofLength(len(c.Args[0].Elems()) / 2) }, param("map", value.MapOf(nil))),
			total(intType, func(c *Call) value.Value { return ofLength(loose.Len(c.Args[0].Str())) }, subjectJSON),
		},
		Examples: []Example{{`len("città")`, `5`}, {`len([4, 5, 6])`, `3`}},
	}, {
		Name: "div",
		Doc:  "Divides and drops the fraction, so that it rounds towards zero. Division by zero is missing.",
		Signatures: []Signature{
			fallible(optional(intType), divideInts, param("a", intType), param("b", intType)),
			fallible(optional(intType), divideExactly, param("a", floatType), param("b", floatType)),
			fallible(optional(intType), divideExactly, param("a", decimalType), param("b", decimalType)),
			fallible(optional(intType), divideInts, param("a", durationType), param("b", durationType)),
		},
		Examples: []Example{{`div(7, 2)`, `3`}, {`div(-7, 2)`, `-3`}, {`div(7.5, 2)`, `3`}, {`div(50h, 1d)`, `2`}},
	}, {
		Name: "int",
		Doc: "Converts to an int. A number loses its fraction. Text must be a whole number. " +
			"A json must be a number, or a string that spells one. What does not fit is missing.",
		Signatures: []Signature{
			total(intType, firstArg, param("x", intType)),
			total(optional(intType), intOfFloat, param("x", floatType)),
			total(optional(intType), intOfDecimal, param("x", decimalType)),
			total(optional(intType), intOfText, param("x", stringType)),
			total(intType, intOfBool, param("x", boolType)),
			total(optional(intType), intOfJSON, subjectJSON),
		},
		Examples: []Example{{`int(-2.9)`, `-2`}, {`int(" 42 ")`, `42`}, {`int("4.5")`, `null`}, {`int(true)`, `1`}},
	}, {
		Name: "float",
		Doc:  "Converts to the nearest float. Text or a json that is not a finite number is missing.",
		Signatures: []Signature{
			total(floatType, firstArg, param("x", floatType)),
			total(floatType, func(c *Call) value.Value { return parseFloat(c.Args[0].Decimal().String()) }, param("x", decimalType)),
			total(optional(floatType), func(c *Call) value.Value { return parseFloat(c.Args[0].Str()) }, param("x", stringType)),
			total(optional(floatType), floatOfJSON, subjectJSON),
		},
		Examples: []Example{{`float("1.5e3")`, `1500`}, {`float(3)`, `3`}, {`float("NaN")`, `null`}},
	}, {
		Name: "decimal",
		Doc: "Converts to a decimal. A float gives the digits that it prints with, rounded to 19 places. " +
			"Text or a json that is not a number, or needs more than 19 places, is missing.",
		Signatures: []Signature{
			total(decimalType, firstArg, param("x", decimalType)),
			total(optional(decimalType), decimalOfFloat, param("x", floatType)),
			total(optional(decimalType), func(c *Call) value.Value { return parseDecimal(c.Args[0].Str()) }, param("x", stringType)),
			total(optional(decimalType), decimalOfJSON, subjectJSON),
		},
		Examples: []Example{{`decimal("0.1") + decimal("0.2")`, `0.3`}, {`decimal("1.5e2")`, `150`}, {`decimal("1,5")`, `null`}},
	}, {
		Name: "bool",
		Doc:  "Converts to a bool. Text or a json must be `true` or `false`, in any letter case, and all else is missing.",
		Signatures: []Signature{
			total(boolType, firstArg, param("x", boolType)),
			total(optional(boolType), boolOfText, param("x", stringType)),
			total(optional(boolType), boolOfJSON, subjectJSON),
		},
		Examples: []Example{{`bool("True")`, `true`}, {`bool("yes")`, `null`}},
	}, {
		Name: "string",
		Doc:  "Any value as text, as `\"${x}\"` shows it. A json that is an array or an object is missing.",
		Signatures: []Signature{
			total(optional(stringType), stringOfJSON, subjectJSON),
			fallible(stringType, stringOf, param("x", nil)),
		},
		Examples: []Example{{`string(90s)`, `"1m30s"`}, {`string([1, 2])`, `"[1,2]"`}},
	}}, jsonFunctions()...)
}

func ofLength(n int) value.Value { return value.OfInt(int64(n)) }

func divideInts(c *Call) (value.Value, error) {
	switch a, b := c.Args[0].Int(), c.Args[1].Int(); {
	case b == 0:
		return missing, ErrDivisionByZero
	case a == math.MinInt64 && b == -1:
		return missing, checked.ErrInt
	default:
		return value.OfInt(a / b), nil
	}
}

func divideExactly(c *Call) (value.Value, error) {
	a, b := checked.Rat(c.Args[0]), checked.Rat(c.Args[1])
	if b.Sign() == 0 {
		return missing, ErrDivisionByZero
	}
	a.Quo(a, b)
	whole := a.Num().Quo(a.Num(), a.Denom())
	if !whole.IsInt64() {
		return missing, checked.ErrInt
	}
	return value.OfInt(whole.Int64()), nil
}

func intOfFloat(c *Call) value.Value {
	if f := c.Args[0].Float(); f >= -(1<<63) && f < 1<<63 {
		return value.OfInt(int64(f))
	}
	return missing
}

func intOfDecimal(c *Call) value.Value {
	if n, err := strconv.ParseInt(c.Args[0].Decimal().Trunc(0).String(), 10, 64); err == nil {
		return value.OfInt(n)
	}
	return missing
}

func intOfText(c *Call) value.Value {
	if n, err := strconv.ParseInt(strings.TrimSpace(c.Args[0].Str()), 10, 64); err == nil {
		return value.OfInt(n)
	}
	return missing
}

func intOfBool(c *Call) value.Value { return value.OfInt(c.Args[0].Int()) }

func boolOfText(c *Call) value.Value {
	if truth, ok := loose.ParseBool(strings.TrimSpace(c.Args[0].Str())); ok {
		return value.OfBool(truth)
	}
	return missing
}

// isNumeral keeps out what Go's parsers take beyond ordinary numbers: NaN, Inf, hexadecimal and underscores.
func isNumeral(s string) bool { return strings.Trim(s, "0123456789+-.eE") == "" }

func parseFloat(s string) value.Value {
	s = strings.TrimSpace(s)
	if f, err := strconv.ParseFloat(s, 64); err == nil && isNumeral(s) {
		return value.OfFloat(f)
	}
	return missing
}

// maxExponent is more than any decimal needs, and keeps "1e999999999" from being written out.
const maxExponent = 100

func parseDecimal(s string) value.Value {
	digits, exponent, scientific := strings.Cut(strings.ToLower(strings.TrimSpace(s)), "e")
	shift := 0
	if scientific {
		var err error
		if shift, err = strconv.Atoi(exponent); err != nil || shift < -maxExponent || shift > maxExponent {
			return missing
		}
	}
	digits, negative := strings.CutPrefix(digits, "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	whole, fraction, _ := strings.Cut(digits, ".")
	digits = whole + fraction
	if digits == "" || strings.Trim(digits, "0123456789") != "" {
		return missing
	}
	padding := strings.Repeat("0", max(shift, -shift)+1)
	digits, point := padding+digits+padding, len(padding)+len(whole)+shift
	plain := "0" + strings.TrimLeft(digits[:point], "0") + strings.TrimRight("."+digits[point:], "0")
	d, err := udecimal.Parse(strings.TrimSuffix(plain, "."))
	if err != nil {
		return missing
	}
	if negative {
		d = d.Neg()
	}
	v, _ := checked.Decimal(d) // a failed conversion is missing, not a fault
	return v
}

func decimalOfFloat(c *Call) value.Value {
	f := c.Args[0].Float()
	if shortest := parseDecimal(strconv.FormatFloat(f, 'e', -1, 64)); !shortest.IsMissing() {
		return shortest
	}
	return parseDecimal(strconv.FormatFloat(f, 'f', value.MaxScale, 64))
}

func stringOf(c *Call) (value.Value, error) {
	if c.Args[0].Kind() == value.String {
		return c.Args[0], nil
	}
	return sized(string(value.AppendText(nil, c.Args[0], c.Types[0])))
}
