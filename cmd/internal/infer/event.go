package infer

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"cep/lang/value"
)

// An event is a declaration in the making.
type event struct {
	name, tag, pattern string
	asRow              bool // it is for a query
	rows               int
	fields             []*field
	names              nameSet
	notes              []string // comments that stand above it
}

type field struct {
	*shape
	path     []string
	name     string
	kind     value.Kind
	spelling string // of its type, without the question mark
	role     string // @key or @time
	computed string
	isJoined bool // a computed field reads it
	mayLack  bool // later rows may, though none has so far
	notes    []string
}

// declare gives the event all that rows of one shape hold, but for their tag.
func (e *event) declare(rows *shape, tag string) {
	e.rows, e.names = rows.values, nameSet{}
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
	if rows.isTruncated {
		e.notef("The rows have more fields than are declared here.")
	}
	e.dropClashing(rows)
	e.nameFields()
	e.chooseTime()
	if !e.asRow {
		e.chooseKey()
	}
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
	f := &field{shape: s, path: path, kind: s.kind()}
	isFlattened := f.kind == value.Record && len(s.members) > 0 && !s.hasDataForNames()
	if isFlattened {
		for _, m := range s.members {
			e.addFields(m, path)
		}
		if !e.asRow || outer != nil {
			return
		}
	}
	f.spelling = spelling(s)
	switch {
	case s.name == "" || strings.HasPrefix(from, "$"):
		e.notef("%s is left out: @from cannot name it.", literal(from))
		return
	case f.kind == value.Time:
		f.spelling = "time"
	case isFlattened:
		f.spelling = "json"
	case s.values+s.blanks == 0:
		f.notes = append(f.notes, "never has a value here")
	default:
		f.notes = s.numberNotes()
	}
	e.fields = append(e.fields, f)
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

func (e *event) write(b *strings.Builder) {
	b.WriteString("\n")
	for _, note := range e.notes {
		b.WriteString(strings.TrimSpace("// "+note) + "\n")
	}
	b.WriteString("event " + e.name)
	if e.tag != "" && e.tag != e.name {
		fmt.Fprintf(b, " @tag(%s)", literal(e.tag))
	}
	if e.pattern != "" {
		fmt.Fprintf(b, " @pattern(`%s`)", e.pattern)
	}
	b.WriteString(" {\n")
	for _, f := range e.fields {
		fmt.Fprintf(b, "  %s\n", f.declaration(e.rows))
	}
	b.WriteString("}\n")
}

// shownFields is how many of an event's fields its first rule emits.
const shownFields = 3

// writeRule writes a rule that gives a result for each such event.
func (e *event) writeRule(b *strings.Builder, result string) {
	var entries []string
	for _, f := range e.fields {
		if f.role == "" && len(entries) < shownFields {
			entries = append(entries, f.name+": e."+f.name)
		}
	}
	fmt.Fprintf(b, "\n// A rule to start from. Narrow it with %s(CONDITION).\n", e.name)
	fmt.Fprintf(b, "rule seen {\n  on e: %s\n  emit %s { %s }\n}\n", e.name, result, strings.Join(entries, ", "))
}

// loosen makes the event fit rows that have not been seen: any field may be absent, but for what gives the time.
// If nothing does, rows are left their time of arrival.
func (e *event) loosen() {
	e.fields = slices.DeleteFunc(e.fields, func(f *field) bool { return f.computed == SameTime })
	for _, f := range e.fields {
		f.mayLack = !f.isJoined
	}
}

func (f *field) declaration(rows int) string {
	if f.computed != "" {
		return fmt.Sprintf("%s: %s %s = %s%s", f.name, f.spelling, f.role, f.computed, comment(f.notes))
	}
	words := []string{f.name + ":", f.spelling}
	if (f.mayLack || f.isOptional(f.kind, rows)) && f.role != "@time" {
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
	if f.kind == value.Time && f.formats[0].zone != "" {
		words = append(words, "@zone("+literal(f.formats[0].zone)+")")
		notes = append(notes, "the zone is a guess, from the abbreviation")
	}
	for _, text := range f.missing {
		if f.kind != value.String && f.kind != value.JSON && f.role != "@time" && text != "" {
			words = append(words, "@missing("+literal(text)+")")
		}
	}
	return strings.Join(words, " ") + comment(notes)
}

func otherFormats(formats []*format) []string {
	i := slices.IndexFunc(formats, func(f *format) bool { return f.name != formats[0].name })
	if i < 0 {
		return nil
	}
	return []string{"the order of day and month is a guess: " + literal(formats[i].name) + " fits too"}
}

func comment(notes []string) string {
	if len(notes) == 0 {
		return ""
	}
	return " // " + strings.Join(notes, "; ")
}
