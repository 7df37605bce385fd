package aggregate

import "cep/lang/value"

// fewValues is the most values that are compared with each other instead of hashed.
const fewValues = 16

// A distinct is count_distinct. It keeps a short list at first, and a counted map once that overflows.
type distinct struct {
	few    []value.Value
	counts map[string]*int // by canonical bytes; a pointer, because assigning to an entry would copy its key
	key    []byte
}

func (d *distinct) Add(v value.Value) {
	if d.counts == nil {
		if len(d.few) < fewValues && v.Kind() != value.JSON { // which costs as much to compare once as to hash
			d.few = append(d.few, v)
			return
		}
		d.counts = map[string]*int{}
		for _, earlier := range d.few {
			d.count(earlier)
		}
		clear(d.few)
	}
	d.count(v)
}

func (d *distinct) count(v value.Value) {
	d.key = value.Append(d.key[:0], v)
	if n := d.counts[string(d.key)]; n != nil {
		*n++
	} else {
		d.counts[string(d.key)] = new(1)
	}
}

func (d *distinct) Remove(v value.Value) {
	if d.counts == nil {
		d.few = d.few[:copy(d.few, d.few[1:])]
		return
	}
	d.key = value.Append(d.key[:0], v)
	n := d.counts[string(d.key)]
	if *n--; *n == 0 {
		delete(d.counts, string(d.key))
	}
	if len(d.counts) == 0 {
		d.Reset() // a map never shrinks by itself
	}
}

func (d *distinct) Result() (value.Value, error) {
	n := len(d.counts)
	if d.counts == nil {
		for i, v := range d.few {
			if !contains(d.few[:i], v) {
				n++
			}
		}
	}
	return value.OfInt(int64(n)), nil
}

func (d *distinct) Reset() { d.few, d.counts = d.few[:0], nil }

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
