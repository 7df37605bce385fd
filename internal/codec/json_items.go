package codec

import (
	"slices"
	"strings"

	"cep/internal/loose"
	"cep/lang/value"
)

// scanItems reads the array at start, fills the cells of a path's items, and returns where it ends.
func (d *Decoder) scanItems(s string, start int, array *path, depth int) int {
	end, _ := scanValue(s, start, depth)
	if end == invalid {
		return invalid
	}
	first := skipSpace(s, start+1)
	if s[first] == '{' {
		for _, cell := range array.named {
			d.cells[cell].noteInArray()
		}
	}
	for n, i := 0, first; i < end-1 && array.items != nil; n++ {
		next, kind := scanValue(s, i, depth+1)
		for _, it := range array.items {
			if it.index == n {
				d.scanElement(s[:next], i, kind, it.path, depth+1)
			}
		}
		i = skipSpace(s, skipSpace(s, next)+1)
	}
	return end
}

// scanElement fills the cells at and below a path from the value, already checked, that runs from i to the end of s.
func (d *Decoder) scanElement(s string, i int, kind cellKind, p *path, depth int) {
	if kind == jsonObject && p.members != nil {
		d.scanObject(s, i, p, depth+1)
	} else if kind == jsonArray && p.members != nil {
		d.scanItems(s, i, p, depth)
	}
	if p.cell >= 0 {
		d.cells[p.cell].set(d.jsonCell(s[i:], kind))
	}
}

// gathered returns the cell of a field whose path has [*] or [-1].
func (d *Decoder) gathered(f *field) cell {
	d.found = d.found[:0]
	if !d.gather(f.gather) {
		return cell{}
	}
	if i := slices.IndexFunc(d.found, func(c cell) bool { return c.kind&(repeated|miscased) != 0 }); i >= 0 {
		return d.found[i]
	}
	onlyArrays := len(d.found) > 0 && !slices.ContainsFunc(d.found, func(c cell) bool { return c.kind != inArray })
	if onlyArrays || !f.gathersAll {
		return d.found[0]
	}
	keepsPlaces := f.typ.Kind == value.List && f.typ.Elem.Optional
	text := d.arena.text
	text = append(text, '[')
	for _, c := range d.found {
		if keepsPlaces || !c.isEmpty() {
			text = append(c.appendJSON(text), ',')
		}
	}
	if text[len(text)-1] == ',' {
		text = text[:len(text)-1]
	}
	return cell{d.arena.keep(append(text, ']')), jsonArray}
}

// gather adds to d.found the cell that the path leads to from each element that it picks.
// It reports false if there is no array, or no such element. For [*], a value that stands bare is a list of one.
func (d *Decoder) gather(g *gather) bool {
	array := d.cells[g.array]
	switch {
	case array.kind&(repeated|miscased|inArray) != 0:
		d.found = append(d.found, array)
		return true
	case array.isEmpty():
		return false
	}
	text := d.asJSON(array)
	if g.fromEnd > 0 {
		element := loose.Element(text, int64(loose.Len(text)-g.fromEnd))
		if element == "" {
			return false
		}
		return d.gatherFrom(element, g)
	}
	for element := range loose.Items(text) {
		d.gatherFrom(element, g)
	}
	return true
}

func (d *Decoder) gatherFrom(element string, g *gather) bool {
	d.cells[g.cell] = cell{}
	_, kind := scanValue(element, 0, 0)
	d.scanElement(element, 0, kind, g.element, 0)
	if g.next != nil {
		return d.gather(g.next)
	}
	d.found = append(d.found, d.cells[g.cell])
	return true
}

// throughArrays returns a path with [*] wherever it names a member of what the row has as an array.
func throughArrays(row, from string) string {
	var spelled strings.Builder
	for _, part := range PathOf(from) {
		index, isItem := itemIndex(part)
		switch isArray := strings.HasPrefix(row, "["); {
		case isArray && (isItem || gathering.MatchString(part)):
			row = loose.Element(row, int64(index))
		case isArray:
			spelled.WriteString("[*]")
			row = loose.Member(loose.Element(row, 0), part)
		case row != "":
			row = loose.Member(row, part)
		}
		if spelled.Len() > 0 && !strings.HasPrefix(part, "[") {
			spelled.WriteByte('.')
		}
		spelled.WriteString(part)
	}
	return spelled.String()
}
