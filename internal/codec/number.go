package codec

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/quagmt/udecimal"

	"cep/internal/loose"
	"cep/internal/swar"
	"cep/lang/value"
)

// maxDecimalDigits is what 128 bits hold.
const maxDecimalDigits = 38

var (
	errFraction   = errors.New("not a whole number; declare the field as float or decimal")
	errIntRange   = errors.New("too large for an int of 64 bits; declare the field as decimal or float")
	errFloatRange = errors.New("too large for a float")
	errThousands  = errors.New("a point and three digits could be a fraction or a thousands separator; " +
		"write whole numbers with digits only, or, if it is a fraction, declare the field as float")
	errDecimalRange = fmt.Errorf("a decimal has at most %d digits, %d of them after the point; declare the field as float",
		maxDecimalDigits, value.MaxScale)
)

// A numeral is a number as JSON spells it, or with a plus sign, leading zeros, or digits on one side of the point only.
type numeral struct {
	negative        bool
	whole, fraction string
	exponent        int
}

func (n *numeral) parse(text string) bool {
	n.negative, text = loose.CutSign(text)
	n.whole, text = loose.CutDigits(text)
	if text != "" && text[0] == '.' {
		n.fraction, text = loose.CutDigits(text[1:])
	}
	if text != "" && (text[0] == 'e' || text[0] == 'E') {
		negative, rest := loose.CutSign(text[1:])
		var digits string
		digits, text = loose.CutDigits(rest)
		if digits == "" {
			return false
		}
		for _, digit := range digits {
			n.exponent = min(n.exponent*10+int(digit-'0'), 2*maxRow) // no row has digits enough to make up for more
		}
		if negative {
			n.exponent = -n.exponent
		}
	}
	return text == "" && len(n.whole)+len(n.fraction) > 0
}

func isNumber(text string) bool { return new(numeral).parse(text) }

// small returns the number as digits/10^scale, if it has no exponent and so few digits that a float holds them exactly.
func (n *numeral) small() (digits int64, scale int, ok bool) {
	if n.exponent != 0 || len(n.whole)+len(n.fraction) > 15 {
		return 0, 0, false
	}
	whole, _ := swar.Digits(n.whole)
	fraction, _ := swar.Digits(n.fraction)
	digits = whole*powersOfTen[len(n.fraction)] + fraction
	if n.negative {
		digits = -digits
	}
	return digits, len(n.fraction), true
}

var powersOfTen = [...]int64{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// exact returns the number as a decimal, with no rounding.
func (n *numeral) exact() (udecimal.Decimal, error) {
	if digits, scale, ok := n.small(); ok {
		return udecimal.NewFromInt64(digits, uint8(scale))
	}
	all := strings.TrimLeft(n.whole+n.fraction, "0")
	digits := strings.TrimRight(all, "0")
	scale := len(n.fraction) - n.exponent - (len(all) - len(digits))
	switch {
	case digits == "":
		return udecimal.Zero, nil
	case scale > value.MaxScale || len(digits)+max(0, -scale) > maxDecimalDigits:
		return udecimal.Zero, errDecimalRange
	case scale <= 0:
		digits += strings.Repeat("0", -scale)
	default:
		digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
		digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	}
	if n.negative {
		digits = "-" + digits
	}
	return udecimal.Parse(digits)
}

// parseNumber reads an int, a float or a decimal. Text that a person may have typed is checked for local spellings.
func parseNumber(text string, kind value.Kind, typed bool) (value.Value, error) {
	var n numeral
	if kind == value.Int && len(text) > 16 { // such as an id or a count of nanoseconds
		if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
			return value.OfInt(whole), nil
		}
	}
	switch {
	case !n.parse(text):
		return value.Value{}, notANumber(text, kind)
	case kind == value.Float:
		return n.float(text)
	case kind == value.Decimal:
		d, err := n.exact()
		return value.OfDecimal(d), err
	case typed && len(n.fraction) == 3 && n.exponent == 0 && len(n.whole) <= 3 && strings.Trim(n.whole, "0") != "":
		return value.Value{}, errThousands
	}
	return n.int()
}

func (n *numeral) float(text string) (value.Value, error) {
	if digits, scale, ok := n.small(); ok {
		return value.OfFloat(float64(digits) / float64(powersOfTen[scale])), nil // both are exact, so this rounds once
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return value.Value{}, errFloatRange
	}
	return value.OfFloat(f), nil
}

// int also takes 12.0 and 1e3, which is how some writers spell whole numbers.
func (n *numeral) int() (value.Value, error) {
	if digits, scale, ok := n.small(); ok && scale == 0 {
		return value.OfInt(digits), nil
	}
	d, err := n.exact()
	hasTooManyPlaces := err != nil && (n.exponent < 0 || n.exponent == 0 && n.fraction != "")
	if hasTooManyPlaces || err == nil && !d.Equal(d.Trunc(0)) {
		return value.Value{}, errFraction
	}
	whole, rangeErr := d.Int64()
	if d.Equal(minInt) {
		whole, rangeErr = -1<<63, nil
	}
	if err != nil || rangeErr != nil {
		return value.Value{}, errIntRange
	}
	return value.OfInt(whole), nil
}

var (
	minInt       = udecimal.MustParse("-9223372036854775808")
	localNumber  = regexp.MustCompile(`^[-+]?[0-9]+([.,' ’\x{a0}\x{202f}][0-9]+)+$`)
	markedNumber = regexp.MustCompile(`^[-(]?\p{Sc} ?-?[0-9]|[0-9] ?[%\p{Sc}]\)?$`)
)

func notANumber(text string, kind value.Kind) error {
	switch {
	case len(text) > maxShown:
	case localNumber.MatchString(text):
		return errors.New("it has a decimal comma or a thousands separator; write numbers as 1234.5, " +
			"or declare the field as a string and compute the number with strings.replace")
	case markedNumber.MatchString(text):
		return errors.New("it has a currency or percent sign; write the number alone, " +
			"or declare the field as a string and compute the number with strings.replace")
	case strings.ContainsFunc(text, unicode.IsDigit):
		return fmt.Errorf("not %s; write a number with plain digits and nothing but a - before them", kindNames[kind])
	}
	return errors.New("not " + kindNames[kind])
}
