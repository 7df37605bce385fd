package generate

import (
	"slices"
	"strings"
)

// Shrink returns a case that still fails, and from which no row and no optional text can be removed.
// It also tries programs that do not compile, for which fails must be false.
func Shrink(c Case, fails func(Case) bool) Case {
	for {
		smaller := shrinkRows(shrinkProgram(c, fails), fails)
		if len(smaller.marked) == len(c.marked) && len(smaller.Rows) == len(c.Rows) {
			return c
		}
		c = smaller
	}
}

// shrinkRows removes long runs of rows first.
func shrinkRows(c Case, fails func(Case) bool) Case {
	for size := len(c.Rows) / 2; size > 0; size /= 2 {
		for from := len(c.Rows) - size; from >= 0; from -= size {
			smaller := c
			smaller.Rows = slices.Concat(c.Rows[:from], c.Rows[from+size:])
			if len(smaller.Rows) > 0 && !smaller.Rows[0].Late && fails(smaller) {
				c = smaller
			}
		}
	}
	return c
}

// shrinkProgram tries to remove each optional text before those inside it.
func shrinkProgram(c Case, fails func(Case) bool) Case {
	for from := 0; ; {
		next := strings.Index(c.marked[from:], "«")
		if next < 0 {
			return c
		}
		from += next
		smaller := c
		smaller.marked = c.marked[:from] + afterOptional(c.marked[from:])
		if fails(smaller) {
			c = smaller
		} else {
			from += len("«")
		}
	}
}

// afterOptional returns what follows the optional text with which marked begins.
func afterOptional(marked string) string {
	depth := 0
	for i, r := range marked {
		switch r {
		case '«':
			depth++
		case '»':
			depth--
			if depth == 0 {
				return marked[i+len("»"):]
			}
		}
	}
	return ""
}
