package order

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/testing/storetest"
)

// A script is a source that lends its chunks and spoils them once they are back, as a file's recycled chunks would.
type script struct {
	chunks []Chunk
	lent   []engine.Range
	late   []Late
}

func (s *script) Read() (Chunk, error) {
	if len(s.chunks) == 0 {
		return Chunk{}, io.EOF
	}
	chunk := s.chunks[0]
	s.chunks, s.lent = s.chunks[1:], append(s.lent, chunk.Rows)
	return chunk, nil
}

func (s *script) Release(butLast bool) {
	for ; len(s.lent) > 1 || len(s.lent) == 1 && !butLast; s.lent = s.lent[1:] {
		for i := range s.lent[0].Len() {
			clear(s.lent[0].At(i))
		}
	}
}

func (s *script) Late(p engine.Packed, l Late) (bool, error) {
	s.late = append(s.late, l)
	return forTable(unpack(p)), nil
}

func pack(events []engine.Event) engine.Range {
	var b engine.Buffer
	for i := range events {
		b.Add(&events[i])
	}
	return b.Since(0)
}

func unpack(p engine.Packed) *engine.Event {
	e := new(engine.Event)
	p.Unpack(e)
	return e
}

func forTable(e *engine.Event) bool { return e.Fields != nil && e.Type == 1 }

func describe(e *engine.Event) string {
	text := fmt.Sprint(e.Time, e.Pos, e.Type, e.Late)
	for _, field := range e.Fields {
		text += " " + value.Text(field)
	}
	return text
}

// drain reads a stream to its end, several batches at a time, and checks what a Batch promises.
func drain(t *testing.T, stream Stream, atOnce int) []string {
	t.Helper()
	var got []string
	for until := Start; until != End; stream.Release() {
		var batches []Batch
		for len(batches) == 0 || len(batches) < atOnce && batches[len(batches)-1].Until != End {
			batch, err := stream.Next()
			if err != nil {
				t.Fatal(err)
			}
			batches = append(batches, batch)
		}
		for _, batch := range batches {
			got, until = append(got, effectsOf(t, batch, until)...), batch.Until
		}
	}
	return got
}

func effectsOf(t *testing.T, batch Batch, from int64) (effects []string) {
	t.Helper()
	if batch.Until < from {
		t.Fatalf("Until fell from %d to %d", from, batch.Until)
	}
	for i := range batch.Events.Len() {
		e := unpack(batch.Events.At(i))
		effect := e.Time
		if e.Late {
			effect = from
		}
		if e.Late && i > 0 || effect < from || effect > batch.Until {
			t.Fatalf("event %d (%s) is outside its batch, %d to %d", i, describe(e), from, batch.Until)
		}
		effects = append(effects, fmt.Sprint(effect, ": ", describe(e)))
	}
	return effects
}

// chunkOf returns the rows from one on as a chunk, which vouches for them whenever a decoder could.
func chunkOf(rows []engine.Event, from int, lateness int64) Chunk {
	_, lateBefore := model(rows[:from], lateness)
	_, late := model(rows, lateness)
	rows = rows[from:]
	if late > lateBefore || slices.ContainsFunc(rows, func(e engine.Event) bool { return e.Type == Clock }) {
		return Chunk{Rows: pack(rows)}
	}
	c := Chunk{OnTime: true, Sorted: true, First: End, Last: Start}
	for _, e := range rows {
		c.Sorted = c.Sorted && e.Time >= c.Last
		c.First, c.Last = min(c.First, e.Time), max(c.Last, e.Time)
	}
	c.Rows = pack(slices.DeleteFunc(slices.Clone(rows), func(e engine.Event) bool { return e.Fields == nil }))
	return c
}

func randomRows(random *rand.Rand, part, count int) []engine.Event {
	rows, jitter := make([]engine.Event, count), []int64{1, 4, 40, 4000}[random.IntN(4)]
	for i := range rows {
		e := &rows[i]
		e.Time, e.Type = int64(i/3)-random.Int64N(jitter), random.IntN(2)
		e.Pos = engine.Position{Part: uint16(part), Entry: uint64(i)}
		switch kind := random.IntN(50); {
		case kind == 0:
			e.Type = Clock
		case kind < 35:
			e.Fields = []value.Value{value.OfInt(int64(i)), {}, value.OfString(strings.Repeat("x", kind))}
		}
	}
	return rows
}

type effect struct {
	at    int64
	event engine.Event
}

