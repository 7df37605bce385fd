package logline

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

var (
	errOpenQuote  = errors.New("the line is cut short: a quote is not closed")
	errAfterQuote = errors.New(`a closing quote is not followed by a space: inside quotes, a quote is written \"`)
)

// quoted splits a text that starts with a quote into what the quotes hold, unescaped, and what follows them.
func (l *Line) quoted(text string) (inside, rest string, err error) {
	for end := 0; ; {
		next := strings.IndexByte(text[end+1:], '"')
		if next < 0 {
			return "", "", errOpenQuote
		}
		end += 1 + next
		backslashes := 0
		for text[end-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return l.unescape(text[1:end]), text[end+1:], nil
		}
	}
}

// unescape undoes the escapes of Apache, nginx, Go and JSON. What is none of those stays as it is written,
// and so does a \xHH that is no part of a character in UTF-8, so that unescaping never spoils a text.
func (l *Line) unescape(text string) string {
	at := strings.IndexByte(text, '\\')
	if at < 0 {
		return text
	}
	start := len(l.unescaped)
	for ; at >= 0; at = strings.IndexByte(text, '\\') {
		r, size := escape(text[at:])
		l.unescaped = utf8.AppendRune(append(l.unescaped, text[:at]...), r)
		text = text[at+size:]
	}
	l.unescaped = append(l.unescaped, text...)
	return unsafe.String(&l.unescaped[start], len(l.unescaped)-start)
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'a': '\a', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v'}

// escape returns the character that the backslash at the start of a text stands for, and the length of its spelling.
func escape(text string) (r rune, size int) {
	if len(text) > 1 && shortEscapes[text[1]] != 0 {
		return rune(shortEscapes[text[1]]), 2
	}
	if r, size := escapedBytes(text); size > 0 {
		return r, size
	}
	if r, ok := hexadecimal(text, `\U`, 8); ok && utf8.ValidRune(r) {
		return r, len(`\U0001F600`)
	}
	if r, ok := hexadecimal(text, `\u`, 4); ok {
		const size = len(`\u00e9`)
		if !utf16.IsSurrogate(r) {
			return r, size
		}
		low, _ := hexadecimal(text[size:], `\u`, 4)
		r = utf16.DecodeRune(r, low)
		if r != utf8.RuneError {
			return r, 2 * size
		}
	}
	return '\\', 1
}

// escapedBytes reads one character whose bytes are each written as \xHH. The size is 0 if there is none.
func escapedBytes(text string) (r rune, size int) {
	const each = len(`\xc3`)
	var bytes [utf8.UTFMax]byte
	for n := range bytes {
		b, ok := hexadecimal(text[n*each:], `\x`, 2)
		if !ok {
			break
		}
		bytes[n] = byte(b)
		if utf8.Valid(bytes[:n+1]) {
			r, _ = utf8.DecodeRune(bytes[:])
			return r, (n + 1) * each
		}
	}
	return 0, 0
}

func hexadecimal(text, prefix string, count int) (rune, bool) {
	text, ok := strings.CutPrefix(text, prefix)
	if !ok || len(text) < count || strings.TrimLeft(text[:count], "0123456789abcdefABCDEF") != "" {
		return 0, false
	}
	n, _ := strconv.ParseUint(text[:count], 16, 32)
	return rune(n), true
}
