package stdlib

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"cep/internal/capture"
	"cep/internal/pattern"
	"cep/lang/value"
)

func stringFunctions() []Function {
	return []Function{{
		Name:       "strings.lower",
		Doc:        "The text in lower case.",
		Signatures: changingText(strings.ToLower),
		Examples:   []Example{{`strings.lower("Ann@Example.ORG")`, `"ann@example.org"`}},
	}, {
		Name:       "strings.upper",
		Doc:        "The text in upper case.",
		Signatures: changingText(strings.ToUpper),
		Examples:   []Example{{`strings.upper("città")`, `"CITTÀ"`}},
	}, {
		Name: "strings.fold",
		Doc: "One spelling for texts that differ only in letter case, in whether accents are composed, or in forms " +
			"such as full-width letters and ligatures: Unicode's NFKC, with case folding. Accents stay.",
		Signatures: []Signature{fallible(stringType, fold, subjectText)},
		Examples:   []Example{{`strings.fold("ＡＤＭＩＮ Straße")`, `"admin strasse"`}},
	}, {
		Name:       "strings.trim",
		Doc:        "The text without the white space at its ends.",
		Signatures: changingText(strings.TrimSpace),
		Examples:   []Example{{`strings.trim("  a b ")`, `"a b"`}},
	}, {
		Name:       "strings.contains",
		Doc:        "Whether the part, or any of a list, occurs in the text. Letter case counts.",
		Signatures: textTest{form: pattern.Part, plain: strings.Contains}.signatures("part"),
		Examples: []Example{
			{`strings.contains("disk is full", "full")`, `true`},
			{`strings.contains("disk is full", ["failed", "full"])`, `true`},
		},
	}, {
		Name:       "strings.starts_with",
		Doc:        "Whether the text begins with the part, or with any of a list.",
		Signatures: textTest{form: pattern.Prefix, plain: strings.HasPrefix}.signatures("part"),
		Examples:   []Example{{`strings.starts_with("/admin/users", "/admin")`, `true`}},
	}, {
		Name:       "strings.ends_with",
		Doc:        "Whether the text ends with the part, or with any of a list.",
		Signatures: textTest{form: pattern.Suffix, plain: strings.HasSuffix}.signatures("part"),
		Examples:   []Example{{`strings.ends_with("report.pdf", ".exe")`, `false`}},
	}, {
		Name:       "strings.split",
		Doc:        "The pieces between separators, empty ones included. An empty separator gives the characters.",
		Signatures: []Signature{fallible(value.ListOf(stringType), split, subjectText, param("separator", stringType))},
		Examples:   []Example{{`strings.split("/a/b", "/")`, `["","a","b"]`}},
	}, {
		Name: "strings.join",
		Doc:  "The strings of a list with a separator between them. Missing ones are left out.",
		Signatures: []Signature{
			fallible(stringType, join, param("list", value.ListOf(stringType)), param("separator", stringType)),
		},
		Examples: []Example{{`strings.join(["a", "b"], ", ")`, `"a, b"`}},
	}, {
		Name: "strings.replace",
		Doc:  "The text with every occurrence of `old` replaced by `new`.",
		Signatures: []Signature{
			fallible(stringType, replace, subjectText, param("old", stringType), param("new", stringType)),
		},
		Examples: []Example{{`strings.replace("555-01-23", "-", "")`, `"5550123"`}},
	}, {
		Name: "strings.slice",
		Doc: "The characters from `start` up to, but not including, `end`. They count from 0, or if negative back from " +
			"the text's end. A place outside the text means its nearer edge.",
		Signatures: []Signature{
			total(stringType, slice, subjectText, param("start", intType)),
			total(stringType, slice, subjectText, param("start", intType), param("end", intType)),
		},
		Examples: []Example{
			{`strings.slice("4111222233334444", 0, 6)`, `"411122"`},
			{`strings.slice("4111222233334444", -4)`, `"4444"`},
			{`strings.slice("né", 1, 9)`, `"é"`},
		},
	}, {
		Name: "strings.like",
		Doc: "Whether the whole text fits a pattern, or any of a list, in which `%` is any run of characters and `_` any one. " +
			"A backslash before one of those two, or before a backslash, makes it literal. Letter case counts.",
		Signatures: textTest{form: pattern.Like, compile: wildcard(pattern.ParseLike)}.signatures("pattern"),
		Examples: []Example{
			{`strings.like("report-7.pdf", "report-_.%")`, `true`},
			{"strings.like(\"100 percent\", `100\\%`)", `false`},
		},
	}, {
		Name: "strings.glob",
		Doc: "Whether the whole text fits a pattern, or any of a list, in which `*` is any run of characters and `?` any one. " +
			"Letter case does not count, and a backslash is itself.",
		Signatures: textTest{form: pattern.Glob, compile: wildcard(pattern.ParseGlob)}.signatures("pattern"),
		Examples: []Example{
			{"strings.glob(`C:\\Windows\\CMD.EXE`, `*\\cmd.exe`)", `true`},
			{`strings.glob("report.pdf", ["*.exe", "*.ps?"])`, `false`},
		},
	}}
}

