package codec

import (
	"iter"
	"slices"
	"strings"

	"cep/internal/loose"
	"cep/lang/value"
)

// wholeRowName is the @from of the row itself.
const wholeRowName = "$row"

// appendJSON appends a cell as the JSON that it was, or that it spells.
func (c cell) appendJSON(dst []byte) []byte {
	switch {
	case c.kind&^inArray == absent:
		return append(dst, "null"...)
	case c.kind == jsonString || c.kind == plainText && !spellsJSON(c.text):
		return appendString(dst, c.text)
	}
	return append(dst, strings.TrimSpace(c.text)...)
}

// spellsJSON reports whether a cell of text is to be taken as JSON. A number is only if it would be printed as it
// stands, since 1.10 or 1e5 may be a version or a code. As strings they still convert to the numbers.
func spellsJSON(text string) bool {
	text = strings.TrimSpace(text)
	switch end, kind := scanValue(text, 0, 1); {
	case end != len(text):
		return false
	case kind == jsonNumber:
		var room [32]byte
		return string(loose.AppendCanonical(room[:0], text)) == text
	default:
		return kind&(jsonObject|jsonArray|jsonBool) != 0
	}
}

// asJSON returns the JSON text of a cell that has a value.
func (d *Decoder) asJSON(c cell) string {
	if c.kind&(jsonString|plainText) == 0 {
		return c.text
	}
	return d.arena.keep(c.appendJSON(d.arena.text))
}

// wholeRow returns the cell of @from("$row"): the row's own text for a string, and else an object.
func (d *Decoder) wholeRow(row *Row, h *header, f *field) cell {
	isJSON := h == nil && d.schema.text == nil
	text := strings.TrimPrefix(row.Raw, byteOrderMark)
	if isJSON {
		text = strings.TrimSpace(text)
	}
	switch {
	case f.typ.Kind == value.String:
		return cell{text, plainText}
	case isJSON:
		return cell{text, jsonObject}
	}
	d.scratch = append(d.scratch[:0], '{') // and not in the arena, which the cells may need meanwhile
	for name, text := range d.textCells(h, f.owner) {
		if name != "" && text != "" {
			d.scratch = appendString(appendName(d.scratch, name), text)
		}
	}
	d.scratch = append(d.scratch, '}')
	return cell{d.arena.keep(append(d.arena.text, d.scratch...)), jsonObject}
}

// textCells yields the names and texts of all the cells of the CSV row or the line in hand, whether or not they are read.
// The groups of the type's pattern take the place of any cells of their names.
func (d *Decoder) textCells(h *header, t *rowType) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		var groups []string
		if t.pattern != nil {
			groups = t.pattern.Names()
		}
		for i := range d.cellCount(h) {
			name, text := d.textCell(h, i)
			if !slices.Contains(groups, name) && !yield(name, text) {
				return
			}
		}
		for number, name := range slices.Backward(groups) { // of a name that is there twice, JSON takes the last
			text, _ := d.match.group(number)
			if !yield(name, text) {
				return
			}
		}
	}
}

func (d *Decoder) cellCount(h *header) int {
	switch {
	case h != nil:
		return len(h.names)
	case d.schema.text.split == nil:
		return len(d.pairs)
	}
	return len(d.schema.text.cells)
}

func (d *Decoder) textCell(h *header, i int) (name, text string) {
	switch {
	case h != nil:
		return h.names[i], d.arena.cellText(d.columns[i])
	case d.schema.text.split == nil:
		return d.pairs[i].Key, d.pairs[i].Value
	}
	return d.schema.text.cells[i], d.line.Cells[i]
}
