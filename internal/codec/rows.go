package codec

import (
	"fmt"
	"maps"
	"slices"

	"cep/internal/wire"
)

// Rows are whole rows of one input in a form that can wait in a queue, or be stored and decoded again under another
// program. A journal keeps them, so the layout is part of its format. Package wire writes it:
//
//	text      rowsOfText, the time near which years fall, the separator and the header if it is CSV, the offset,
//	          a count of spans, each its start, end, line, element and two flags; and then the text, with its padding
//	messages  rowsOfMessages; and to the end, for each its number, key, event time, publish time less that,
//	          properties and payload
type Rows []byte

const (
	rowsOfText = iota
	rowsOfMessages
)

// Rows returns a copy of a chunk of live input.
func (c *Chunk) Rows() Rows {
	const perSpan, beside = 16, 64
	w := wire.Writer{Buf: make([]byte, 0, len(c.text)+padding+perSpan*len(c.spans)+beside)}
	w.Len(rowsOfText)
	w.Int(c.yearRule.time)
	w.Text(c.header.spelled())
	w.Int(c.offset)
	w.Len(len(c.spans))
	for _, s := range c.spans {
		w.Int(int64(s.start))
		w.Int(int64(s.end))
		w.Int(s.line)
		w.Int(s.element)
		w.Bool(s.tooLong)
		w.Bool(s.isLines)
	}
	return append(w.Buf, c.text[:len(c.text)+padding]...)
}

// WithMessage appends a broker's message to rows that are nil, or are messages too. Its number stands for its line.
func (r Rows) WithMessage(number int64, m Message) Rows {
	w := wire.Writer{Buf: r}
	if len(r) == 0 {
		w.Len(rowsOfMessages)
	}
	w.Int(number)
	w.Bool(m.HasKey)
	if m.HasKey {
		w.Text(m.Key)
	}
	w.Int(m.EventTime)
	w.Int(m.PublishTime - m.EventTime)
	w.Len(len(m.Properties))
	if len(m.Properties) > 0 {
		for _, name := range slices.Sorted(maps.Keys(m.Properties)) {
			w.Text(name)
			w.Text(m.Properties[name])
		}
	}
	w.Bytes(m.Payload)
	return w.Buf
}

// Load makes c a chunk that borrows some rows, for this decoder. A type with no `@time` takes the time of their arrival.
func (d *Decoder) Load(c *Chunk, rows Rows, arrival int64) error {
	*c = Chunk{Arrival: arrival, spans: c.spans[:0]}
	r := wire.NewReader(rows)
	if r.Index(rowsOfMessages+1) == rowsOfMessages {
		c.messages = r.Rest()
		return r.Err()
	}
	c.yearRule = yearRule{kind: nearestYear, time: r.Int()}
	header := r.Text()
	c.offset = r.Int()
	for range r.Len() {
		c.spans = append(c.spans, span{int32(r.Int()), int32(r.Int()), r.Int(), r.Int(), r.Bool(), r.Bool()})
	}
	text := r.Rest()
	size := len(text) - padding
	if r.Err() != nil || size < 0 || slices.ContainsFunc(c.spans, func(s span) bool { return s.start < 0 || int(s.end) > size }) {
		return wire.ErrDamaged
	}
	c.text = text[:size]
	var problem *Problem
	if c.header, problem = d.headerOf(header); problem != nil {
		return fmt.Errorf("the header of the rows does not fit the program: %w", problem)
	}
	return nil
}

// decodeMessages yields the rows of a chunk of messages.
func (d *Decoder) decodeMessages(c *Chunk, yield func(*Row) bool) {
	var properties map[string]string
	for r := wire.NewReader(c.messages); r.More(); clear(properties) {
		m := &d.message
		*m = Message{}
		number := r.Int()
		m.HasKey = r.Bool()
		if m.HasKey {
			m.Key = borrow(r.Bytes())
		}
		m.EventTime = r.Int()
		m.PublishTime = m.EventTime + r.Int()
		for range r.Len() {
			if properties == nil {
				properties = map[string]string{}
			}
			name := borrow(r.Bytes())
			properties[name] = borrow(r.Bytes())
		}
		m.Properties, m.Payload = properties, r.Bytes()
		d.row = Row{Line: number, Offset: number, Time: c.Arrival}
		d.decodeInto(&d.row, m, c.Arrival)
		if m.PublishTime != 0 { // it is a broker's, and no line of a file
			blameBinary(&d.row, m.Payload)
		}
		if !yield(&d.row) {
			return
		}
	}
}
