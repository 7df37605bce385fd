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

func (s sampler) jsonLines() string {
	return s.object(3) + "\n" + strings.Join(s.several(3, func() string { return s.object(3) }), "\n")
}

// pages returns objects that each wrap rows, beside members whose names the rows may have too.
func (s sampler) pages() string {
	with := func(object, member string) string { return strings.Replace("{"+member+","+object[1:], ",}", "}", 1) }
	row := func() string { return with(s.object(1), `"ts":"2026-03-01T09:00:00Z"`) }
	around := strings.ReplaceAll(s.object(0), "2026", "some")
	page := func() string {
		rows := `"rows":[` + strings.Join(append(s.several(2, row), row()), ",") + "]"
		return strings.Replace(around[:len(around)-1]+","+rows+"}", "{,", "{", 1)
	}
	return strings.Join(append(s.several(2, page), page()), s.pick([]string{"", "\n"}))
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
	const seeds = 1000
	declared := 0
	for seed := range uint64(seeds) {
		s := sampler{rand.New(rand.NewPCG(seed, 0))}
		for _, text := range []string{s.jsonLines(), s.csv(), s.pages()} {
			if readsItsInput(t, text) {
				declared++
			}
		}
	}
	if declared < seeds*5/2 {
		t.Errorf("only %d of %d files got declarations", declared, 3*seeds)
	}
}
