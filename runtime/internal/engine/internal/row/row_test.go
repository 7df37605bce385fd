package row

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/quagmt/udecimal"

	"cep/internal/wire"
	"cep/lang/value"
)

func decimal(s string) value.Value { return value.OfDecimal(udecimal.MustParse(s)) }

var samples = map[*value.Type][]value.Value{
	value.Of(value.Bool):     {value.OfBool(false), value.OfBool(true)},
	value.Of(value.Int):      {value.OfInt(0), value.OfInt(math.MinInt64), value.OfInt(boxMark << 32), value.OfInt(boxMark<<32 + 5)},
	value.Of(value.Float):    {value.OfFloat(-0.5), value.OfFloat(math.MaxFloat64)},
	value.Of(value.Time):     {value.OfTime(-1), value.OfTime(boxMark<<32 + 1)},
	value.Of(value.Duration): {value.OfDuration(7)},
	value.Of(value.Decimal):  {decimal("0"), decimal("-12.50"), decimal("0.0000000000000000001"), decimal("-9223372036854775808"), decimal("1000000000000000000000.5")},
	value.Of(value.JSON):     {value.OfJSON("1"), value.OfJSON(`{"b": [1, 2, 3], "a": null}`)},
	value.Of(value.String): {
		value.OfString(""), value.OfString("fifteen letters"), value.OfString("sixteen letters!"), value.OfString(strings.Repeat("\xff", 70_000)),
	},
	value.ListOf(value.Of(value.String)): {value.OfList(nil), value.OfList([]value.Value{value.OfString("a"), {}}), longList("b"), longList("c")},
}

func longList(text string) value.Value {
	return value.OfList(slices.Repeat([]value.Value{value.OfString(text)}, largeBox))
}

func TestALargeListIsDecodedOnce(t *testing.T) {
	var l Layout
	h, c := new(Pool).NewHeap(), l.Add("x", value.ListOf(value.Of(value.String)))
	rows := make([]Row, 100)
	for i := range rows {
		rows[i] = New(l.Size())
		h.Put(rows[i], &c, longList("a"))
	}
	unread := h.Used()
	h.Write(new(wire.Writer), rows[0], &l)
	if h.Used() != unread {
		t.Errorf("writing a row took %d bytes", h.Used()-unread)
	}
	allocations := testing.AllocsPerRun(1, func() {
		for _, r := range rows {
			h.Get(r, &c)
		}
	})
	if counted := h.Used() - unread; allocations > 0 || counted != int64(len(rows)*longList("a").Size()) {
		t.Errorf("reading them again made %v allocations, and %d bytes are counted for them", allocations, counted)
	}
}

func TestACellGivesBackWhatWasPut(t *testing.T) {
	for typ, values := range samples {
		var l Layout
		h, c := new(Pool).NewHeap(), l.Add("x", typ)
		first, second := New(l.Size()), New(l.Size())
		for _, v := range append(values, value.Value{}) {
			h.Put(first, &c, v)
			h.Copy(second, first, &l)
			h.Release(first, &l)
			h.Replace(second, &c, h.Get(second, &c))
			got, lasts := h.GetLasting(second, &c)
			if !lasts {
				got = got.Clone()
			}
			h.Replace(second, &c, values[0])
			h.Release(second, &l)
			if got.Kind() != v.Kind() || value.Compare(got, v) != 0 || h.Used() != 0 {
				t.Errorf("a %v: put %.40s, got %.40s, and %d bytes are left", typ, value.AppendJSON(nil, v, typ), value.AppendJSON(nil, got, typ), h.Used())
			}
		}
	}
}

func TestColumnsAreFoundByNameAndType(t *testing.T) {
	number, text := value.Of(value.Int), value.Of(value.String)
	var old Layout
	h := new(Pool).NewHeap()
	a, b, c := old.Add("a", number), old.Add("b", text), old.Add("c", number)
	r := New(old.Size())
	h.Put(r, &a, value.OfInt(1))
	h.Put(r, &b, value.OfString("two"))
	h.Put(r, &c, value.OfInt(3))
	var stored wire.Writer
	old.Describe(&stored)
	h.Write(&stored, r, &old)

	for want, fields := range map[string][]value.Field{
		`{"c":3,"a":1}`:        {{Name: "c", Type: number}, {Name: "a", Type: number.WithOptional(true)}},
		`{"d":null,"b":"two"}`: {{Name: "d", Type: number.WithOptional(true)}, {Name: "b", Type: text}},
		"a new field":          {{Name: "a", Type: number}, {Name: "d", Type: number}},
		"another type":         {{Name: "a", Type: text}},
	} {
		var l Layout
		record := &value.Type{Kind: value.Record, Fields: fields}
		projection, in := l.Project(record, []int{0, 1}[:len(fields)]), wire.NewReader(stored.Buf)
		mapping, ok := l.Match(in)
		if ok != strings.HasPrefix(want, "{") {
			t.Errorf("%s: the layouts match: %v", want, ok)
		}
		if !ok {
			continue
		}
		r := New(l.Size())
		h.Read(in, r, mapping)
		if got := value.AppendJSON(nil, h.Event(r, projection, make([]value.Value, 2)), record); string(got) != want || in.More() {
			t.Errorf("read %s, want %s", got, want)
		}
	}
}
