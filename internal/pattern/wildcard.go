package pattern

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Wildcard is a pattern for a whole text, made of characters, any one character, and any run of them.
type Wildcard struct {
	steps   []rune
	anyCase bool
}

const (
	anyOne rune = -1 - iota
	anyRun
)

// ParseLike reads a pattern with % and _. A backslash before one of those, or before a backslash, makes it literal.
func ParseLike(pattern string) *Wildcard {
	w, escaped := &Wildcard{steps: make([]rune, 0, len(pattern))}, false
	for at, r := range pattern {
		switch {
		case escaped:
			w.steps = append(w.steps, r)
			escaped = false
		case r == '\\' && at+1 < len(pattern) && strings.IndexByte(`%_\`, pattern[at+1]) >= 0:
			escaped = true
		default:
			w.add(r, '_', '%')
		}
	}
	return w
}

// ParseGlob reads a pattern with * and ?, which ignores letter case as (?i) does. A backslash is itself.
func ParseGlob(pattern string) *Wildcard {
	w := &Wildcard{steps: make([]rune, 0, len(pattern)), anyCase: true}
	for _, r := range pattern {
		w.add(leastCase(r), '?', '*')
	}
	return w
}

func (w *Wildcard) add(r, one, run rune) {
	switch r {
	case one:
		r = anyOne
	case run:
		r = anyRun
	}
	w.steps = append(w.steps, r)
}

// leastCase returns the first of the characters that differ from r only in case.
func leastCase(r rune) rune {
	if 'a' <= r && r <= 'z' {
		return r - 'a' + 'A'
	}
	if r < utf8.RuneSelf {
		return r
	}
	least := r
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	return least
}

// Match reports whether the whole text fits.
//
// On a mismatch only the latest run takes one more character: whatever an earlier run could take, that one can too.
// So the time is at worst the text's length times that of the longest part between two runs.
func (w *Wildcard) Match(text string) bool {
	step, afterRun, runEnd := 0, -1, 0
	for at := 0; at < len(text); {
		if step < len(w.steps) && w.steps[step] == anyRun {
			step++
			if step == len(w.steps) {
				return true
			}
			at = w.skipTo(step, text, at)
			afterRun, runEnd = step, at
			continue
		}
		r, width := utf8.DecodeRuneInString(text[at:])
		if w.anyCase {
			r = leastCase(r)
		}
		switch {
		case step < len(w.steps) && (w.steps[step] == r || w.steps[step] == anyOne):
			step, at = step+1, at+width
		case afterRun < 0:
			return false
		default:
			_, width = utf8.DecodeRuneInString(text[runEnd:])
			runEnd = w.skipTo(afterRun, text, runEnd+width)
			step, at = afterRun, runEnd
		}
	}
	for step < len(w.steps) && w.steps[step] == anyRun {
		step++
	}
	return step == len(w.steps)
}

// skipTo passes quickly over text that a step cannot take, if it can take only one byte.
func (w *Wildcard) skipTo(step int, text string, at int) int {
	r := w.steps[step]
	if r < 0 || r >= utf8.RuneSelf || w.anyCase && unicode.IsLetter(r) {
		return at
	}
	if skipped := strings.IndexByte(text[at:], byte(r)); skipped >= 0 {
		return at + skipped
	}
	return len(text)
}

// clauses returns one for each literal between the wildcards.
func (w *Wildcard) clauses() (all []clause) {
	literal := append(make([]byte, 0, 64), begin...)
	for _, r := range w.steps {
		if r >= 0 {
			literal = utf8.AppendRune(literal, canonicalRune(r))
			continue
		}
		if len(literal) > 0 && string(literal) != begin {
			all = append(all, clause{string(literal)})
		}
		literal = literal[:0]
	}
	if len(literal) > 0 {
		all = append(all, clause{string(literal) + end})
	}
	if all == nil {
		return []clause{anything}
	}
	return all
}
