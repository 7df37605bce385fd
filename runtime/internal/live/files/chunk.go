package files

import (
	"cmp"
	"slices"

	"cep/internal/codec"
	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
)

// A chunk is what a piece of an input has become. It goes from core to core, so it holds as little as it can:
// nothing of the text, and only the place and time of an event that nothing needs.
type chunk struct {
	err     error         // why there is no such piece; io.EOF after the last
	now     int64         // when it arrived, if the input is live
	decoded chan struct{} // says that the contents are ready
	tally   codec.Tally   // emptied as it is counted
	contents
}

// The contents of a chunk belong to the core that decodes it, until it says that they are ready.
type contents struct {
	rows     int
	events   []engine.Event // those that are needed, and `$clock` rows
	needless []needless
	hits     []engine.Hit
	fields   []value.Value
	strings  []byte

	first, last int64 // the earliest and the latest time of its events, needed or not
	orderly     bool  // none of its rows can make another late

	problems []problem
	others   int      // how many rows were of none of the channel's types
	tags     []string // the first few of theirs
	counts   engine.Counts
	assumed  []int64 // the input's first time, if that is here and its year had to be assumed

	// The text of each event, if it may turn out to be late and is then to be kept.
	texts     []byte
	textPlace []textPlace
}

type textPlace struct {
	offset     uint64 // of the row, in its input
	start, end int
}

func (c *chunk) keepText(row *codec.Row) {
	start := len(c.texts)
	c.texts = append(c.texts, row.Raw...)
	c.textPlace = append(c.textPlace, textPlace{uint64(row.Offset), start, len(c.texts)})
}

// textAt returns the text of the event at an offset, if it was kept.
func (c *chunk) textAt(offset uint64) []byte {
	i, found := slices.BinarySearchFunc(c.textPlace, offset, func(p textPlace, offset uint64) int { return cmp.Compare(p.offset, offset) })
	if !found {
		return nil
	}
	return c.texts[c.textPlace[i].start:c.textPlace[i].end]
}

// isEventless reports whether nothing in the chunk bears on the clock.
func (c *chunk) isEventless() bool { return c.first > c.last && len(c.events) == 0 }

// needless is what is kept of an event that nothing needs, in case it turns out to be late.
type needless struct{ time, line, offset int64 }

// A problem is something to report about a row.
type problem struct {
	pos    engine.Position
	reason string // why it is rejected; empty if it is not, though a rule could not test it
	cause  string
	kind   string // what its like have in common
	row    []byte // only if rejected rows are kept
}

// longString is the size from which a string gets memory of its own, so that a chunk stays small.
const longString = 4 << 10

// reset empties the chunk. Other cores have read its memory, and clearing wins that back far faster than scattered writes do.
func (c *chunk) reset() {
	clear(c.events)
	clear(c.hits)
	clear(c.fields)
	clear(c.strings)
	c.contents = contents{
		first: order.End, last: order.Start, orderly: true,
		events: c.events[:0], needless: c.needless[:0], hits: c.hits[:0], fields: c.fields[:0], strings: c.strings[:0],
		texts: c.texts[:0], textPlace: c.textPlace[:0],
	}
}

// keep returns a copy of fields, without those that are not wanted, which lasts as long as the chunk's events.
func (c *chunk) keep(fields []value.Value, wanted []bool) []value.Value {
	start := len(c.fields)
	c.fields = slices.Grow(c.fields, len(fields))[:start+len(fields)]
	kept := c.fields[start:len(c.fields):len(c.fields)]
	for i, v := range fields {
		switch {
		case wanted != nil && !wanted[i]:
			kept[i] = value.Value{}
		case v.Kind() == value.String && len(v.Str()) < longString:
			c.strings = append(c.strings, v.Str()...)
			kept[i] = value.Borrow(c.strings[len(c.strings)-len(v.Str()):])
		case v.Kind() == value.JSON && len(v.Str()) < longString:
			c.strings = append(c.strings, v.Str()...)
			kept[i] = value.OfJSON(value.Borrow(c.strings[len(c.strings)-len(v.Str()):]).Str())
		default:
			kept[i] = v.Clone()
		}
	}
	return kept
}

// forSorter returns the chunk's rows for a sorter that has the given watermark.
// The events that nothing needs are among them only if some may be late.
func (c *chunk) forSorter(watermark int64, at engine.Position) order.Chunk {
	rows := order.Chunk{Rows: c.events, Now: c.now}
	if c.orderly && c.first >= watermark {
		if c.first <= c.last {
			rows.Times = []int64{c.first, c.last}
		}
		return rows
	}
	// The two lists are merged from their ends, in place.
	needed := len(c.events)
	c.events = slices.Grow(c.events, len(c.needless))[:needed+len(c.needless)]
	for i, n := range slices.Backward(c.needless) {
		at.Ledger, at.Entry = uint64(n.line), uint64(n.offset)
		for ; needed > 0 && c.events[needed-1].Pos.Entry > at.Entry; needed-- {
			c.events[needed+i] = c.events[needed-1]
		}
		c.events[needed+i] = engine.Event{Time: n.time, Pos: at}
	}
	rows.Rows = c.events
	return rows
}
