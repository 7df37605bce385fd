package codec

import (
	"slices"
	"strings"

	"cep/internal/capture"
)

// A pattern is the @pattern of a type.
type pattern struct {
	*capture.Pattern
	cell   int // that it tests, or -1 for the line
	groups []group
}

// A group is one that fills a cell. Several groups may have one name, as in the two sides of a `|`.
type group struct{ number, cell int }

func (s *Schema) addPattern(t *rowType) error {
	if t.Pattern == "" {
		s.remaining = t
		return nil
	}
	compiled, err := capture.Compile(t.Pattern)
	if err != nil {
		return err
	}
	t.pattern = &pattern{Pattern: compiled, cell: -1}
	if t.PatternCell != "" {
		t.pattern.cell = s.cellOf(t.PatternCell)
	}
	names := compiled.Names()
	for _, f := range t.read {
		found := FindCell(names, s.sources[f.cell])
		if found < 0 || t.captures(f.cell) {
			continue
		}
		for number, name := range names {
			if name == names[found] {
				t.pattern.groups = append(t.pattern.groups, group{number, f.cell})
			}
		}
	}
	s.patterned = append(s.patterned, t)
	return nil
}

// HasPatterns reports whether patterns tell the schema's types apart.
func (s *Schema) HasPatterns() bool { return s.patterned != nil }

// FindCell returns the place among a line's or a pattern's cells of the one that an @from names, or -1.
// As with CSV columns, one in another letter case will do.
func FindCell(names []string, from string) int {
	if i := slices.Index(names, from); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, from) })
}

// captures reports whether a group of the type's pattern fills a cell.
func (t *rowType) captures(cell int) bool {
	return t.pattern != nil && slices.ContainsFunc(t.pattern.groups, func(g group) bool { return g.cell == cell })
}

// A match is a text in which a pattern was found, and where its groups are.
type match struct {
	text   string
	places []int
}

// group returns the text of a group, and whether it took part.
func (m match) group(number int) (string, bool) {
	start, end := m.places[2*number], m.places[2*number+1]
	if start < 0 {
		return "", false
	}
	return m.text[start:end], true
}

// matchType returns the type that takes the row, or nil, and fills the cells of its groups.
func (d *Decoder) matchType(line string) (*rowType, *Problem) {
	trimmed := line
	if d.schema.text != nil {
		trimmed = trimEnd(line)
	}
	for i, t := range d.schema.patterned {
		text := trimmed
		if t.pattern.cell >= 0 {
			c := &d.cells[t.pattern.cell]
			text = c.text
			if !c.isScalar() {
				if problem := c.flaw(); problem != nil {
					problem.Field = t.PatternCell
					return nil, problem
				}
				continue
			}
		}
		places := d.matchers[i].Match(text)
		if places == nil && len(trimmed) < len(line) && strings.HasSuffix(trimmed, text) {
			text = line[len(trimmed)-len(text):] // for a pattern that needs the blanks at the line's end
			places = d.matchers[i].Match(text)
		}
		if places != nil {
			d.match = match{text, places}
			d.fillGroups(t.pattern.groups)
			return t, nil
		}
	}
	return d.schema.remaining, nil
}

// fillGroups puts the groups of the match in hand in the place of any cells of their names.
func (d *Decoder) fillGroups(groups []group) {
	for _, g := range groups {
		d.cells[g.cell].kind = absent
	}
	for _, g := range groups {
		if text, ok := d.match.group(g.number); ok && d.cells[g.cell].kind == absent {
			d.cells[g.cell] = cell{text, plainText}
		}
	}
}
