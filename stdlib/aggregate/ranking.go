package aggregate

import (
	"cmp"
	"slices"

	"cep/lang/value"
)

// A Ranking is the accumulator of top and bottom. Each value comes with an item, and the result is a list of those.
type Ranking interface {
	Numbered
	// Rank takes in the newest value and its item. Add is given the two as a record, and passes over a missing value.
	// Remove lets go of the oldest value that was taken in, whatever it is given.
	Rank(v, item value.Value)
}

// A ranking splits its values after the best few.
type ranking struct {
	twoHeaps
	most   int
	items  []value.Value // a ring, as that of the positions is
	sorted []entry       // room for Result
}

func newRanking(direction, most int) *ranking {
	return &ranking{twoHeaps: newTwoHeaps(direction, true), most: most}
}

func (r *ranking) Add(pair value.Value) {
	if v := pair.Field(0); !v.IsMissing() {
		r.Rank(v, pair.Field(1))
	}
}

func (r *ranking) Rank(v, item value.Value) {
	if r.next-r.oldest == len(r.items) {
		r.items = grown(r.items, r.oldest, r.next)
	}
	*numbered(r.items, r.next) = item
	if r.front.beats > 0 && lacksItem(v) {
		v = missingLast(v)
	}
	r.twoHeaps.Add(v)
}

// lacksItem reports whether a value is a list with a missing item, at any depth.
func lacksItem(v value.Value) bool {
	return (v.Kind() == value.List || v.Kind() == value.Record) &&
		slices.ContainsFunc(v.Elems(), func(item value.Value) bool { return item.IsMissing() || lacksItem(item) })
}

// missingLast returns a list with a stand-in for each missing item, which would otherwise be the least and so the best
// of a bottom. Values of unlike kinds compare by kind, and that of a json is above all that can be ranked.
func missingLast(list value.Value) value.Value {
	items := slices.Clone(list.Elems())
	for i, item := range items {
		if item.IsMissing() {
			items[i] = value.OfJSON("0")
		} else if lacksItem(item) {
			items[i] = missingLast(item)
		}
	}
	if list.Kind() == value.Record {
		return value.OfRecord(items)
	}
	return value.OfList(items)
}

func (r *ranking) Result() (value.Value, error) {
	r.sorted = append(r.sorted[:0], r.cut(min(r.most, r.len()))...)
	slices.SortFunc(r.sorted, func(a, b entry) int {
		return cmp.Or(r.front.beats*value.Compare(a.value, b.value), a.number-b.number)
	})
	best := make([]value.Value, len(r.sorted))
	for i, e := range r.sorted {
		best[i] = *numbered(r.items, e.number)
	}
	return value.OfList(best), nil
}
