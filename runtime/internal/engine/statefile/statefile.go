// Package statefile writes and reads the state file: a program, its clock, all its state and its place in each input.
// The file knows nothing of threads or slots, so what one writes any number of others can go on from.
//
// It is the text "cep state\n", the format's version as a varint, and then pieces:
//
//	| kind, 1 byte | length, 4 bytes | contents | checksum, 4 bytes |
//
// Numbers of fixed width are big-endian. A checksum is the CRC-32C of all that comes before it but the other checksums,
// so pieces cannot go missing or change places unseen. The contents are written by package wire:
//
//	header    first, and once. The .cepx file, the digest of its plan, the clock, and a count of places,
//	          each its source, partition, position and newest time. If any has a hold, then the hold of each
//	sessions  one of the engine's records
//	events    some that wait, each its time, whether it has run, its channel, part, ledger, entry and index,
//	          its type, and its fields. They follow all sessions, in the order in which they take effect, and so
//	          those that have run come first
//	end       last, and empty. Without it the file was cut short
//
// Writing and reading need memory only for the largest piece, which is about 64 KiB or else one session.
package statefile

import (
	"hash/crc32"
	"math"
	"slices"

	"cep/internal/wire"
	"cep/runtime/internal/engine"
)

// Magic is how every state file starts.
const Magic = "cep state\n"

const version = 1

type kind byte

// The kinds of piece, in the order in which they come. Their numbers are stored.
const (
	kindHeader kind = iota
	kindSessions
	kindEvents
	kindEnd
)

const (
	// MaxPiece bounds a program, and one key's session in one rule.
	MaxPiece = 2 << 30
	// eventsSize is the size at which a piece of events is closed.
	eventsSize = 64 << 10
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Header is what a file says before its state.
type Header struct {
	Program []byte // .cepx
	Clock   int64  // everything before it has happened
	Places  []Place
}

// A Place says how far one input has been read. All its events up to there are in the state, or wait in the file.
type Place struct {
	Source    string // such as a topic's full name
	Partition int
	Position  string // as the source spells it, such as LEDGER:ENTRY
	Newest    int64  // the time up to which the input has come, before its lateness
	Hold      string // the subscription by which an export that stopped has the broker keep what follows, if there is one
}

// Unplaced returns the places of a run whose input cannot be gone on from, such as files. It has one, with no source.
func Unplaced(newest int64) []Place { return []Place{{Newest: newest}} }

// Newest returns the time up to which any input has come, or the least of all times.
func (h *Header) Newest() int64 {
	newest := int64(math.MinInt64)
	for _, p := range h.Places {
		newest = max(newest, p.Newest)
	}
	return newest
}

func (h *Header) write(w *wire.Writer, plan string) {
	w.Bytes(h.Program)
	w.Text(plan)
	w.Int(h.Clock)
	w.Len(len(h.Places))
	for _, p := range h.Places {
		w.Text(p.Source)
		w.Len(p.Partition)
		w.Text(p.Position)
		w.Int(p.Newest)
	}
	if slices.ContainsFunc(h.Places, func(p Place) bool { return p.Hold != "" }) {
		for _, p := range h.Places {
			w.Text(p.Hold)
		}
	}
}

func (h *Header) read(r *wire.Reader) (plan string) {
	h.Program, plan, h.Clock = []byte(r.Text()), r.Text(), r.Int()
	for range r.Len() {
		h.Places = append(h.Places, Place{Source: r.Text(), Partition: r.Index(math.MaxInt32), Position: r.Text(), Newest: r.Int()})
	}
	if r.More() {
		for i := range h.Places {
			h.Places[i].Hold = r.Text()
		}
	}
	return plan
}

// An Event is input that is at or beyond the clock. Its fields that were never decoded are missing, and it has no hits.
type Event struct {
	engine.Event
	// Ran says that it is of the clock's own instant and has taken effect. It is kept only so that `@id` knows its repeats.
	Ran bool
}

// Write writes the event as a file has it.
func (e *Event) Write(w *wire.Writer) {
	w.Int(e.Time)
	w.Bool(e.Ran)
	for _, n := range [...]uint64{uint64(e.Pos.Channel), uint64(e.Pos.Part), e.Pos.Ledger, e.Pos.Entry, uint64(e.Pos.Index), uint64(e.Type)} {
		w.Uint(n)
	}
	w.Values(e.Fields)
}

// ReadEvent reads an event of a program. Its texts borrow what it is read from.
func ReadEvent(r *wire.Reader, p *engine.Program) (e Event) {
	e.Time, e.Ran = r.Int(), r.Bool()
	e.Pos = engine.Position{
		Channel: uint16(r.Index(len(p.Net.Channels))), Part: uint16(r.Uint()), Ledger: r.Uint(), Entry: r.Uint(), Index: uint32(r.Uint()),
	}
	e.Type = r.Index(len(p.Net.Types))
	if r.Err() != nil {
		return e
	}
	typ := p.Net.Types[e.Type]
	if r.Len() != len(typ.Fields) {
		r.Fail()
	}
	for _, field := range typ.Record.Fields {
		e.Fields = append(e.Fields, r.Typed(field.Type))
	}
	e.Pos.Order = engine.OrderOf(typ, e.Fields)
	return e
}
