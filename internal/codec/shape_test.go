package codec_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"cep/internal/codec"
)

// shapedPrograms read the members of shapedMembers in every way that a field can.
var shapedPrograms = []string{
	`event A { at: time @time  s: string  n: int  ok: bool }`,
	`event A { at: time @time @zone("Europe/Paris")  s: string?  n: int? @lenient  ok: bool?  f: float?  d: decimal?  span: duration?
		x: int? @from("o.x")  y: string? @from("o.p.y")  long: int? @from("a_name_beyond_two_words")  never: int?
		ms: time? @format("unix_ms")  twice: int? = n * 2 }`,
	`event A { at: time @time  s: string  n: int  x: int? @from("o.x") }
	 event B { n: float?  type: string  at: time @time  l: [int]?  s: string? @missing("a") }
	 channel c: A | B from "c"`,
	`event A { at: time @time  n: int?  text: string? @from("n")  o: json?  x: int? @from("o.x")  all: [int]? @from("l[*]")
		first: int? @from("l[0]")  row: string @from("$row")  key: string? @from("$key")  s: string? }`,
	`event A { at: time @time  r: json @from("$row")  n: int?  y: string? @from("o.p.y") }
	 rule r { on a: A(a.r.n == 1 or a.r.o.p.y == "a" or a.r.s == "b") emit Seen { n: a.n } }`,
	`event A { at: time @time  n: int }  event B { at: time @time  s: string  type: string }
	 event D { at: time @time }  event E { at: time @time }  event F { at: time @time }
	 event G { at: time @time }  event H { at: time @time }  event I { at: time @time }  event J { at: time @time }
	 channel c: A | B | D | E | F | G | H | I | J from "c"`,
	`event A { s: string?  at: time? @format("%b %d %H:%M:%S")  ms: time @time @format("unix_ms") }`,
	`event A @pattern("^a(?<rest>.*)", "s") { at: time @time  rest: string?  n: int? }
	 event B { at: time @time  s: string? }
	 channel c: A | B from "c"`,
}

// shapedMembers has, for each name, usual values and then odd ones.
var shapedMembers = []struct{ name, usual, odd string }{
	{"type", `"A" "A" "B"`, `"C" "" "\u0041" 1 null {}`},
	{"at", ``, `"2026-03-01" "2026-03-01T09:00:60Z" "2026-03-01T09:00:01.Z" "2026-03-01T09:00:01Zx" "2026-03-01T09:00:01.1234567891Z" 5 "" null`},
	{"s", `"a" "b" "abcdefgh" "a_longer_text_than_two_words"`, `"" "é" "a\"b" "\ud800" "null" 5 null ["a"]`},
	{"n", `1 70 12345678 123456789012345 1234567890123456`, `0 -5 01 1.0 1.5 1e3 12345678901234567 99999999999999999999 "1" null true`},
	{"ok", `true false`, `null "true" 1 tru truee`},
	{"f", `1.5 2 -0.25`, `1e999 1. "1" null`},
	{"d", `1.50 "2.5"`, `"" "x" null`},
	{"span", `"5s"`, `5 "" null`},
	{"ms", `1772355600000`, `"1772355600000" 1.5 -1 99999999999999999 null`},
	{"o", `{"x":1} {"x":22,"p":{"y":"a"}} {"p":{"y":"b","z":[]},"x":3}`, `{} null nullx {"p":null} {"p":{}} {"x":1,"x":2} {"X":1} {"x":1,} [{"x":1}] 5 {"p.y":"c"}`},
	{"l", `[1,2] []`, `[1,"a"] [1,] 5 null`},
	{"a_name_beyond_two_words", `1`, `null`},
	{"other", `"x" 5 {"a":[1,{"b":null}]} null -1.5`, `"\x" {"a"} [1 nul`},
}

var oddNames = []string{"o.x", "o.p", "S", "At", "$clock", "$key", `\u0073`, "a_name_beyond_two_wordz", "l[0]", ""}

