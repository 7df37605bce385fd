package files

import (
	"context"
	"slices"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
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
	j, err := newJob(net, o)
	if err != nil {
		return nil, err
	}
	defer j.progress.erase()
	j.keep, j.Idle = asMessage, 0
	f, err := j.openFeed(ctx)
	if err != nil {
		return nil, err
	}
	defer f.close()

	var e engine.Event
	var clocks []Row // of one instant, which may have more events
	for batch := (order.Batch{}); batch.Until != order.End; {
		if batch, err = f.next(); err != nil {
			return nil, err
		}
		for i := range batch.Events.Len() {
			batch.Events.At(i).Unpack(&e)
			row := Row{Channel: int(e.Pos.Channel), Time: e.Time, Clock: e.Type == order.Clock}
			if clocks, err = yieldBefore(e.Time, clocks, yield); err != nil {
				return nil, err
			}
			if row.Clock {
				row.Payload = codec.AppendClock(nil, e.Time)
				clocks = append(clocks, row)
				continue
			}
			row.Key, row.Payload = e.Fields[0].Clone().Str(), []byte(e.Fields[1].Str())
			for property := range slices.Chunk(e.Fields[2:], 2) {
				if row.Properties == nil {
					row.Properties = map[string]string{}
				}
				row.Properties[property[0].Clone().Str()] = property[1].Clone().Str()
			}
			if err := yield(row); err != nil {
				return nil, err
			}
		}
		f.release()
		if clocks, err = yieldBefore(batch.Until, clocks, yield); err != nil {
			return nil, err
		}
	}
	return f.summary, nil
}

// yieldBefore yields the rows that are earlier than a time, and returns the rest.
func yieldBefore(time int64, rows []Row, yield func(Row) error) ([]Row, error) {
	for ; len(rows) > 0 && rows[0].Time < time; rows = rows[1:] {
		if err := yield(rows[0]); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// asMessage gives an event these fields: its key, its payload, and then the name and the value of each property.
func asMessage(d *decoder, row *codec.Row, e *engine.Event) []value.Value {
	m := d.codec.AsMessage(d.text, row)
	fields := []value.Value{value.OfString(d.job.program.MessageKey(e)), value.Borrow(m.Payload)}
	for name, text := range m.Properties {
		fields = append(fields, value.OfString(name), value.OfString(text))
	}
	return fields
}
