package codec

import (
	"errors"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/internal/logline"
)

// A textFormat says how the lines of a log are split into cells.
type textFormat struct {
	name        string
	cells       []string // nil if each line names its own
	split       func(*logline.Line, string) error
	hasLogTimes bool
	columns     []int // for each cell of the schema, its place in cells, or -1
}

const linesFormat = "lines"

var textFormats = []textFormat{
	{name: "syslog", cells: logline.SyslogCells, split: (*logline.Line).Syslog, hasLogTimes: true},
	{name: "access", cells: logline.AccessCells, split: (*logline.Line).Access, hasLogTimes: true},
	{name: "logfmt"},
	{name: linesFormat, cells: []string{"line"}, split: wholeLine},
}

func wholeLine(l *logline.Line, text string) error {
	l.Cells[0], l.Has = text, 1
	return nil
}

// Formats returns what a channel's `format` may be.
func Formats() []string {
	var names []string
	for _, f := range textFormats {
		names = append(names, f.name)
	}
	return names
}

// FormatOf returns the format of a channel's lines, declared or implied by a pattern. It is empty for JSON and CSV.
func FormatOf(p *network.Program, c *network.Channel) string {
	testsLine := func(typ int) bool { return p.Types[typ].Pattern != "" && p.Types[typ].PatternCell == "" }
	if c.Format == "" && slices.ContainsFunc(c.Types, testsLine) {
		return linesFormat
	}
	return c.Format
}

// CellsOf returns the cells that a format gives, or nil if it depends on the line.
func CellsOf(format string) []string {
	if f := newTextFormat(format); f != nil {
		return f.cells
	}
	return nil
}

func newTextFormat(name string) *textFormat {
	for _, f := range textFormats {
		if f.name == name {
			return &f
		}
	}
	return nil
}

func (f *textFormat) bind(s *Schema) {
	for _, from := range s.sources {
		f.columns = append(f.columns, FindCell(f.cells, from))
	}
}

// clockPrefix starts a `$clock` row, which has one spelling in every format.
const clockPrefix = `{"` + clockName + `"`

// scanText fills the cells from a line, unless it is not a row at all.
func (d *Decoder) scanText(line string) (isRow bool, _ *Problem) {
	if strings.HasPrefix(line, clockPrefix) {
		return true, d.scanRow(line, len(line))
	}
	line = trimEnd(line)
	var err error
	if f := d.schema.text; f.split == nil {
		err = d.scanPairs(line)
	} else if err = f.split(&d.line, line); err == nil {
		for i, column := range f.columns {
			if c := &d.cells[i]; column >= 0 && d.line.Has>>column&1 != 0 {
				c.text, c.kind = d.line.Cells[column], plainText
			} else {
				c.kind = absent
			}
		}
	}
	switch {
	case err == nil:
		return true, nil
	case errors.Is(err, logline.ErrNoRow):
		return false, nil
	}
	return true, &Problem{Cause: err.Error(), Value: excerpt(line)}
}

// trimEnd drops the blanks at a line's end, which nobody sees, and which would spoil a key or a pattern's $.
func trimEnd(line string) string {
	for line != "" && (line[len(line)-1] == ' ' || line[len(line)-1] == '\t') {
		line = line[:len(line)-1]
	}
	return line
}

// A key says which cell a key of logfmt fills.
type key struct {
	cell     int // -1 for none
	miscased bool
}

// scanPairs fills the cells from a line of logfmt. A key in another letter case will do, if there is none in the same.
func (d *Decoder) scanPairs(line string) (err error) {
	if d.pairs, err = d.line.Logfmt(line); err != nil {
		return err
	}
	d.clearCells()
	anyMiscased := false
	for _, pair := range d.pairs {
		if k := d.keyNamed(pair.Key); k.miscased {
			anyMiscased = true
		} else if k.cell >= 0 {
			d.cells[k.cell].set(cell{pair.Value, plainText})
		}
	}
	if !anyMiscased {
		return nil
	}
	for _, pair := range d.pairs {
		if k := d.keyNamed(pair.Key); k.miscased && d.cells[k.cell].kind == absent {
			d.cells[k.cell] = cell{pair.Value, plainText}
		}
	}
	return nil
}

func (d *Decoder) keyNamed(name string) key {
	k, known := d.keys[name]
	if known {
		return k
	}
	k.cell = FindCell(d.schema.sources, name)
	if k.cell == clockCell || name == "" {
		k.cell = -1
	}
	k.miscased = k.cell >= 0 && d.schema.sources[k.cell] != name
	if len(d.keys) < maxNames && len(name) <= maxLeadSize {
		d.keys[strings.Clone(name)] = k
		d.noteName(d.schema.root, name)
	}
	return k
}
