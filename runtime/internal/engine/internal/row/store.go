package row

import (
	"slices"

	"cep/internal/wire"
	"cep/lang/value"
)

// Describe writes what a reader needs in order to find the values of the layout's rows: each column's name and type.
func (l *Layout) Describe(out *wire.Writer) {
	out.Len(len(l.Columns))
	for _, c := range l.Columns {
		out.Text(c.Name)
		out.Text(c.typeName())
	}
}

func (c *Column) typeName() string { return c.Type.WithOptional(false).String() }

// Write writes a row's values, in the order of its columns.
func (h *Heap) Write(out *wire.Writer, r Row, l *Layout) {
	for i := range l.Columns {
		c := &l.Columns[i]
		if ref := c.boxOf(r); ref != 0 && !c.wide { // it has the very bytes
			out.Buf = append(out.Buf, h.contents(ref)...)
		} else {
			out.Value(h.Get(r, c))
		}
	}
}

// A Mapping says where the values of rows that were written by one layout go in another.
type Mapping struct {
	stored []*Column // for each value; nil if it is not wanted
	absent []*Column // those that were not stored
}

// Own returns the mapping for rows that this very layout wrote.
func (l *Layout) Own() Mapping {
	m := Mapping{stored: make([]*Column, len(l.Columns))}
	for i := range l.Columns {
		m.stored[i] = &l.Columns[i]
	}
	return m
}

// Match reads what Describe wrote, and finds each column by its name and type. One that is optional may be absent,
// and is then missing in every row. If another is absent, it reports false.
func (l *Layout) Match(in *wire.Reader) (m Mapping, ok bool) {
	m.absent = l.Own().stored
	for range in.Len() {
		name, typ := in.Text(), in.Text()
		var found *Column
		if i := slices.IndexFunc(m.absent, func(c *Column) bool { return c.Name == name && c.typeName() == typ }); i >= 0 {
			found = m.absent[i]
			m.absent = slices.Delete(m.absent, i, i+1)
		}
		m.stored = append(m.stored, found)
	}
	return m, !slices.ContainsFunc(m.absent, func(c *Column) bool { return !c.Type.Optional })
}

// Read fills every cell of a row that holds nothing, even if the record turns out to be damaged.
func (h *Heap) Read(in *wire.Reader, r Row, m Mapping) {
	for _, c := range m.stored {
		if c == nil {
			in.Value()
		} else {
			h.Put(r, c, in.Typed(c.Type))
		}
	}
	for _, c := range m.absent {
		h.Put(r, c, value.Value{})
	}
}
