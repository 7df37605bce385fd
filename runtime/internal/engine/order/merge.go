package order

import "cep/runtime/internal/engine"

// An Input is a stream, and the first channel whose events it may have.
type Input struct {
	Stream
	Channel uint16
}

// Merge returns one stream with the events of all. Among equal times, channels and orders, an earlier input's go first.
// Unless there is only one sorter, their events are copied to out.
func Merge(inputs []Input, out *engine.Buffer) Stream {
	if len(inputs) == 1 {
		if sorter, ok := inputs[0].Stream.(*Sorter); ok {
			return sorter
		}
	}
	m := &merger{out: out}
	for rank, in := range inputs {
		m.bounds.push(head[Stream]{turn: turn{time: Start, channel: in.Channel}, rank: int64(rank), of: in.Stream})
	}
	return m
}

// A merger always reads the stream that is furthest behind, and then passes on what no stream can precede.
// That covers all that it has of the stream that is then furthest behind, so it borrows one batch of each.
type merger struct {
	bounds  heads[Stream]       // for each stream that has not ended, the earliest turn that it may still give
	pending heads[engine.Range] // what is left of their batches
	out     *engine.Buffer
}

func (m *merger) Next() (Batch, error) {
	if !m.due() {
		if err := m.read(); err != nil {
			return Batch{}, err
		}
	}
	start := m.out.Len()
	for m.due() {
		first := &m.pending[0]
		if m.out.Len() == start+batchEvents {
			return Batch{Events: m.out.Since(start), Until: first.time}, nil
		}
		m.out.AddPacked(first.of.At(0))
		_, first.of = first.of.Cut(1)
		if first.of.Len() == 0 {
			m.pending.pop()
		} else {
			m.pending.advance(turnOf(first.of.At(0)))
		}
	}
	if len(m.bounds) == 0 {
		return Batch{Events: m.out.Since(start), Until: End}, nil
	}
	return Batch{Events: m.out.Since(start), Until: m.bounds[0].time}, nil
}

func (m *merger) Release() { m.out.Reset() }

// due reports whether there is a pending event that nothing still unread can precede.
func (m *merger) due() bool {
	if len(m.pending) == 0 || len(m.bounds) == 0 {
		return len(m.pending) > 0
	}
	event, bound := &m.pending[0], &m.bounds[0]
	if event.time != bound.time {
		return event.time < bound.time
	}
	return event.turn.before(&bound.turn) || event.turn == bound.turn && event.rank <= bound.rank
}

func (m *merger) read() error {
	if len(m.bounds) == 0 {
		return nil
	}
	behind := m.bounds[0]
	behind.of.Release()
	batch, err := behind.of.Next()
	if err != nil {
		return err
	}
	bound := turn{time: batch.Until, channel: behind.channel}
	if n := batch.Events.Len(); n > 0 {
		m.pending.push(head[engine.Range]{turn: turnOf(batch.Events.At(0)), rank: behind.rank, of: batch.Events})
		if last := batch.Events.At(n - 1); last.Time() == batch.Until {
			bound = turnOf(last) // the batch ends within an instant
		}
	}
	if batch.Until == End {
		m.bounds.pop()
	} else {
		m.bounds.advance(bound)
	}
	return nil
}
