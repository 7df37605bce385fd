package infer

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"cep/lang/parser"
	"cep/lang/value"
)

// An event is a declaration in the making.
type event struct {
	rows   int
	fields []*field
	names  nameSet
	notes  []string // comments that stand above it
}

type field struct {
	*shape
	path     []string
	name     string
	kind     value.Kind
	spelling string // of its type, without the question mark
	role     string // @key or @time
	computed string
	notes    []string
}

// newEvent declares all that rows of one shape hold, but for their tag.
func newEvent(rows *shape, tag string) *event {
	e := &event{rows: rows.values, names: nameSet{}}
	for _, m := range rows.members {
		switch twin := func(other *shape) bool { return other != m && other.name == m.name }; {
		case m.name == "":
			e.notef("A field with no name is left out.")
		case !utf8.ValidString(m.name):
			e.notef("%s is left out: its name is not UTF-8. Save the file as UTF-8.", literal(m.name))
		case slices.ContainsFunc(rows.members, twin):
			e.notef("%s is left out: several columns have that name.", literal(m.name))
		case m.name != tag:
			e.addFields(m, nil)
		}
	}
	if rows.crowded {
		e.notef("The rows have more fields than are declared here.")
	}
	e.dropRivalled(rows)
	e.nameFields()
	e.chooseTime()
	e.chooseKey()
	return e
}

func (e *event) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(e.notes, note) {
		e.notes = append(e.notes, note)
	}
}

// addFields adds a field for a shape, or one for each of its members.
func (e *event) addFields(s *shape, outer []string) {
	path := append(slices.Clone(outer), s.name)
	from := dotted(path)
	if s.kind() == value.Record && !s.crowded {
		for _, m := range s.members {
			e.addFields(m, path)
		}
		return
	}
	f := &field{shape: s, path: path, kind: s.kind(), spelling: spelling(s)}
	switch {
	case f.kind == value.Time:
		f.spelling = "time"
	case s.name == "" || strings.HasPrefix(from, "$"):
		e.notef("%s is left out: @from cannot name it.", literal(from))
		return
	case f.spelling == "":
		e.notef("%s is left out: no one type reads all its values.", literal(from))
		return
	case s.values+s.blanks == 0:
		f.notes = append(f.notes, "never has a value here")
	default:
		f.notes = s.numberNotes()
	}
	e.fields = append(e.fields, f)
}

// spelling returns the type that reads a shape with no attribute's help, or "" if there is none.
func spelling(s *shape) string {
	switch kind := s.kind(); kind {
	case value.Missing:
		return ""
	case value.Time:
		if s.formats[0].name != "" || s.blanks > 0 {
			return "string"
		}
		return "time"
	case value.List:
		if elem := partSpelling(s.elem, s.elems); elem != "" && s.depth < maxNesting {
			return "[" + elem + "]"
		}
		return ""
	case value.Record:
		return recordSpelling(s)
	default:
		return kind.String()
	}
}

// partSpelling is spelling for a part of a list or record, which stood in so many places.
func partSpelling(s *shape, places int) string {
	text := spelling(s)
	switch {
	case text == "" || text != "string" && s.blanks > 0:
		return ""
	case s.isOptional(value.String, places):
		return text + "?"
	}
	return text
}

func recordSpelling(s *shape) string {
	if s.crowded {
		return mapSpelling(s)
	}
	spellings := map[*shape]string{}
	var declared []*shape
	for _, m := range s.members {
		if spellings[m] = partSpelling(m, s.values); spellings[m] != "" && parser.IsName(m.name) {
			declared = append(declared, m)
		}
	}
	var parts []string
	for _, m := range withoutRivalled(s, declared) {
		parts = append(parts, m.name+": "+spellings[m])
	}
	if len(parts) == 0 {
		return ""
	}
	return "{ " + strings.Join(parts, ", ") + " }"
}

// mapSpelling returns the type of an object with too many members to name, if all have one scalar type.
func mapSpelling(s *shape) string {
	var parts []string
	for _, m := range s.members {
		parts = append(parts, partSpelling(m, 0))
	}
	if len(slices.Compact(parts)) == 1 && parts[0] != "" && s.members[0].kind().IsScalar() {
		return "map[" + parts[0] + "?]"
	}
	return ""
}

// nameFields gives each field its own last name if no other has that, and else the whole path.
func (e *event) nameFields() {
	uses := map[string]int{}
	for _, f := range e.fields {
		uses[fieldName(f.shape.name, f.fromCSV)]++
	}
	for _, f := range e.fields {
		name := fieldName(f.shape.name, f.fromCSV)
		if uses[name] > 1 {
			name = fieldName(strings.Join(f.path, "_"), f.fromCSV)
		}
		f.name = e.names.claim(name)
	}
}

func (e *event) write(b *strings.Builder, name, tag string) {
	b.WriteString("\n")
	for _, note := range e.notes {
		fmt.Fprintf(b, "// %s\n", note)
	}
	if b.WriteString("event " + name); tag != "" && tag != name {
		fmt.Fprintf(b, " @tag(%s)", literal(tag))
	}
	b.WriteString(" {\n")
	for _, f := range e.fields {
		fmt.Fprintf(b, "  %s\n", f.declaration(e.rows))
	}
	b.WriteString("}\n")
}

func (f *field) declaration(rows int) string {
	if f.computed != "" {
		return fmt.Sprintf("%s: %s %s = %s%s", f.name, f.spelling, f.role, f.computed, comment(f.notes))
	}
	words := []string{f.name + ":", f.spelling}
	if f.isOptional(f.kind, rows) && f.role != "@time" {
		words[1] += "?"
	}
	if f.role != "" {
		words = append(words, f.role)
	}
	if from := dotted(f.path); from != f.name {
		words = append(words, "@from("+literal(from)+")")
	}
	notes := f.notes
	if f.kind == value.Time && f.formats[0].name != "" {
		words = append(words, "@format("+literal(f.formats[0].name)+")")
		notes = append(notes, otherFormats(f.formats)...)
	}
	for _, text := range f.missing {
		if f.kind != value.String && f.role != "@time" && text != "" {
			words = append(words, "@missing("+literal(text)+")")
		}
	}
	return strings.Join(words, " ") + comment(notes)
}

func otherFormats(formats []*format) []string {
	if len(formats) == 1 {
		return nil
	}
	return []string{"the order of day and month is a guess: " + literal(formats[1].name) + " fits too"}
}

func comment(notes []string) string {
	if len(notes) == 0 {
		return ""
	}
	return " // " + strings.Join(notes, "; ")
}
