package logline

import (
	"errors"
	"strings"
)

// A Pair is a key of a logfmt line, with its value.
type Pair struct{ Key, Value string }

var (
	errNoPair     = errors.New("not a line of logfmt: it has no key=value")
	errNoKey      = errors.New("not a line of logfmt: an = has no key before it")
	errEscape     = errors.New("not a line of logfmt: it has an escape character outside quotes")
	errStrayQuote = errors.New("not a line of logfmt: a quote does not follow a key and an =")
)

// Logfmt splits a line such as `level=info msg="disk full" retry`. A key with no = is a flag, and its value is "true".
// The pairs are in the line's order, with any repeats, and last until the next call.
func (l *Line) Logfmt(text string) ([]Pair, error) {
	if err := l.splitLogfmt(text); err != nil {
		return nil, explain(text, "logfmt", err)
	}
	return l.pairs, nil
}

func (l *Line) splitLogfmt(text string) error {
	l.reset()
	verdict := errNoPair
	for text != "" {
		if text[0] == '\x1b' {
			return errEscape
		}
		if text[0] <= ' ' {
			text = text[1:]
			continue
		}
		key, rest, err := l.key(text)
		if err != nil {
			return err
		}
		value := "true"
		if rest != "" && rest[0] == '=' {
			if value, rest, err = l.value(rest[1:]); err != nil {
				return err
			}
			verdict = nil
		}
		l.pairs = append(l.pairs, Pair{key, value})
		text = rest
	}
	return verdict
}

func (l *Line) key(text string) (key, rest string, err error) {
	end := 0
	for end < len(text) && text[end] > ' ' && text[end] != '=' && text[end] != '"' {
		end++
	}
	switch {
	case text[0] == '=':
		return "", "", errNoKey
	case text[0] == '"': // Go's log/slog quotes a key that has a space
		if key, rest, err = l.quoted(text); err != nil || !strings.HasPrefix(rest, "=") {
			return "", "", errStrayQuote
		}
		return key, rest, nil
	case end < len(text) && text[end] == '"':
		return "", "", errStrayQuote
	}
	return text[:end], text[end:], nil
}

// value reads what follows an =. Without quotes it runs to the next space, since many writers leave the = in a URL bare.
func (l *Line) value(text string) (value, rest string, err error) {
	if text != "" && text[0] == '"' {
		value, rest, err = l.quoted(text)
		if rest != "" && rest[0] > ' ' {
			err = errAfterQuote
		}
		return value, rest, err
	}
	end := 0
	for end < len(text) && text[end] > ' ' {
		end++
	}
	return text[:end], text[end:], nil
}

// plainlyLogfmt reports whether the line that was split opens with a pair, and has few flags.
func (l *Line) plainlyLogfmt(text string) bool {
	first, _ := word(skipSpaces(text))
	return strings.Contains(first, "=") && !strings.ContainsAny(l.pairs[0].Key, ",;|?") && 2*strings.Count(text, "=") > len(l.pairs)
}
