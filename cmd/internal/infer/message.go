package infer

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// The first thing that anyone does with syslog is to write a pattern for some of its messages. So messages are sorted
// into forms, by putting a group in the place of each address, number, user and value of a key, and the commonest forms
// are offered as types.

const (
	// maxFormRows is how many messages are sorted, which bounds the time and memory that it takes.
	maxFormRows = 50_000
	// maxFormBytes is how much of a message is looked at.
	maxFormBytes = 200
	// offeredForms is as many as one can take in at a glance.
	offeredForms = 12
)

// A form is the messages that one pattern reads.
type form struct {
	pattern string
	title   string // its first words
	groups  []group
	rows    int
}

type group struct{ name, spelling string }

// forms counts messages by their form.
type forms struct {
	rows      int
	all       []*form // as first seen
	byPattern map[string]*form
}

func (s *forms) add(message string) {
	if s.rows == maxFormRows {
		return
	}
	s.rows++
	f := formOf(message)
	if s.byPattern[f.pattern] == nil && f.groups != nil && f.title != "" {
		s.all, s.byPattern[f.pattern] = append(s.all, f), f
	}
	if known := s.byPattern[f.pattern]; known != nil {
		known.rows++
	}
}

// invalidUser matches a name that sshd logs as a stranger typed it, which may be empty or have spaces.
var invalidUser = regexp.MustCompile(`\b([Ii]nvalid user) .* from `)

// formOf returns the form of a message. Its pattern ends with its last group, or with the word that bounds that.
func formOf(message string) *form {
	if head, _, _ := strings.Cut(message[:min(len(message), maxFormBytes)], "\t"); len(head) < len(message) {
		message = head[:max(0, strings.LastIndexByte(head, ' '))]
	}
	message = invalidUser.ReplaceAllString(message, "$1 name from ")
	// sshd says "for ann from" and "for invalid user bob from", and a rule that saw only one of them would miss attacks.
	words := strings.Split(strings.Replace(message, " for invalid user ", " for ", 1), " ")
	f, parts, end := new(form), make([]string, len(words)), 0
	for i, word := range words {
		before, groups := "", len(f.groups)
		if i > 0 {
			before = words[i-1]
		}
		switch {
		case (before == "for" || before == "user") && i+1 < len(words) && words[i+1] == "from":
			if before == "for" {
				parts[i] = "(invalid user )?"
			}
			parts[i] += f.group("user", "string?", `.*`)
			words[i], end = "", i+2 // so that a user named "user" does not make a name of "from"
		case before == "for" && strings.Contains(message, " for invalid user "+word):
			parts[i] = "invalid user " + f.part(word, "user")
		default:
			parts[i] = f.part(word, before)
		}
		if len(f.groups) > groups {
			end = max(end, i+1)
		}
	}
	f.pattern = "^" + strings.Join(parts[:end], " ")
	return f
}

var (
	keyAndValue = regexp.MustCompile(`^([A-Za-z][\w.-]*)=`)
	wholeNumber = regexp.MustCompile(`^\d{1,15}([,;.]?$|:)`)
)

// part returns the pattern for one word of a message.
func (f *form) part(word, before string) string {
	bare := strings.TrimRight(word, ".,;")
	if !isAddress(bare) {
		bare = strings.TrimSuffix(bare, ":")
	}
	punctuation := regexp.QuoteMeta(word[len(bare):])
	key, number := keyAndValue.FindStringSubmatch(word), wholeNumber.FindStringSubmatch(word)
	switch {
	case key != nil:
		return regexp.QuoteMeta(key[0]) + f.group(key[1], "string?", `\S*`)
	case before == "user" && strings.IndexByte(word, '(') > 0: // as in root(uid=0)
		return f.group("user", "string", `[^\s(]+`) + `\S*`
	case before == "user" && bare != "":
		return f.group("user", "string", `\S+`) + punctuation
	case isAddress(bare):
		return f.group("ip", "string", `\S+`) + punctuation
	case number != nil && number[1] != "" && isWord(before):
		return f.group(before, "int", `\d+`) + `\S*`
	case number != nil && isWord(before):
		return f.group(before, "int", `\d+`)
	case strings.ContainsFunc(word, isOdd):
		return `\S+`
	}
	if strings.Count(f.title, " ") < 2 && word != "" {
		f.title += " " + word
	}
	return regexp.QuoteMeta(word)
}

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

func isWord(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
}

// isOdd reports whether a word with the character is likely to differ between messages, or cannot stand in a pattern.
func isOdd(r rune) bool { return r < '!' || r > '~' || strings.ContainsRune("0123456789/`\"'", r) }

// group adds a group with a name of its own, and returns its pattern.
func (f *form) group(name, spelling, pattern string) string {
	name = fieldName(name, true)
	free := name
	for n := 2; free == "time" || free == "host" || free == "line" || f.hasGroup(free); n++ {
		free = name + "_" + strconv.Itoa(n)
	}
	f.groups = append(f.groups, group{free, spelling})
	return "(?<" + free + ">" + pattern + ")"
}

func (f *form) hasGroup(name string) bool {
	return slices.ContainsFunc(f.groups, func(g group) bool { return g.name == name })
}

// offers returns a declaration, on one line, for each of the commonest forms. They all start with the same fields.
func (s *forms) offers(fields string, taken nameSet) (declarations []string) {
	slices.SortStableFunc(s.all, func(a, b *form) int { return cmp.Compare(b.rows, a.rows) })
	for _, f := range s.all[:min(len(s.all), offeredForms)] {
		key := "user"
		if f.hasGroup("ip") {
			key = "ip"
		}
		own := ""
		for _, g := range f.groups {
			own += "  " + g.name + ": " + g.spelling
			if g.name == key && g.spelling != "int" {
				own += " @key"
			}
		}
		declarations = append(declarations, fmt.Sprintf("event %s @pattern(`%s`, \"message\") { %s%s  line: string @from(\"$row\") }",
			taken.claim(typeName(f.title)), f.pattern, fields, own))
	}
	return declarations
}
