// Package format writes .cep programs in the one standard layout.
//
// It never prints the tree. It copies the file's own tokens, comments among them,
// and chooses only the white space between them and the commas, so it can neither
// lose a comment nor change a meaning. The work has three steps:
//
//   - layout.go walks the tree and notes, by offset, which tokens start a line,
//     cling to their neighbour or stand in a column;
//   - printer.go copies the tokens into lines, following those notes;
//   - align.go lines up the columns of an event's fields.
//
// No line is wrapped for its length. Inside an expression the author's breaks are
// kept where they read well: before an operator, an item, `for`, `if`, `then` or `else`.
// A group stays on its line, unless the author started a line with one of its steps: then each step has its own.
package format

import (
	"regexp"
	"strings"
	"unicode"

	"cep/lang/diag"
	"cep/lang/parser"
)

// Source returns the file's text in the standard layout.
// The error is a diag.List if the file does not parse.
func Source(file *diag.File) (string, error) {
	tree, mistakes := parser.Parse(file)
	if err := mistakes.Err(); err != nil {
		return "", err
	}
	tokens := readTokens(file)
	layOut(tree, tokens)
	return join(printLines(tokens)), nil
}

// A piece is a token or a comment, with the number of line breaks that the author put before it.
type piece struct {
	text   string
	breaks int
}

// A token is a piece of the program, the comments before it, and the notes on its layout.
type token struct {
	piece
	start, end int
	comments   []piece

	placement placement
	tight     bool // no space before it
	comma     bool // a comma after it
	item      bool // it starts something that brackets hold, and so is no continuation
	column    column

	endsHeading bool // it is a `{` whose block is indented from the first line of its heading, and not from its own
}

// A placement says whether a token starts a line.
type placement int

const (
	sameLine  placement = iota
	asWritten           // on a new line if the author put it on one
	newLine
	afterBlankLine
)

// broken reports whether the author broke the line between t and the token before it.
func (t *token) broken() bool {
	for _, comment := range t.comments {
		if comment.breaks > 0 {
			return true
		}
	}
	return t.breaks > 0
}

var crlf = regexp.MustCompile(`\r+\n`)

// readTokens returns the file's tokens without its commas, which the layout puts
// back where they belong. A last token with no text carries the comments at the end.
func readTokens(file *diag.File) []token {
	var tokens []token
	var comments []piece
	end, breaks := 0, 0
	for _, span := range parser.Tokens(file) {
		breaks = max(breaks, lineBreaks(file.Text[end:span.Start]))
		end = span.End
		next := piece{text: span.Source(), breaks: breaks}
		if next.text == "," {
			continue
		}
		breaks = 0
		if next.text[0] == '`' || strings.HasPrefix(next.text, "/*") {
			next.text = crlf.ReplaceAllString(next.text, "\n")
		}
		if strings.HasPrefix(next.text, "//") || strings.HasPrefix(next.text, "/*") {
			next.text = strings.TrimRightFunc(next.text, unicode.IsSpace)
			comments = append(comments, next)
			continue
		}
		tokens = append(tokens, token{piece: next, start: span.Start, end: span.End, comments: comments})
		comments = nil
	}
	return append(tokens, token{start: len(file.Text), end: len(file.Text) + 1, comments: comments, item: true})
}

func lineBreaks(space string) int {
	if n := strings.Count(space, "\n"); n > 0 {
		return n
	}
	return strings.Count(space, "\r")
}
