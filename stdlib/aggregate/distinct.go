package aggregate

import (
	"slices"
	"strings"

	"cep/internal/hashed"
	"cep/lang/value"
)

// fewValues is the most values that are compared with each other instead of hashed.
const fewValues = 16

// A distinct is count_distinct. It keeps a short list at first, and counts each value once that overflows.
type distinct struct {
	few  []value.Value
	many *multiset
}

// A multiset is some different values of one type, each with how often it is in. It knows a plain number by its bits,
// so that the collector has nothing to look at, a string by its text, and anything else by its canonical bytes.
type multiset struct {
	index   hashed.Index // of entries
	entries []counted
	texts   []string // of the entries, unless they are plain numbers
	vacant  []uint32 // among entries
	bytes   []byte
}

type counted struct{ bits, count int64 }

func (d *distinct) Add(v value.Value) {
	if d.many == nil {
		if len(d.few) < fewValues && v.Kind() != value.JSON { // which costs as much to compare once as to hash
			d.few = append(d.few, v)
			return
		}
		d.many = new(multiset)
		for _, earlier := range d.few {
			d.many.add(earlier)
		}
		clear(d.few)
	}
	d.many.add(v)
}

func (d *distinct) Remove(v value.Value) {
	if d.many == nil {
		i := slices.IndexFunc(d.few, func(other value.Value) bool { return value.Equal(other, v) })
		d.few = slices.Delete(d.few, i, i+1)
		return
	}
	d.many.remove(v)
	if d.many.index.Len() == 0 {
		d.Reset() // a multiset never shrinks by itself
	}
}

func (d *distinct) Result() (value.Value, error) {
	if d.many != nil {
		return value.OfInt(int64(d.many.index.Len())), nil
	}
	n := int64(0)
	for i, v := range d.few {
		if !contains(d.few[:i], v) {
			n++
		}
	}
	return value.OfInt(n), nil
}

func (d *distinct) Reset() { d.few, d.many = d.few[:0], nil }

func isPlainNumber(v value.Value) bool {
	kind := v.Kind()
	return kind == value.Int || kind == value.Float || kind == value.Time || kind == value.Duration
}

// find returns the number of a value's entry, if it has one, its hash, and its text, which is good until the next call.
func (c *multiset) find(v value.Value) (text string, hash, number uint32, found bool) {
	switch {
	case isPlainNumber(v):
		hash = hashed.Int(v.Int())
		number, found = c.index.Find(hash, func(n uint32) bool { return c.entries[n].bits == v.Int() })
		return "", hash, number, found
	case v.Kind() == value.String:
		text = v.Str()
	default:
		c.bytes = value.Append(c.bytes[:0], v)
		text = value.Borrow(c.bytes).Str()
	}
	hash = hashed.Text(text)
	number, found = c.index.Find(hash, func(n uint32) bool { return c.texts[n] == text })
	return text, hash, number, found
}

func (c *multiset) add(v value.Value) {
	text, hash, number, found := c.find(v)
	if found {
		c.entries[number].count++
		return
	}
	if last := len(c.vacant) - 1; last >= 0 {
		number, c.vacant = c.vacant[last], c.vacant[:last]
	} else {
		number, c.entries = uint32(len(c.entries)), push(c.entries, counted{})
		if !isPlainNumber(v) {
			c.texts = push(c.texts, "")
		}
	}
	c.entries[number] = counted{v.Int(), 1}
	if c.texts != nil {
		c.texts[number] = strings.Clone(text) // an equal value may stay after this one has left
	}
	c.index.Add(hash, number)
}

func (c *multiset) remove(v value.Value) {
	_, hash, number, _ := c.find(v)
	c.entries[number].count--
	if c.entries[number].count > 0 {
		return
	}
	c.index.Remove(hash, number)
	c.vacant = append(c.vacant, number)
	if c.texts != nil {
		c.texts[number] = ""
	}
}

func contains(values []value.Value, v value.Value) bool {
	kind := v.Kind()
	for _, other := range values {
		switch kind {
		case value.String:
			if other.Str() == v.Str() {
				return true
			}
		case value.Int, value.Float, value.Time, value.Duration:
			if other.Int() == v.Int() {
				return true
			}
		default:
			if value.Equal(other, v) {
				return true
			}
		}
	}
	return false
}
