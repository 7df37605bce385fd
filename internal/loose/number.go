package loose

import (
	"bytes"
	"cmp"
	"math"
	"strconv"
	"strings"
)

// A Number is a decimal number of any size, held exactly as parts of its text.
// It is 0.DIGITS × 10^point, where DIGITS is head and then tail, and neither begins nor ends with 0. Zero has none.
//
//	120.50   head "120", tail "5", point 3
//	0.007    head "", tail "7", point -2
type Number struct {
	negative   bool
	head, tail string // what stood before the point, and after it
	point      int64
	// far is an exponent that is too long for point, with its sign. The true point is then the sum of the two.
	far string
}

const (
	// nearDigits is the length of the longest exponent to which the length of any text can be added in 64 bits.
	nearDigits = 18
	// maxPadding is the most zeros that are written to avoid an exponent. With it, 1e20 and 1e21 print as floats do.
	maxPadding = 20
	zeros      = "00000000000000000000"
)

// ParseNumber reads a number as JSON spells it, or with a plus sign, leading zeros, or digits on one side of the point only.
func ParseNumber(text string) (Number, bool) {
	var n Number
	n.negative, text = CutSign(text)
	whole, text := CutDigits(text)
	fraction := ""
	if strings.HasPrefix(text, ".") {
		fraction, text = CutDigits(text[1:])
	}
	if whole == "" && fraction == "" || text != "" && !n.parseExponent(text) {
		return Number{}, false
	}
	n.head, n.tail = strings.TrimLeft(whole, "0"), strings.TrimRight(fraction, "0")
	n.point += int64(len(n.head))
	switch {
	case n.head == "" && n.tail == "":
		return Number{}, true
	case n.head == "":
		digits := strings.TrimLeft(n.tail, "0")
		n.tail, n.point = digits, n.point-int64(len(n.tail)-len(digits))
	case n.tail == "":
		n.head = strings.TrimRight(n.head, "0")
	}
	return n, true
}

func (n *Number) parseExponent(text string) bool {
	negative, unsigned := CutSign(text[1:])
	digits, rest := CutDigits(unsigned)
	if text[0] != 'e' && text[0] != 'E' || digits == "" || rest != "" {
		return false
	}
	if len(strings.TrimLeft(digits, "0")) > nearDigits {
		n.far = text[1:]
		return true
	}
	n.point, _ = strconv.ParseInt(digits, 10, 64)
	if negative {
		n.point = -n.point
	}
	return true
}

// CutSign takes a plus or a minus off the front of a text, if it has one.
func CutSign(text string) (negative bool, rest string) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

// CutDigits splits a text after the digits with which it starts.
func CutDigits(text string) (digits, rest string) {
	i := 0
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return text[:i], text[i:]
}

func (n Number) digits() int64 { return int64(len(n.head) + len(n.tail)) }

// appendDigits appends the digits from one place up to another.
func (n Number) appendDigits(dst []byte, from, to int64) []byte {
	split := int64(len(n.head))
	dst = append(dst, n.head[min(from, split):min(to, split)]...)
	return append(dst, n.tail[max(from-split, 0):max(to-split, 0)]...)
}

// Append appends the number with all its digits and no needless zero: 1.5, 1200, 0.03.
// One that would take more than 20 zeros has an exponent: 1.5e+30.
func (n Number) Append(dst []byte) []byte {
	if n.negative {
		dst = append(dst, '-')
	}
	switch count := n.digits(); {
	case count == 0:
		return append(dst, '0')
	case n.far != "" || n.point > count+maxPadding || n.point <= -maxPadding:
		dst = n.appendDigits(dst, 0, 1)
		if count > 1 {
			dst = n.appendDigits(append(dst, '.'), 1, count)
		}
		return n.appendExponent(append(dst, 'e'))
	case n.point >= count:
		return append(n.appendDigits(dst, 0, count), zeros[:n.point-count]...)
	case n.point > 0:
		return n.appendDigits(append(n.appendDigits(dst, 0, n.point), '.'), n.point, count)
	default:
		return n.appendDigits(append(append(dst, "0."...), zeros[:-n.point]...), 0, count)
	}
}

// appendExponent appends the power of ten of the first digit, with its sign.
func (n Number) appendExponent(dst []byte) []byte {
	carry := n.point - 1
	if n.far == "" {
		if carry >= 0 {
			dst = append(dst, '+')
		}
		return strconv.AppendInt(dst, carry, 10)
	}
	// This is addition by hand, since math/big takes more than linear time to read and print digits.
	sign := byte('+')
	negative, digits := CutSign(n.far)
	if negative {
		sign, carry = '-', -carry
	}
	start := len(dst) + 1
	dst = append(append(dst, sign, '0'), digits...)
	for i := len(dst) - 1; carry != 0; i-- {
		sum := int64(dst[i]-'0') + carry
		digit := (sum%10 + 10) % 10
		dst[i], carry = '0'+byte(digit), (sum-digit)/10
	}
	return append(dst[:start], bytes.TrimLeft(dst[start:], "0")...)
}

// nearPoint returns the point, or for one that is far, a place beyond all that are not.
func (n Number) nearPoint() int64 {
	switch {
	case n.far == "":
		return n.point
	case n.far[0] == '-':
		return math.MinInt64
	}
	return math.MaxInt64
}

func (n Number) digit(i int64) byte {
	if i < int64(len(n.head)) {
		return n.head[i]
	}
	if i < n.digits() {
		return n.tail[i-int64(len(n.head))]
	}
	return '0'
}

func (n Number) sign() int {
	if n.negative {
		return -1
	}
	return cmp.Compare(n.digits(), 0)
}

// Compare orders two numbers exactly.
func (n Number) Compare(m Number) int {
	if n.sign() != m.sign() {
		return cmp.Compare(n.sign(), m.sign())
	}
	order := n.comparePoints(m)
	for i := int64(0); order == 0 && i < max(n.digits(), m.digits()); i++ {
		order = cmp.Compare(n.digit(i), m.digit(i))
	}
	return n.sign() * order
}

func (n Number) comparePoints(m Number) int {
	if n.far == "" && m.far == "" {
		return cmp.Compare(n.point, m.point)
	}
	a, _ := ParseNumber(string(n.appendExponent(nil)))
	b, _ := ParseNumber(string(m.appendExponent(nil)))
	return a.Compare(b)
}

// Int returns the number without its fraction, if that fits in 64 bits.
func (n Number) Int() (int64, bool) {
	const maxDigits = 19 // of an int64; a uint64 holds any that many
	point := n.nearPoint()
	if point > maxDigits {
		return 0, false
	}
	var size uint64
	for i := range max(point, 0) {
		size = size*10 + uint64(n.digit(i)-'0')
	}
	if n.negative {
		return -int64(size), size <= 1<<63
	}
	return int64(size), size < 1<<63
}

// Float returns the nearest float, or an infinity and false if the number is beyond them all.
func (n Number) Float() (float64, bool) {
	var room [32]byte
	f, err := strconv.ParseFloat(string(n.Append(room[:0])), 64)
	return f, err == nil
}

// CompareInt orders a number and an int exactly.
func (n Number) CompareInt(k int64) int {
	whole, fits := n.Int()
	switch {
	case !fits:
		return n.sign()
	case whole == k && n.digits() > n.nearPoint(): // its fraction decides
		return n.sign()
	}
	return cmp.Compare(whole, k)
}
