package files

import (
	"context"
	"slices"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live/decode"
)

// A Row is an event or a `$clock` row, as a message.
type Row struct {
	Channel int
	Time    int64 // nanoseconds since 1970
	Clock   bool
	Key     string // empty if the event has none
	Payload []byte // JSON or a line of text, which the receiver may keep
	// Properties say what the payload had from the file around it, such as its year. They are mostly nil.
	Properties map[string]string
}

// Rows calls yield with the rows of the inputs, in the order in which Run would take them.
// Bad and late rows are reported and left out, but for late ones that a table would take.
// A `$clock` row follows all the events of its instant.
func Rows(ctx context.Context, net *network.Network, o Options, yield func(Row) error) (*Summary, error) {
	o.Until, o.Save, o.Inputs = Until{}, nil, arriving(net, o.Inputs)
	j, err := newJob(net, o)
	if err != nil {
		return nil, err
	}
	defer j.progress.erase()
	j.keep, j.Idle = j.asMessage, 0
	r := &relay{yield: yield}
	if j.hasLiveInput() {
		summary, err := j.runLive(ctx, r.take)
		if err != nil {
			return nil, err
		}
		return summary, r.take(nil, order.End)
	}
	f, err := j.openFeed(ctx)
	if err != nil {
		return nil, err
	}
	defer f.close()
	for batch := (order.Batch{}); batch.Until != order.End; f.release() {
		if batch, err = f.next(); err != nil {
			return nil, err
		}
		if err := r.take(engine.Batch{}.With(batch.Events), batch.Until); err != nil {
			return nil, err
		}
	}
	return f.summary, nil
}

// arriving gives one time to all files of a type with no `@time`, so that their rows go by file and then by line.
// Whoever receives them gives them another.
func arriving(net *network.Network, inputs []Input) []Input {
	inputs, at := slices.Clone(inputs), now()
	for i, in := range inputs {
		if in.regular && slices.ContainsFunc(net.Channels[in.channel].Types, func(t int) bool { return net.Types[t].Untimed }) {
			inputs[i].arrival = at
		}
	}
	return inputs
}

// A relay turns events that are in order into rows.
type relay struct {
	yield  func(Row) error
	event  engine.Event
	clocks []Row // of one instant, which may have more events
}

// take is given some events, and a time before which no more will come.
func (r *relay) take(events engine.Batch, until int64) error {
	e := &r.event
	for p := range events.All() {
		p.Unpack(e)
		if err := r.yieldClocksBefore(e.Time); err != nil {
			return err
		}
		if e.Type == order.Clock {
			r.clocks = append(r.clocks, Row{Channel: int(e.Pos.Channel), Time: e.Time, Clock: true, Payload: codec.AppendClock(nil, e.Time)})
		} else if err := r.yield(rowOf(e)); err != nil {
			return err
		}
	}
	return r.yieldClocksBefore(until)
}

func (r *relay) yieldClocksBefore(time int64) error {
	for ; len(r.clocks) > 0 && r.clocks[0].Time < time; r.clocks = r.clocks[1:] {
		if err := r.yield(r.clocks[0]); err != nil {
			return err
		}
	}
	return nil
}

// asMessage gives an event these fields: its key, its payload, and then the name and the value of each property.
func (j job) asMessage(d *decode.Decoder, row *codec.Row, e *engine.Event) []value.Value {
	m := d.AsMessage(row)
	fields := []value.Value{value.OfString(j.program.MessageKey(e)), value.Borrow(m.Payload)}
	for name, text := range m.Properties {
		fields = append(fields, value.OfString(name), value.OfString(text))
	}
	return fields
}

// rowOf copies an event that has those fields.
func rowOf(e *engine.Event) Row {
	row := Row{Channel: int(e.Pos.Channel), Time: e.Time, Key: e.Fields[0].Clone().Str(), Payload: []byte(e.Fields[1].Str())}
	for property := range slices.Chunk(e.Fields[2:], 2) {
		if row.Properties == nil {
			row.Properties = map[string]string{}
		}
		row.Properties[property[0].Clone().Str()] = property[1].Clone().Str()
	}
	return row
}
