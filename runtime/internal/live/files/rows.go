package files

import (
	"context"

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
	Payload []byte // JSON, which the receiver may keep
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

	var clocks []Row // of one instant, which may have more events
	for batch := (order.Batch{}); batch.Until != order.End; {
		if batch, err = f.next(); err != nil {
			return nil, err
		}
		for i := range batch.Events {
			e := &batch.Events[i]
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
			if err := yield(row); err != nil {
				return nil, err
			}
		}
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

// asMessage gives an event two fields: its key and its payload.
func asMessage(d *decoder, row *codec.Row, e *engine.Event) []value.Value {
	payload := d.codec.AppendPayload(nil, d.text, row)
	return []value.Value{value.OfString(d.job.program.MessageKey(e)), value.Borrow(payload)}
}