// A writer makes rows of a few shapes, and now and then one that is odd in some way.
type writer struct {
	*rand.Rand
	shapes [][]int // of places in shapedMembers
	layout string
	now    time.Time
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func newWriter(seed uint64) *writer {
	w := &writer{Rand: rand.New(rand.NewPCG(seed, 0)), now: time.Date(2026, 3, 29, 1, 58, 0, 0, time.UTC)}
	w.layout = pick(w.Rand, time.RFC3339, time.RFC3339Nano, "2006-01-02T15:04:05.000Z", "2006-01-02 15:04:05.999999",
		"2006-01-02T15:04:05.999+01:00", "2006-01-02T15:04:05-0700", "Jan 02 15:04:05")
	for range 1 + w.IntN(4) {
		shape := slices.DeleteFunc(w.Perm(len(shapedMembers)), func(i int) bool { return i > 4 && w.IntN(3) == 0 })
		if w.IntN(3) == 0 {
			slices.Sort(shape) // which puts the tag first
		}
		w.shapes = append(w.shapes, shape)
	}
	return w
}

func (w *writer) row() string {
	rarely := func() bool { return w.IntN(80) == 0 }
	w.now = w.now.Add(time.Duration(w.Int64N(5e9)).Truncate(pick(w.Rand, 1, time.Millisecond, time.Second)))
	shape := w.IntN(len(w.shapes))
	colon, comma := ":", ","
	if shape%2 == 1 {
		colon, comma = ": ", ", "
	}
	var members []string
	for _, i := range w.shapes[shape] {
		if rarely() {
			i = w.IntN(len(shapedMembers))
		}
		m := shapedMembers[i]
		name, text := m.name, pick(w.Rand, strings.Split(m.usual, " ")...)
		if rarely() {
			text = pick(w.Rand, strings.Split(m.odd, " ")...)
		} else if name == "at" {
			text = `"` + w.now.Format(w.layout) + `"`
		}
		if rarely() {
			name = pick(w.Rand, oddNames...)
		}
		members = append(members, `"`+name+`"`+colon+text)
	}
	row := "{" + strings.Join(members, comma) + "}"
	if w.IntN(12) == 0 {
		at := w.IntN(len(row))
		row = row[:at] + pick(w.Rand, "", " ", "\n", "\r", "\n\n", `"`, "}", "{", ",", "0", "\x00", "\xff", `\`) + row[at+w.IntN(2):]
	}
	return row
}

// agree decodes a text as a stream, and its lines as messages, with shapes and without. It returns how many rows had one.
func agree(t *testing.T, f fixture, text string) (shaped int) {
	t.Helper()
	read := func(d *codec.Decoder) (rows []string) {
		note := func(row *codec.Row) {
			if d.WasShaped() {
				shaped++
			}
			rows = append(rows, fmt.Sprintf("%q at %d:%d is %s, time %d, %d excused", row.Raw, row.Line, row.Offset, f.show(row), row.Time, row.Excused))
		}
		if splitter, err := codec.NewSplitter(strings.NewReader(text), f.schema, codec.Source{Name: "in.jsonl", Year: 2026}); err == nil {
			defer splitter.Close()
			for c := new(codec.Chunk); splitter.Next(c) == nil; d.Misdated(c) {
				for row := range d.Decode(c) {
					note(row)
				}
			}
		}
		for line := range strings.SplitSeq(text, "\n") {
			row := d.DecodeMessage(codec.Message{Payload: []byte(line), Key: "k", HasKey: true, PublishTime: 1772355600e9})
			note(&row)
		}
		return rows
	}
	fast, general := f.schema.NewDecoder(), f.schema.NewDecoder().WithoutShapes()
	got, want := append(read(fast), "no more"), append(read(general), "no more")
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("with shapes: %s\nwithout:     %s", got[i], want[i])
		}
	}
	if !reflect.DeepEqual(fast.Tally(), general.Tally()) {
		t.Fatalf("with shapes the tally is %v, and without %v", fast.Tally(), general.Tally())
	}
	return shaped
}

func compileShaped(t testing.TB) (fixtures []fixture) {
	for _, source := range shapedPrograms {
		f := compile(t, source)
		f.schema.KeepParts(f.Program)
		fixtures = append(fixtures, f)
	}
	return fixtures
}

func TestShapesChangeNoRow(t *testing.T) {
	const seeds, rows = 16, 120
	for i, f := range compileShaped(t) {
		shaped := 0
		for seed := range uint64(seeds) {
			w := newWriter(seed + seeds*uint64(i))
			between := pick(w.Rand, "\n", "\n", "\r\n", ",")
			text := w.row()
			for range rows - 1 {
				text += between + w.row()
			}
			if between == "," {
				text = "[" + text + "]"
			}
			shaped += agree(t, f, text)
		}
		if !f.schema.HasPatterns() && shaped < seeds*rows {
			t.Errorf("program %d: only %d rows had a shape", i, shaped)
		}
	}
}

func FuzzShapes(f *testing.F) {
	fixtures := compileShaped(f)
	for i := range fixtures {
		w := newWriter(uint64(i))
		f.Add(uint8(i), w.row()+"\n"+w.row()+"\n"+w.row()+"\n")
	}
	f.Fuzz(func(t *testing.T, program uint8, text string) { agree(t, fixtures[int(program)%len(fixtures)], text) })
}

func TestUsualRowsGoStraightToTheirFields(t *testing.T) {
	f := compile(t, `event A { at: time @time  n: int  name: string @from("user.name")  f: float  ok: bool }
		event B { at: time @time  n: string }
		channel c: A | B from "c"`)
	rows := [][2]string{
		{`{"type":"A","at":"2026-03-01T09:00:01Z","n":1,"user":{"name":"ann"},"f":1.5,"ok":true}`,
			`A{"at":"2026-03-01T09:00:01Z","n":1,"name":"ann","f":1.5,"ok":true}`},
		{`{"type":"B","at":"2026-03-01T10:00:02.25+01:00","n":"é\n"}`, `B{"at":"2026-03-01T09:00:02.25Z","n":"é\n"}`},
		{`{"type": "A", "ok": false, "user": {"id": 7, "name": "bo"}, "n": -3, "f": 2, "tags": [{"a": null}], "at": "2026-03-01"}`,
			`A{"at":"2026-03-01T00:00:00Z","n":-3,"name":"bo","f":2,"ok":false}`},
		{`{"type":"A","at":"2026-03-01T09:00:59.000000001Z","n":123456789012,"user.name":"","f":1e3,"ok":true,"a_name_beyond_two_words":0}`,
			`A{"at":"2026-03-01T09:00:59.000000001Z","n":123456789012,"name":"","f":1000,"ok":true}`},
	}
	var text string
	for _, row := range rows {
		text += row[0] + "\r\n"
	}
	n, steps := 0, 0
	err := f.each(strings.NewReader(strings.Repeat(text, 3)), codec.Source{}, func(d *codec.Decoder, _ *codec.Chunk, row *codec.Row) {
		expect(t, []string{row.Raw, f.show(row)}, rows[n%len(rows)][:]...)
		if !d.WasShaped() || d.UsedCells() || n >= len(rows) && d.Steps() != steps {
			t.Errorf("row %d was not read by the steps that were known", n)
		}
		n, steps = n+1, d.Steps()
	})
	if err != nil || n != 3*len(rows) {
		t.Fatalf("%d rows, and %v", n, err)
	}
}

func TestShapesThatNeverRepeatAreGivenUpForAWhile(t *testing.T) {
	d := compile(t, `event E { n: int }`).schema.NewDecoder()
	isShaped := func(row string) bool {
		if got := d.DecodeMessage(codec.Message{Payload: []byte(row)}); got.Kind != codec.Event || got.Fields[0].Int() != 7 {
			t.Fatalf("%s is %v", row, got)
		}
		if d.Steps() > codec.MaxSteps {
			t.Fatalf("there are %d steps", d.Steps())
		}
		return d.WasShaped()
	}
	for i := range 1000 {
		row := "{"
		for member := range 200 {
			row += fmt.Sprintf(`"m%d_%d":1,`, i, member)
		}
		isShaped(row + `"n":7}`)
	}
	if isShaped(`{"n":7}`) || d.Steps() > 0 {
		t.Error("the decoder still looks for shapes")
	}
	for range codec.RestRows {
		isShaped(`{"n":7}`)
	}
	if !isShaped(`{"n":7}`) {
		t.Error("the decoder has given up for good")
	}
}

func TestMoreFieldsThanStepsCanFill(t *testing.T) {
	for _, count := range []int{62, 63, 64, 65, 70} {
		var declared, members string
		for i := range count {
			declared, members = declared+fmt.Sprintf("f%d: int\n", i), members+fmt.Sprintf(`,"f%d":%d`, i, i+1)
		}
		f := compile(t, "event E { at: time @time\n"+declared+"}")
		row := `{"at":"2026-03-01T00:00:00Z"` + members + "}"
		expect(t, f.read(row+"\n"+row), "E"+row, "E"+row)
	}
}

// A message this long is read where it lies, with no padding after it.
func TestShapesOfLongMessages(t *testing.T) {
	f, long := compileShaped(t)[0], `{"other":"`+strings.Repeat("x", 600<<10)+`",`
	var rows []string
	for _, size := range []int{1, 1, 100, 110, 120, 130, 140} {
		rows = append(rows, long+`"at":"2026-03-01T09:00:00Z","s":"`+strings.Repeat("s", size)+`","n":1,"ok":true}`)
	}
	if shaped := agree(t, f, strings.Join(rows, "\n")); shaped != 2*len(rows) {
		t.Errorf("%d rows had a shape", shaped)
	}
}
