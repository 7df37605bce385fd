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

func (p *printer) line() *line   { return &p.lines[len(p.lines)-1] }
func (p *printer) level() *level { return &p.levels[len(p.levels)-1] }

// token writes a token, after its comments and the space or the line break that is due.
func (p *printer) token(t *token) {
	inside := p.level()
	indent := inside.item + 1 // it continues an item
	if t.item || closes(t.text) {
		indent = inside.outer + 1
	}
	afterComment := p.comments(t, indent)
	if t.text == "" {
		return
	}
	if closes(t.text) {
		indent = inside.outer
		p.levels = p.levels[:len(p.levels)-1]
	}
	p.separate(t, indent, afterComment)
	p.write(t.text)
	if t.comma {
		p.line().write(",")
	}
	if t.item {
		p.level().item = p.line().indent
	}
	p.opened = opens(t.text)
	if p.opened {
		p.enter(t)
	}
}

// separate starts a line or a column for t, or writes the space before it.
// AfterComment says that one of its comments has started a line.
func (p *printer) separate(t *token, indent int, afterComment bool) {
	breaks := t.breaks > 0 // after a comment, the author's choice stands
	if !afterComment && !strings.HasPrefix(p.last, "//") {
		breaks = t.placement >= newLine || t.placement == asWritten && breaks || len(p.lines) == 0
	}
	switch {
	case breaks:
		blank := t.breaks > 1 && t.item || t.placement == afterBlankLine && !afterComment
		p.startLine(indent, blank)
		if t.column == nameColumn {
			p.line().column = nameColumn
		}
	case p.line().column != noColumn && t.column > p.line().column:
		p.line().column = t.column
	case !t.tight || len(t.comments) > 0 && !closes(t.text):
		p.line().write(" ")
	}
}

// enter adds the level of an opening bracket.
func (p *printer) enter(bracket *token) {
	indent := p.line().indent
	if bracket.endsHeading {
		indent = p.level().item
	}
	p.levels = append(p.levels, level{outer: indent, item: indent})
}

// comments writes those before t, each on the line where its author put it,
// and reports whether any of them started a line.
func (p *printer) comments(t *token, indent int) (broke bool) {
	for _, comment := range t.comments {
		switch {
		case comment.breaks > 0 || len(p.lines) == 0:
			p.startLine(indent, comment.breaks > 1 || t.placement == afterBlankLine && !broke)
			broke = true
		case p.line().column == typeColumn && t.placement == newLine && !p.opened:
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
