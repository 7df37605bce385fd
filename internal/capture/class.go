package capture

import (
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A byteSet holds the bytes with which something may begin. It has all the bytes beyond ASCII or none of them,
// so a search for one of its bytes never stops inside a character that it did not start in.
type byteSet [4]uint64

const full = ^uint64(0)

var anyByte = byteSet{full, full, full, full}

func (s *byteSet) has(b byte) bool { return s[b/64]&(1<<(b%64)) != 0 }

// allows reports whether something that begins with one of the bytes may stand at a place. At the end, anything may.
func (s *byteSet) allows(text string, at int) bool { return at >= len(text) || s.has(text[at]) }

func (s *byteSet) add(b byte) {
	if b < utf8.RuneSelf {
		s[b/64] |= 1 << (b % 64)
	} else {
		s[2], s[3] = full, full
	}
}

func (s *byteSet) addAll(other byteSet) {
	for i := range s {
		s[i] |= other[i]
	}
}

func (s *byteSet) meets(other byteSet) bool {
	return s[0]&other[0]|s[1]&other[1]|s[2]&other[2] != 0
}

// A class is a set of characters. As in regexp, a byte that is not UTF-8 is the character U+FFFD.
type class struct {
	ascii   [256]bool   // false from 128 on
	wide    syntax.Inst // tests the characters beyond ASCII
	first   byteSet
	onlyNot int // the one ASCII character that is left out, as by . or [^"], or else -1
}

// classOf returns the class of an expression that matches exactly one character, or else nil.
func classOf(re *syntax.Regexp) *class {
	switch {
	case re.Op == syntax.OpCharClass:
		return newClass(re.Rune)
	case re.Op == syntax.OpAnyChar:
		return newClass([]rune{0, unicode.MaxRune})
	case re.Op == syntax.OpAnyCharNotNL:
		return newClass([]rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune})
	case re.Op == syntax.OpLiteral && len(re.Rune) == 1:
		return classOfRune(re.Rune[0], re.Flags)
	}
	return nil
}

// newClass makes a class of ranges, each given by its first and last character.
func newClass(ranges []rune) *class {
	c := &class{wide: syntax.Inst{Op: syntax.InstRune, Rune: ranges}, onlyNot: -1}
	for i := 0; i < len(ranges); i += 2 {
		c.add(ranges[i], ranges[i+1])
	}
	if len(ranges) == 4 && ranges[0] == 0 && ranges[1]+2 == ranges[2] && ranges[2] <= utf8.RuneSelf && ranges[3] == unicode.MaxRune {
		c.onlyNot = int(ranges[1] + 1)
	}
	return c
}

func classOfRune(r rune, flags syntax.Flags) *class {
	c := newClass([]rune{r, r})
	if flags&syntax.FoldCase != 0 {
		c.wide.Rune, c.wide.Arg = []rune{r}, uint32(syntax.FoldCase)
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			c.add(other, other)
		}
	}
	return c
}

func (c *class) add(first, last rune) {
	for r := first; r <= min(last, unicode.MaxASCII); r++ {
		c.ascii[r] = true
		c.first.add(byte(r))
	}
	if last > unicode.MaxASCII {
		c.first.add(utf8.RuneSelf)
	}
}

// width returns the length of the character at a place if it is in the class, or else 0.
func (c *class) width(text string, at int) int {
	if at < len(text) && c.ascii[text[at]] {
		return 1
	}
	return c.wideWidth(text[at:])
}

func (c *class) wideWidth(text string) int {
	if text == "" || text[0] < utf8.RuneSelf {
		return 0
	}
	if r, width := utf8.DecodeRuneInString(text); c.wide.MatchRune(r) {
		return width
	}
	return 0
}

// skip passes over at most so many characters of the class, and returns the place after them and their number.
func (c *class) skip(text string, at, most int) (end, count int) {
	for ; count < most; count++ {
		width := c.width(text, at)
		if width == 0 {
			break
		}
		at += width
	}
	return at, count
}

// skipAll passes over characters of the class for as long as they come.
func (c *class) skipAll(text string, at int) int {
	if c.onlyNot >= 0 {
		if n := strings.IndexByte(text[at:], byte(c.onlyNot)); n >= 0 {
			return at + n
		}
		return len(text)
	}
	for {
		for at < len(text) && c.ascii[text[at]] {
			at++
		}
		if at == len(text) || text[at] < utf8.RuneSelf {
			return at
		}
		width := c.wideWidth(text[at:])
		if width == 0 {
			return at
		}
		at += width
	}
}
