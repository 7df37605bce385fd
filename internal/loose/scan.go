package loose

import "strings"

// What follows finds the places in a text that is known to be valid, so it checks nothing.

func skipSpace(text string, i int) int {
	for text[i] <= ' ' {
		i++
	}
	return i
}

// firstPart returns the place of the first element or member after an opening bracket, or else of the closing one.
func firstPart(text string, opening int) int { return skipSpace(text, opening+1) }

// nextPart returns the place of the element or member after one that ends at i, or else of the closing bracket.
func nextPart(text string, i int) int {
	i = skipSpace(text, i)
	if text[i] == ',' {
		return skipSpace(text, i+1)
	}
	return i
}

// nameAt returns the name of the member at i, in its quotes, and the place of its value.
func nameAt(text string, i int) (quoted string, value int) {
	end := endOfString(text, i)
	colon := skipSpace(text, end)
	return text[i:end], skipSpace(text, colon+1)
}

func endOfValue(text string, i int) int {
	switch text[i] {
	case '"':
		return endOfString(text, i)
	case '{', '[':
		return endOfCompound(text, i)
	}
	for i < len(text) && text[i] > ' ' && text[i] != ',' && text[i] != ']' && text[i] != '}' {
		i++
	}
	return i
}

func endOfString(text string, i int) int {
	for {
		i += 1 + strings.IndexByte(text[i+1:], '"')
		backslashes := 0
		for text[i-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i + 1
		}
	}
}

func endOfCompound(text string, i int) int {
	for depth := 0; ; i++ {
		switch text[i] {
		case '"':
			i = endOfString(text, i) - 1
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
}
