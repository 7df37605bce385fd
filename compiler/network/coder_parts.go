package network

import (
	"cep/internal/wire"
	"cep/lang/value"
)

func number[N ~int | ~int64 | ~uint8](c *coder, n *N) {
	if c.in == nil {
		c.out.Int(int64(*n))
		return
	}
	read := c.in.Int()
	*n = N(read)
	if int64(*n) != read {
		c.in.Fail()
	}
}

func (c *coder) flag(b *bool) {
	if c.in == nil {
		c.out.Bool(*b)
	} else {
		*b = c.in.Bool()
	}
}

func (c *coder) text(s *string) {
	if c.in == nil {
		c.out.Text(*s)
	} else {
		*s = c.in.Text()
	}
}

func (c *coder) value(v *value.Value) {
	if c.in == nil {
		c.out.Value(*v)
	} else {
		*v = c.in.Value()
	}
}

func (c *coder) indexes(s *[]int) { slice(c, s, number[int]) }

func slice[T any](c *coder, s *[]T, each func(*coder, *T)) {
	if c.in == nil {
		c.out.Len(len(*s))
		for i := range *s {
			each(c, &(*s)[i])
		}
		return
	}
	n := c.in.Len()
	if n > 0 {
		*s = make([]T, 0, min(n, 16)) // n is not trusted yet
	}
	for i := 0; i < n && c.in.Err() == nil; i++ {
		*s = append(*s, *new(T))
		each(c, &(*s)[i])
	}
}

// pointers is a slice of pointers that are never nil.
func pointers[T any](c *coder, s *[]*T, each func(*coder, *T)) {
	slice(c, s, func(c *coder, p **T) {
		if c.in != nil {
			*p = new(T)
		}
		each(c, *p)
	})
}

func optional[T any](c *coder, p **T, each func(*coder, *T)) {
	present := *p != nil
	c.flag(&present)
	if !present {
		return
	}
	if c.in != nil {
		*p = new(T)
	}
	each(c, *p)
}

func (c *coder) typ(t **value.Type) {
	if c.in == nil {
		c.out.Len(c.typeNumber(*t))
	} else if i := c.in.Index(len(c.types)); c.in.Err() == nil {
		*t = c.types[i]
	}
}

// typeNumber returns the place of a type in the table, to which it adds it if need be. An entry is the kind,
// whether it is optional, and then the element of a list or a map, or the name and the fields of a record.
func (c *coder) typeNumber(t *value.Type) int {
	if n, ok := c.seenTypes[t]; ok {
		return n
	}
	c.onlySince(2, t.Kind == value.JSON)
	var entry wire.Writer
	entry.Len(int(t.Kind))
	entry.Bool(t.Optional)
	if t.Elem != nil {
		entry.Len(c.typeNumber(t.Elem))
	}
	if t.Kind == value.Record {
		entry.Text(t.Name)
		entry.Len(len(t.Fields))
		for _, f := range t.Fields {
			entry.Text(f.Name)
			entry.Len(c.typeNumber(f.Type))
			entry.Bool(f.Hidden)
		}
	}
	n, ok := c.typeNumbers[string(entry.Buf)]
	if !ok {
		n = len(c.typeNumbers)
		c.typeNumbers[string(entry.Buf)] = n
		c.table.Buf = append(c.table.Buf, entry.Buf...)
	}
	c.seenTypes[t] = n
	return n
}

func (c *coder) readTypes() {
	var sizes TypeSizes
	for n := c.in.Len(); n > 0 && c.in.Err() == nil; n-- {
		t := &value.Type{Kind: value.Kind(c.in.Index(int(value.JSON) + 1)), Optional: c.in.Bool()}
		c.onlySince(2, t.Kind == value.JSON)
		if t.Kind == value.List || t.Kind == value.Map {
			c.typ(&t.Elem)
		}
		if t.Kind == value.Record {
			t.Name = c.in.Text()
			slice(c, &t.Fields, func(c *coder, f *value.Field) {
				c.keyPart(f)
				c.flag(&f.Hidden)
			})
		}
		if c.in.Err() != nil {
			return
		}
		if size := sizes.Of(t); size.Depth > MaxTypeDepth || size.Parts > MaxTypeParts {
			c.in.Fail()
		}
		c.types = append(c.types, t)
	}
}
