package codec

import (
	"fmt"
	"slices"
	"strings"

	"cep/lang/value"
)

const (
	// manyRows is how many rows must lack an optional field before that looks like a mistake.
	manyRows = 100
	// maxNames bounds the names of members and keys that are remembered, to find the one that was meant.
	maxNames = 4096
)

// A Tally counts the ways in which good rows had no value for a field. The zero value is ready to be added to.
type Tally struct {
	schema *Schema
	rows   []int64 // for each type
	fields []fieldTally
	names  []name // that rows had; each decoder tells of each once
}

type fieldTally struct {
	valued   bool  // some row had a value; kept only for fields that may lack one
	excused  int64 // values that did not fit, under @lenient
	inArrays int64 // rows that had an array where its path names a member
	through  string
}

// A name is that of a member of the object at a path, or a key of logfmt.
type name struct {
	object *path
	text   string
}

func (t *Tally) init(s *Schema) {
	t.schema, t.rows, t.fields = s, make([]int64, len(s.types)), make([]fieldTally, len(s.fields))
}

func (t *Tally) resetCounts() {
	clear(t.rows)
	for i := range t.fields {
		t.fields[i] = fieldTally{valued: t.fields[i].valued}
	}
}

// Take moves all that another tally of the same schema has counted to t.
func (t *Tally) Take(other *Tally) {
	if other.schema == nil {
		return
	}
	if t.schema == nil {
		t.init(other.schema)
	}
	for i, rows := range other.rows {
		t.rows[i] += rows
	}
	for i, from := range other.fields {
		to := &t.fields[i]
		to.valued, to.excused, to.inArrays = to.valued || from.valued, to.excused+from.excused, to.inArrays+from.inArrays
		if to.through == "" {
			to.through = from.through
		}
	}
	for _, n := range other.names {
		if len(t.names) < maxNames && !slices.Contains(t.names, n) {
			t.names = append(t.names, n)
		}
	}
	other.resetCounts()
	other.names = other.names[:0]
}

// Tally returns what the decoder has counted, for another to take.
func (d *Decoder) Tally() *Tally { return &d.tally }

// count adds an event to the tally. It looks only at the fields that have had no value yet.
func (d *Decoder) count(t *rowType, values []value.Value) {
	d.tally.rows[t.number]++
	unvalued := &d.unvalued[t.number]
	for i := len(*unvalued) - 1; i >= 0; i-- {
		if f := (*unvalued)[i]; f.isValued(values[f.index]) {
			d.tally.fields[f.number].valued = true
			*unvalued = slices.Delete(*unvalued, i, i+1)
		}
	}
}

// mayLackValue reports whether a slip in the field's name would leave its rows good.
func (f *field) mayLackValue() bool { return f.typ.Optional || f.gathersAll }

func (f *field) isValued(v value.Value) bool {
	switch {
	case !f.gathersAll || v.IsMissing():
		return !v.IsMissing()
	case v.Kind() == value.JSON:
		return v.Str() != "[]"
	}
	return slices.ContainsFunc(v.Elems(), func(element value.Value) bool { return !element.IsMissing() })
}

func (d *Decoder) noteName(object *path, text string) {
	if len(d.names) < maxNames && len(text) <= maxLeadSize && !d.names[name{object, text}] {
		n := name{object, strings.Clone(text)}
		d.names[n] = true
		d.tally.names = append(d.tally.names, n)
	}
}

// A Gap is a field that had no value in some rows that were good.
type Gap struct {
	Field string // as TYPE.FIELD
	Rows  int64
	Hint  string // may be empty
}

// Excused returns the fields of which @lenient took values as missing.
func (t *Tally) Excused() (gaps []Gap) {
	for i, tally := range t.fields {
		if tally.excused > 0 {
			gaps = append(gaps, Gap{Field: t.schema.fields[i].fullName(), Rows: tally.excused})
		}
	}
	return gaps
}

// Unread returns the optional fields whose path met an array, and those that had no value in any of many rows.
func (t *Tally) Unread() (gaps []Gap) {
	for i, tally := range t.fields {
		f := t.schema.fields[i]
		switch rows := t.rows[f.owner.number]; {
		case tally.inArrays > 0:
			gaps = append(gaps, Gap{f.fullName(), tally.inArrays, arrayCure(tally.through)})
		case f.mayLackValue() && !tally.valued && rows >= manyRows:
			gaps = append(gaps, Gap{f.fullName(), rows, t.nearestName(f)})
		}
	}
	return gaps
}

func (f *field) fullName() string { return f.owner.Name + "." + f.name }

func arrayCure(through string) string {
	return fmt.Sprintf("its path meets an array, and @from(%s) would give a list", quoted(through))
}
