package aggregate_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"cep/lang/value"
	"cep/stdlib/aggregate"
)

// A bag is an accumulator that any value may leave, beside a list of what it holds.
type bag struct {
	aggregate.Accumulator
	values, items []value.Value
	numbers       []uint32
}

func (b *bag) add(v, item value.Value) {
	if ranking, ok := b.Accumulator.(aggregate.Ranking); ok {
		ranking.Rank(v, item)
	} else {
		b.Add(v)
	}
	var number uint32
	if numbered, ok := b.Accumulator.(aggregate.Numbered); ok {
		number = numbered.Newest()
	}
	b.values, b.items, b.numbers = append(b.values, v), append(b.items, item), append(b.numbers, number)
}

func (b *bag) remove(i int) {
	if numbered, ok := b.Accumulator.(aggregate.Numbered); ok {
		numbered.RemoveNumber(b.numbers[i])
	} else {
		b.Remove(b.values[i])
	}
	b.values, b.items, b.numbers = slices.Delete(b.values, i, i+1), slices.Delete(b.items, i, i+1), slices.Delete(b.numbers, i, i+1)
}

// best returns the items of the first seven values, once a stable sort has put those in an order.
func (b *bag) best(direction int) value.Value {
	positions := make([]int, len(b.values))
	for i := range positions {
		positions[i] = i
	}
	slices.SortStableFunc(positions, func(i, j int) int { return direction * value.Compare(b.values[i], b.values[j]) })
	var items []value.Value
	for _, i := range positions[:min(7, len(positions))] {
		items = append(items, b.items[i])
	}
	return value.OfList(items)
}

func (b *bag) expected(name string, kind value.Kind) value.Value {
	if direction := map[string]int{"top": -1, "bottom": +1}[name]; direction != 0 {
		return b.best(direction)
	}
	want, _ := exactly(name, kind, b.values, "7")
	return want
}

func TestAnyValueMayLeave(t *testing.T) {
	for _, name := range aggregate.Names() {
		for source, next := range sources {
			r := rand.New(rand.NewPCG(3, 5))
			kind := next(r).Kind()
			b := &bag{Accumulator: aggregate.NewUnordered(name, value.Of(kind), 7)}
			for i := 0; b.Accumulator != nil && i < 300; i++ {
				if len(b.values) > r.IntN(60) {
					b.remove(r.IntN(len(b.values)))
				} else {
					b.add(next(r), value.OfInt(int64(i)))
				}
				if r.IntN(3) > 0 {
					continue
				}
				if got, _ := b.Result(); value.Compare(got, b.expected(name, kind)) != 0 {
					t.Fatalf("%s of %s is wrong after %d changes", name, source, i+1)
				}
			}
		}
	}
}
