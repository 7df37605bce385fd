package order

import (
	"encoding/binary"
	"fmt"

	"cep/internal/wire"
	"cep/lang/value"
	"cep/runtime/internal/engine"
)

// A record is a held event: its time in eight bytes, the record's size in four, and then, as package wire
// writes them, its position, type, hits and fields. Records never outlive the process, so they have no version.
const recordHeader = 12

func recordTime(record []byte) int64 { return int64(binary.LittleEndian.Uint64(record)) }
func recordSize(record []byte) int   { return int(binary.LittleEndian.Uint32(record[8:])) }

type encoder struct{ records []byte }

func (c *encoder) reset() { c.records = c.records[:0] }

func (c *encoder) add(e *engine.Event) {
	start := len(c.records)
	w := wire.Writer{Buf: append(c.records, make([]byte, recordHeader)...)}
	w.Uint(uint64(e.Pos.Channel))
	w.Uint(uint64(e.Pos.Part))
	w.Uint(uint64(e.Pos.Index))
	w.Uint(e.Pos.Ledger)
	w.Uint(e.Pos.Entry)
	w.Int(int64(e.Type))
	w.Len(len(e.Hits))
	for _, hit := range e.Hits {
		w.Uint(hit.Bits())
	}
	w.Values(e.Fields)
	binary.LittleEndian.PutUint64(w.Buf[start:], uint64(e.Time))
	binary.LittleEndian.PutUint32(w.Buf[start+8:], uint32(len(w.Buf)-start))
	c.records = w.Buf
}

// eventOverhead is about what a decoded event takes beside its record.
const eventOverhead = 192

// A decoder makes the events of one batch, in memory that it uses again for the next.
type decoder struct {
	events []engine.Event
	hits   []engine.Hit
	fields []value.Value
	bytes  int64
}

func (d *decoder) reset() {
	clear(d.fields)
	d.events, d.hits, d.fields, d.bytes = d.events[:0], d.hits[:0], d.fields[:0], 0
}

func (d *decoder) add(record []byte) error {
	r := wire.NewReader(record[recordHeader:])
	pos := engine.Position{
		Channel: uint16(r.Uint()), Part: uint16(r.Uint()), Index: uint32(r.Uint()), Ledger: r.Uint(), Entry: r.Uint(),
	}
	typ, hits, fields := int(r.Int()), len(d.hits), len(d.fields)
	for range r.Len() {
		d.hits = append(d.hits, engine.HitOf(r.Uint()))
	}
	for range r.Len() {
		d.fields = append(d.fields, r.Value())
	}
	if err := r.Err(); err != nil {
		return fmt.Errorf("reading back sorted events: %w", err)
	}
	d.events = append(d.events, engine.Event{
		Time: recordTime(record), Pos: pos, Type: typ,
		Hits: d.hits[hits:len(d.hits):len(d.hits)], Fields: d.fields[fields:len(d.fields):len(d.fields)],
	})
	d.bytes += int64(len(record)) + eventOverhead
	return nil
}