func changingText(change func(string) string) []Signature {
	return []Signature{total(stringType, func(c *Call) value.Value {
		return value.OfString(change(c.Args[0].Str()))
	}, subjectText)}
}

// caseFolder has no state, so goroutines may share it.
var caseFolder = cases.Fold()

func fold(c *Call) (value.Value, error) {
	text := c.Args[0].Str()
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return value.OfString(strings.ToLower(text)), nil
	}
	// Each step can make work for the other: ℡ becomes capitals, and ǰ folds to a letter and an accent.
	folded := caseFolder.String(norm.NFKC.String(text))
	return sized(norm.NFKC.String(strings.Map(foldCherokee, folded)))
}

// foldCherokee makes up for package cases, which swaps the two cases of that script. Unicode folds it to capitals.
func foldCherokee(r rune) rune {
	if unicode.Is(unicode.Cherokee, r) {
		return unicode.ToUpper(r)
	}
	return r
}

func split(c *Call) (value.Value, error) {
	text, separator := c.Args[0].Str(), c.Args[1].Str()
	count := strings.Count(text, separator) + 1
	if count*missing.Size()+len(text) > MaxSize {
		return missing, ErrTooLarge
	}
	pieces := make([]value.Value, 0, count)
	for piece := range strings.SplitSeq(text, separator) {
		pieces = append(pieces, value.OfString(piece))
	}
	return value.OfList(pieces), nil
}

func join(c *Call) (value.Value, error) {
	var joined strings.Builder
	separator := ""
	for _, piece := range c.Args[0].Elems() {
		if piece.IsMissing() {
			continue
		}
		joined.WriteString(separator)
		joined.WriteString(piece.Str())
		separator = c.Args[1].Str()
		if joined.Len() > MaxSize {
			return missing, ErrTooLarge
		}
	}
	return value.OfString(joined.String()), nil
}

func replace(c *Call) (value.Value, error) {
	text, old, replacement := c.Args[0].Str(), c.Args[1].Str(), c.Args[2].Str()
	if growth := len(replacement) - len(old); growth > 0 && len(text)+growth*strings.Count(text, old) > MaxSize {
		return missing, ErrTooLarge
	}
	return value.OfString(strings.ReplaceAll(text, old, replacement)), nil
}

func slice(c *Call) value.Value {
	text := c.Args[0].Str()
	start, end := offset(text, c.Args[1].Int()), len(text)
	if len(c.Args) > 2 {
		end = offset(text, c.Args[2].Int())
	}
	return value.OfString(text[start:max(start, end)])
}

// offset returns the byte at which a character begins.
func offset(text string, character int64) int {
	if character < 0 {
		character += int64(utf8.RuneCountInString(text))
	}
	for at := range text {
		if character <= 0 {
			return at
		}
		character--
	}
	return len(text)
}

func wildcard(parse func(string) *pattern.Wildcard) func(string) (matcher, error) {
	return func(text string) (matcher, error) {
		if !utf8.ValidString(text) {
			return nil, errors.New("the pattern is not valid: it is not UTF-8")
		}
		if n := utf8.RuneCountInString(text); n > capture.MaxSteps {
			return nil, fmt.Errorf("the pattern is too large: it has %d characters, and the limit is %d", n, capture.MaxSteps)
		}
		return parse(text), nil
	}
}