// model judges rows one by one, and returns those that are passed on, with the time at which each takes effect.
func model(rows []engine.Event, lateness int64) (passed []effect, late int) {
	watermark := Start
	for _, e := range rows {
		switch {
		case lateness != End && e.Time < watermark && e.Type == Clock:
		case lateness != End && e.Time < watermark:
			late++
			if e.Late = true; forTable(&e) {
				passed = append(passed, effect{watermark, e})
			}
		case e.Type == Clock:
			watermark, passed = e.Time+1, append(passed, effect{e.Time, e})
		default:
			if watermark = max(watermark, Add(e.Time, -lateness)); e.Fields != nil {
				passed = append(passed, effect{e.Time, e})
			}
		}
	}
	return passed, late
}

func TestAnyChunkingAndMemoryGiveTheModelsOrder(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var (
			spill    storetest.Spool
			streams  []Input
			sources  []*script
			effects  []effect
			wantLate int
		)
		for part := range 1 + random.IntN(3) {
			count := random.IntN(200)
			if seed%30 == 0 {
				count = 4 * batchEvents
			}
			rows, lateness := randomRows(random, part, count), []int64{0, 3, 50, End}[random.IntN(4)]
			passed, late := model(rows, lateness)
			effects, wantLate = append(effects, passed...), wantLate+late
			source := &script{}
			for from, size := 0, 1+count/20+random.IntN(count+1)>>random.IntN(6); from < count; from += size {
				source.chunks = append(source.chunks, chunkOf(rows[:min(count, from+size)], from, lateness))
			}
			sources = append(sources, source)
			streams = append(streams, Input{Stream: NewSorter(source, Timing{Lateness: lateness}, []int64{0, 2000, 1 << 30}[random.IntN(3)], &spill, new(engine.Buffer))})
		}
		slices.SortStableFunc(effects, func(a, b effect) int { return cmp.Compare(a.at, b.at) })
		var want []string
		for _, e := range effects {
			want = append(want, fmt.Sprint(e.at, ": ", describe(&e.event)))
		}
		if got := drain(t, Merge(streams, new(engine.Buffer)), 1+random.IntN(4)); !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %d events and want %d, or their order differs", seed, len(got), len(want))
		}
		for _, source := range sources {
			wantLate -= len(source.late)
		}
		if wantLate != 0 {
			t.Fatalf("seed %d: %d late events were not reported", seed, wantLate)
		}
		if spill.Size() != 0 {
			t.Fatalf("seed %d: %d bytes are left on disk", seed, spill.Size())
		}
	}
}

func at(times ...int64) []engine.Event {
	var rows []engine.Event
	for _, time := range times {
		rows = append(rows, engine.Event{Time: time, Fields: []value.Value{value.OfTime(time)}})
	}
	return rows
}

func TestSortedChunksArePassedOnAsTheyAre(t *testing.T) {
	rows := at(10, 20, 30, 40, 50, 60, 70, 80)
	source, copied := &script{chunks: []Chunk{chunkOf(rows[:4], 0, 5), chunkOf(rows, 4, 5)}}, new(engine.Buffer)
	sorter, events := NewSorter(source, Timing{Lateness: 5}, 1<<20, new(storetest.Spool), copied), 0
	for batch := (Batch{}); batch.Until != End; events += batch.Events.Len() {
		var err error
		if batch, err = sorter.Next(); err != nil {
			t.Fatal(err)
		}
	}
	if events != len(rows) || copied.Len() != 2 {
		t.Errorf("%d of %d events were copied, want only the last of each chunk", copied.Len(), events)
	}
}

func TestRepeats(t *testing.T) {
	withID := &network.EventType{Key: []int{0}, ID: []int{1}}
	repeats := NewRepeats(&network.Program{Types: []*network.EventType{withID, withID, {}}})
	for i, c := range []struct {
		time    int64
		typ     int
		key, id string
		want    bool
	}{
		{0, 0, "a", "1", false},
		{0, 0, "a", "1", true},
		{0, 0, "b", "1", false},
		{0, 0, "a", "2", false},
		{0, 1, "a", "1", false},
		{0, 0, "b", "1", true},
		{0, 0, "a", "", false},
		{0, 0, "a", "", false},
		{0, 2, "a", "1", false},
		{0, 2, "a", "1", false},
		{1, 0, "a", "1", false},
		{1, 0, "b", "1", false},
		{1, 0, "a", "1", true},
	} {
		e := engine.Event{Time: c.time, Type: c.typ, Fields: []value.Value{value.OfString(c.key), {}}}
		if c.id != "" {
			e.Fields[1] = value.OfString(c.id)
		}
		if got := repeats.Seen(&e); got != c.want {
			t.Errorf("event %d: Seen = %v", i, got)
		}
	}
}
