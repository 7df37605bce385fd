package aggregate

import (
	"cep/internal/hashed"
	"cep/lang/value"
)

// fewValues is the most values that are compared with each other instead of hashed.
const fewValues = 16

// A distinct is count_distinct. It keeps a short list at first, and counts each value once that overflows.
type distinct struct {
	few  []value.Value
	many *census
}

// A census is some different values, each with how often it is in.
type census struct {
	index   hashed.Index // of entries
	entries []counted
	vacant  []uint32 // among entries
	bytes   []byte
}

type counted struct {
	value value.Value
	count int
}

func (d *distinct) Add(v value.Value) {
	if d.many == nil {
		if len(d.few) < fewValues && v.Kind() != value.JSON { // which costs as much to compare once as to hash
			d.few = append(d.few, v)
			return
		}
		d.many = new(census)
		for _, earlier := range d.few {
			d.many.add(earlier)
		}
		clear(d.few)
	}
	d.many.add(v)
}

func (d *distinct) Remove(v value.Value) {
	if d.many == nil {
		d.few = d.few[:copy(d.few, d.few[1:])]
		return
	}
	d.many.remove(v)
	if d.many.index.Len() == 0 {
		d.Reset() // a census never shrinks by itself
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

// find looks a value up by its key: itself if it is a plain number or a string, and else its canonical bytes.
// The key is good until the next call.
func (c *census) find(v value.Value) (key value.Value, hash, number uint32, found bool) {
	switch v.Kind() {
	case value.Int, value.Float, value.Time, value.Duration:
		key, hash = v, hashed.Int(v.Int())
	case value.String:
		key, hash = v, hashed.Text(v.Str())
	default:
		c.bytes = value.Append(c.bytes[:0], v)
		key = value.Borrow(c.bytes)
		hash = hashed.Text(key.Str())
	}
	number, found = c.index.Find(hash, func(n uint32) bool { return value.Equal(c.entries[n].value, key) })
	return key, hash, number, found
}

func (c *census) add(v value.Value) {
	key, hash, number, found := c.find(v)
	if found {
		c.entries[number].count++
		return
	}
	entry := counted{key.Clone(), 1} // an equal value may stay after this one has left
	if last := len(c.vacant) - 1; last >= 0 {
		number, c.vacant = c.vacant[last], c.vacant[:last]
		c.entries[number] = entry
	} else {
		number, c.entries = uint32(len(c.entries)), push(c.entries, entry)
	}
	c.index.Add(hash, number)
}

func (c *census) remove(v value.Value) {
	_, hash, number, _ := c.find(v)
	c.entries[number].count--
	if c.entries[number].count == 0 {
		c.index.Remove(hash, number)
		c.entries[number], c.vacant = counted{}, append(c.vacant, number)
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
