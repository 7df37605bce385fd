package format

import "strings"

// A line is a line of output. Only one that starts a field has more than one cell.
type line struct {
	indent int
	cells  [columnCount][]byte
	column column // the cell that is being filled
}

func (l *line) write(text string) { l.cells[l.column] = append(l.cells[l.column], text...) }

// A level is the inside of a pair of brackets, or of the file.
type level struct {
	outer int // the indent of the line on which it opened
	item  int // the indent of the line on which its current item started
}

type printer struct {
	lines  []line
	levels []level
	last   string // the piece that was written last
	opened bool   // the line so far ends with an opening bracket, comments aside
}

func printLines(tokens []token) []line {
	p := &printer{levels: []level{{outer: -1}}}
	for i := range tokens {
		p.token(&tokens[i])
	}
	return p.lines
}

func opens(text string) bool  { return text == "(" || text == "[" || text == "{" }
func closes(text string) bool { return text == ")" || text == "]" || text == "}" }

func (p *printer) line() *line { return &p.lines[len(p.lines)-1] }

func (p *printer) token(t *token) {
	inside := p.levels[len(p.levels)-1]
	indent := inside.item + 1
	if t.item || closes(t.text) {
		indent = inside.outer + 1
	}
	broke := p.comments(t, indent)
	if t.text == "" {
		return
	}
	if closes(t.text) {
		indent, p.levels = inside.outer, p.levels[:len(p.levels)-1]
	}

	breaks := t.breaks > 0
	if !broke && !strings.HasPrefix(p.last, "//") {
		breaks = t.place >= newLine || t.place == asWritten && breaks || len(p.lines) == 0
	}
	switch {
	case breaks:
		blank := t.breaks > 1 && t.item || t.place == afterBlankLine && !broke
		p.startLine(indent, blank)
		if t.column == nameColumn {
			p.line().column = nameColumn
		}
	case p.line().column != noColumn && t.column > p.line().column:
		p.line().column = t.column
	case !t.tight || len(t.comments) > 0 && !closes(t.text):
		p.line().write(" ")
	}
	p.write(t.text)
	if t.comma {
		p.line().write(",")
	}

	if t.item {
		p.levels[len(p.levels)-1].item = p.line().indent
	}
	p.opened = opens(t.text)
	if p.opened {
		from := p.line().indent
		if t.endsHeading {
			from = p.levels[len(p.levels)-1].item
		}
		p.levels = append(p.levels, level{outer: from, item: from})
	}
}

// comments writes those before t, each on the line where its author put it,
// and reports whether any of them started a line.
func (p *printer) comments(t *token, indent int) (broke bool) {
	for _, comment := range t.comments {
		switch {
		case comment.breaks > 0 || len(p.lines) == 0:
			p.startLine(indent, comment.breaks > 1 || t.place == afterBlankLine && !broke)
			broke = true
		case p.line().column == typeColumn && t.place == newLine && !p.opened:
			p.line().column = roleColumn
		case p.last != "(" && p.last != "[" || strings.HasPrefix(comment.text, "//"):
			p.line().write(" ")
		}
		p.write(comment.text)
	}
	return broke
}

func (p *printer) startLine(indent int, afterBlank bool) {
	if afterBlank && len(p.lines) > 0 && !p.opened {
		p.lines = append(p.lines, line{})
	}
	p.lines = append(p.lines, line{indent: indent})
	p.opened = false
}

func (p *printer) write(text string) {
	p.line().write(text)
	p.last = text
}
