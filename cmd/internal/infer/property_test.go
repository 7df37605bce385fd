package infer

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Few names and values, so that one place meets several sorts of them.
var (
	someNames = []string{"a", "a", "b", "b", "at", "time", "date", "type", "id", "A", "a.b", "a b", "", "$key", "if", "a[0]", "é"}
	someTexts = []string{
		"y", "z", "", " ", "NA", "null", "-", "1", "007", "1.5", "1,5", "true", "1m", "09:00", "25:61", "2026-03-01", "2026-03-01T09:00:00Z",
		"01/02/2026", "13/02/2026 10:00", "1772355600", "9999-01-01", "[1]", "18446744073709551615", "1e999",
	}
	someScalars = []string{"null", "true", "0", "-1", "1.5", "1e3", "1772355600", "1772355600000", "18446744073709551615", "1e999", "1e-400"}
)

type sampler struct{ *rand.Rand }

func (s sampler) pick(from []string) string { return from[s.IntN(len(from))] }

func (s sampler) several(most int, item func() string) (items []string) {
	for range s.IntN(most + 1) {
		items = append(items, item())
	}
	return items
}

func (s sampler) value(depth int) string {
	switch n := s.IntN(10); {
	case n < 2 && depth > 0:
		return "[" + strings.Join(s.several(3, func() string { return s.value(depth - 1) }), ",") + "]"
	case n < 4 && depth > 0:
		return s.object(depth - 1)
	case n < 7:
		return strconv.Quote(s.pick(someTexts))
	}
	return s.pick(someScalars)
}

func (s sampler) object(depth int) string {
	names := s.several(4, func() string { return s.pick(someNames) })
	var members []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		members = append(members, strconv.Quote(name)+":"+s.value(depth))
	}
	return "{" + strings.Join(members, ",") + "}"
}

// jsonLines has two rows or more, since a file of one object may be taken for a wrapper of rows.
func (s sampler) jsonLines() string {
	return s.object(3) + "\n" + s.object(3) + "\n" + strings.Join(s.several(2, func() string { return s.object(3) }), "\n")
}

func (s sampler) csv() string {
	columns := 2 + s.IntN(3)
	line := func(from []string) string {
		cells := make([]string, columns)
		for i := range cells {
			cells[i] = s.pick(from)
		}
		return strings.Join(cells, ";") + "\n"
	}
	return line(someNames) + line(someTexts) + strings.Join(s.several(3, func() string { return line(someTexts) }), "")
}

func TestTheOutputReadsItsInput(t *testing.T) {
	const seeds = 3000
	declared := 0
	for seed := range uint64(seeds) {
		s := sampler{rand.New(rand.NewPCG(seed, 0))}
		for _, text := range []string{s.jsonLines(), s.csv()} {
			if readsItsInput(t, text) {
				declared++
			}
		}
	}
	if declared < seeds*3/2 {
		t.Errorf("only %d of %d files got declarations", declared, 2*seeds)
	}
}
