package codec

import "cep/internal/swar"

// The functions here check JSON and find where its parts end. Each takes a text and a place in it, and returns
// the place after what it has read, or invalid. They accept exactly what jsontext does when it allows duplicate
// names and invalid UTF-8, which are refused later, and only in members that are read.

const invalid = -1

// at returns the byte at i, or 0 outside the text.
func at(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

func skipSpace(s string, i int) int {
	for uint(i) < uint(len(s)) && isSpace(s[i]) {
		i++
	}
	return i
}

// scanValue reads any value, which is inside depth objects and arrays.
func scanValue(s string, i, depth int) (int, cellKind) {
	switch at(s, i) {
	case '"':
		return scanString(s, i+1)
	case '{':
		return scanCompound(s, i+1, depth+1, '}'), jsonObject
	case '[':
		return scanCompound(s, i+1, depth+1, ']'), jsonArray
	case 't':
		return scanWord(s, i, "true"), jsonBool
	case 'f':
		return scanWord(s, i, "false"), jsonBool
	case 'n':
		return scanWord(s, i, "null"), jsonNull
	}
	return scanNumber(s, i), jsonNumber
}

func scanWord(s string, i int, word string) int {
	if end := i + len(word); end <= len(s) && s[i:end] == word {
		return end
	}
	return invalid
}

// scanCompound reads what follows the opening bracket of an object or an array.
func scanCompound(s string, i, depth int, closing byte) int {
	if depth > maxDepth {
		return invalid
	}
	i = skipSpace(s, i)
	if at(s, i) == closing {
		return i + 1
	}
	for {
		if closing == '}' {
			end, _ := scanName(s, i)
			i = scanColon(s, end)
		}
		i, _ = scanValue(s, i, depth)
		i = skipSpace(s, i)
		switch at(s, i) {
		case closing:
			return i + 1
		case ',':
			i = skipSpace(s, i+1)
		default:
			return invalid
		}
	}
}

func scanName(s string, i int) (int, cellKind) {
	if at(s, i) != '"' {
		return invalid, absent
	}
	return scanString(s, i+1)
}

// scanColon reads a colon and the space around it.
func scanColon(s string, i int) int {
	i = skipSpace(s, i)
	if at(s, i) != ':' {
		return invalid
	}
	return skipSpace(s, i+1)
}

// stringStops marks quotes, backslashes and control characters. Only its first mark is sure.
func stringStops(w uint64) uint64 {
	// Flipping one bit takes the quote to the space's place, and keeps the control characters below it.
	return swar.Below(w^swar.Ones*2, ' '+1) | swar.Below(w^swar.Ones*'\\', 1)
}

// plainStringStops is stringStops that also marks what is not ASCII, which makes it cheaper.
func plainStringStops(w uint64) uint64 {
	return swar.NonASCII(((w ^ swar.Ones*2) - swar.Ones*(' '+1)) | ((w ^ swar.Ones*'\\') - swar.Ones))
}

// scanString reads what follows an opening quote.
func scanString(s string, i int) (int, cellKind) {
	for i+8 <= len(s) {
		if marks := plainStringStops(swar.Load(s, i)); marks != 0 {
			i += swar.First(marks)
			if s[i] == '"' {
				return i + 1, jsonString
			}
			break
		}
		i += 8
	}
	return scanStringRest(s, i)
}

func scanStringRest(s string, i int) (int, cellKind) {
	kind := jsonString
	for uint(i) < uint(len(s)) {
		switch c := s[i]; {
		case c == '"':
			return i + 1, kind
		case c < ' ':
			return invalid, absent
		case c == '\\':
			i, kind = scanEscape(s, i+1), jsonEscaped
		case c >= 0x80:
			i, kind = i+1, jsonEscaped
		default:
			i++
		}
		for kind == jsonEscaped && i >= 0 && i+8 <= len(s) && stringStops(swar.Load(s, i)) == 0 {
			i += 8
		}
	}
	return invalid, absent
}

func scanEscape(s string, i int) int {
	switch at(s, i) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return i + 1
	case 'u':
		for k := 1; k <= 4; k++ {
			if c := at(s, i+k); c-'0' > 9 && (c|0x20)-'a' > 'f'-'a' {
				return invalid
			}
		}
		return i + 5
	}
	return invalid
}

func scanNumber(s string, i int) int {
	if at(s, i) == '-' {
		i++
	}
	if at(s, i) == '0' {
		i++
	} else {
		i = scanDigits(s, i)
	}
	if at(s, i) == '.' {
		i = scanDigits(s, i+1)
	}
	if at(s, i)|0x20 == 'e' {
		i++
		if at(s, i) == '+' || at(s, i) == '-' {
			i++
		}
		i = scanDigits(s, i)
	}
	return i
}

// scanDigits reads one digit or more.
func scanDigits(s string, i int) int {
	if at(s, i)-'0' > 9 {
		return invalid
	}
	for ; i+8 <= len(s); i += 8 {
		if marks := swar.NonDigits(swar.Load(s, i)); marks != 0 {
			return i + swar.First(marks)
		}
	}
	for at(s, i)-'0' <= 9 {
		i++
	}
	return i
}
