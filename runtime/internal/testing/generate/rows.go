package generate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"cep/internal/phrase"
)

// origins lie just before 1970, and before the clocks change in Rome and, at midnight, in São Paulo.
var origins = []time.Time{
	time.Date(2026, 3, 26, 23, 0, 0, 0, time.UTC),
	time.Date(2026, 10, 22, 22, 0, 0, 0, time.UTC),
	time.Date(2018, 11, 1, 3, 0, 0, 0, time.UTC),
	{},
}

// orders are the values of a row's `o`, from the first to the last.
var orders = []string{"null", "-9223372036854775808", "-1", "0", "9", "256"}

// placeOf returns which of those the row with a number has. Neighbours have them in no order, and at times the same.
func placeOf(n int) int { return n * n * n % 17 % len(orders) }

// rows returns an input, and the instant at which its clock stops.
func (g *generator) rows() (rows []Row, until int64) {
	unit, count := int64(g.unit), pick(g, 12, 25, 25, 40, 40, 70)
	now := -10 * unit
	if origin := pick(g, origins...); !origin.IsZero() {
		now = origin.UnixNano()
	}
	keys := pick(g, []string{"a"}, []string{"a", "a", "a", "b"}, []string{"a", "b"}, []string{"a", "b", "c", "ab"})
	steps := pick(g, []int64{0, 0, 0, 0, 1}, []int64{0, 1}, []int64{0, 0, 1, 1, 2}, []int64{0, 1, 1, 1, 2, 3})
	if g.IntN(150) == 0 {
		count = 300 // enough for one batch to be worth several threads
	}
	hasLiveTable := slices.ContainsFunc(g.tables, func(t *table) bool { return t.key != nil })
	jitters, hasLate := g.chance(15), g.chance(3) || hasLiveTable && g.chance(60) // only tables take late rows
	places := map[string]int{}                                                    // by the row's text
	for n := range count {
		now += pick(g, steps...) * unit
		if g.chance(4) {
			now += int64(g.IntN(2*g.reach)) * unit
		}
		at := now
		if jitters {
			at += pick[int64](g, -1, 0, 0, 0, 1)
		}
		rows = append(rows, g.row(n, at, pick(g, keys...)))
		places[rows[n].JSON] = placeOf(n)
	}
	slices.SortStableFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Channel, b.Channel), cmp.Compare(places[a.JSON], places[b.JSON]))
	})
	last := rows[len(rows)-1].Time
	for n := count; hasLate && n < count+count/4; n++ {
		after := g.IntN(len(rows))
		late := g.row(n, rows[after].Time-int64(1+g.IntN(4))*unit, pick(g, keys...))
		late.Late = true
		rows = slices.Insert(rows, after+1, late)
	}
	end := int64(math.MaxInt64)
	if g.hasEvery {
		end = last + int64(2*g.reach)*unit
	}
	return rows, pick(g, last, last+int64(g.IntN(g.reach))*unit, end, end)
}

func (g *generator) row(n int, at int64, key string) Row {
	typ := pick(g, g.inbound...)
	row := Row{Time: at, Read: map[string]string{}}
	if typ == "C" {
		row.Channel = 1
	}
	// The great floats would swallow the small ones in a running sum.
	x := pick(g, "null", "null", "0.1", "0.1", "0.5", "1.5", "1.5", "2", "-0.3", "0.7", pick(g, "1e17", "0.2", "-1e17", "3"))
	row.JSON = fmt.Sprintf(`{"type":%q,"at":%q,"n":%d,"k":%q,"g":%d,"v":%d,"p":%s,"s":%q,"x":%s,"d":%s,"ok":%t,"id":%s,"till":%q,"tags":%s`,
		typ, phrase.Time(at), n, key, pick(g, 0, 0, 1, 1, -1), g.IntN(4), pick(g, "null", `"a"`, `"a"`, `"b"`), pick(g, "a", "a", "b", "c"), x,
		pick(g, "0.1", "0.10", "2", "2.0", "-1.25"), g.chance(60), pick(g, "null", "1", "2"),
		phrase.Time(at+int64(g.IntN(4))*int64(g.unit)), pick(g, `[]`, `["a"]`, `["b","a"]`))
	row.JSON += `,"o":` + orders[placeOf(n)]
	if g.editing != "" {
		row.JSON += fmt.Sprintf(`,"note":%s,"extra":%d`, pick(g, "null", "1", "2", "5"), g.IntN(4))
	}
	if g.hasLists {
		row.JSON += g.listMembers(row.Read)
	}
	if g.hasText {
		row.JSON += g.textMembers()
	}
	if g.hasJSON {
		row.JSON += g.jsonMembers(row.Read)
		row.Read["raw"] = row.JSON + "}"
	}
	row.JSON += "}"
	return row
}
