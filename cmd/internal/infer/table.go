package infer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"cep/internal/codec"
	"cep/internal/logline"
	"cep/lang/value"
)

// maxTypes is more event types than one stream has. A member with more values is not a tag.
const maxTypes = 64

// tagNames are the members that may name a row's type, the likeliest first.
var tagNames = []string{"type", "event_type", "eventType", "kind", "event"}

// A table is the survey of rows that name their own fields: JSON, CSV and logfmt.
type table struct {
	isLogfmt bool
	all      *shape
	tagName  string            // empty once it is clear that the rows have no tag
	tags     []string          // as first seen
	byTag    map[string]*shape // of the rows with each tag
	headers  []header
	tokens   *jsontext.Decoder
	line     logline.Line
}

// A header is that of one CSV file.
type header struct {
	sample  *codec.Sample
	file    string
	columns []*shape
}

func newTable(isLogfmt bool) *table {
	return &table{isLogfmt: isLogfmt, all: &shape{}, byTag: map[string]*shape{}, tokens: new(jsontext.Decoder)}
}

func (t *table) add(from *file, row codec.SampleRow) error {
	switch {
	case t.isLogfmt:
		pairs, err := t.line.Logfmt(row.Text)
		if err == nil {
			t.all.addPairs(pairs)
		}
		return err
	case from.Columns != nil:
		if n := len(t.headers); n == 0 || t.headers[n-1].sample != from.Sample {
			t.headers, t.tagName = append(t.headers, header{from.Sample, from.name, t.all.columns(from.Columns)}), ""
		}
		t.all.values++
		for i, cell := range row.Cells {
			t.headers[len(t.headers)-1].columns[i].addCell(cell)
		}
		return nil
	}
	root, err := parse(t.tokens, row.Text)
	if err != nil {
		return err
	}
	t.all.add(&root)
	t.addTagged(&root)
	return nil
}

func (t *table) addTagged(root *node) {
	if t.all.values == 1 {
		if i := slices.IndexFunc(tagNames, func(name string) bool { return root.text(name) != "" }); i >= 0 {
			t.tagName = tagNames[i]
		}
	}
	if t.tagName == "" {
		return
	}
	tag := root.text(t.tagName)
	if t.byTag[tag] == nil {
		if tag == "" || len(t.tags) == maxTypes {
			t.tagName = ""
			return
		}
		t.tags, t.byTag[tag] = append(t.tags, tag), &shape{}
	}
	t.byTag[tag].add(root)
}

// isMixed reports whether the tag tells apart rows of different shapes: one type always has a field that another never has.
func (t *table) isMixed() bool {
	if t.tagName == "" {
		return false
	}
	for _, a := range t.byTag {
		for _, b := range t.byTag {
			if slices.ContainsFunc(a.members, func(m *shape) bool { return m.values == a.values && b.byName[m.name] == nil }) {
				return true
			}
		}
	}
	return false
}

// isAkin reports whether a file whose rows have these names belongs to the table. It must have their time.
// Other members of JSON may come and go, but a column that one file lacks cannot be declared, so there must be few of those.
func (t *table) isAkin(names []string, isCSV bool) bool {
	members := t.all.members
	shared := slices.DeleteFunc(slices.Clone(members), func(m *shape) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(m.name, name) })
	})
	isTime := func(m *shape) bool {
		return m.kind() == value.Time || len(m.formats) > 0 && timeWords.MatchString(snakeCase(m.name))
	}
	switch {
	case slices.ContainsFunc(members, isTime) && !slices.ContainsFunc(shared, isTime):
		return false
	case isCSV || t.headers != nil:
		return 2*len(shared) > max(len(names), len(members))
	}
	return 2*len(shared) >= min(len(names), len(members)) || len(shared) > 1 && slices.Contains(names, t.tagName)
}

func (t *table) declare(name string, asRow bool) ([]*event, string) {
	if len(t.all.members) == 0 {
		return nil, ""
	}
	if asRow || !t.isMixed() {
		e := &event{name: name, asRow: asRow}
		t.leaveOutAbsentColumns(e)
		e.declare(t.all, "")
		return []*event{e}, ""
	}
	events := make([]*event, len(t.tags))
	for i, tag := range t.tags {
		events[i] = &event{name: typeName(tag), tag: tag}
		events[i].declare(t.byTag[tag], t.tagName)
	}
	if t.tagName == "type" {
		return events, ""
	}
	return events, fmt.Sprintf(" tag %s", literal(t.tagName))
}

// leaveOutAbsentColumns drops what one of the CSV files lacks, since that file would be refused.
func (t *table) leaveOutAbsentColumns(e *event) {
	for _, h := range t.headers {
		t.all.members = slices.DeleteFunc(t.all.members, func(m *shape) bool {
			absent := !slices.Contains(h.columns, m)
			if absent {
				e.notef("%s is left out: %s has no such column.", literal(m.name), baseName(h.file))
			}
			return absent
		})
	}
}
