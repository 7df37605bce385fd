package order

import "cep/runtime/internal/engine"

// Merge returns one stream with the events of all. Among equal times, an earlier stream's go first.
// Unless there is only one, their events are copied to out.
func Merge(streams []Stream, out *engine.Buffer) Stream {
	if len(streams) == 1 {
		return streams[0]
	}
	m := &merger{out: out}
	for rank, stream := range streams {
		m.bounds.push(head[Stream]{time: Start, rank: rank, of: stream})
	}
	return m
}

// A merger always reads the stream that is furthest behind, and then passes on what no stream can precede.
// That covers all that it has of the stream that is then furthest behind, so it borrows one batch of each.
type merger struct {
	bounds  heads[Stream]       // the Until of each stream that has not ended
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
		if _, first.of = first.of.Cut(1); first.of.Len() == 0 {
			m.pending.pop()
		} else {
			m.pending.advance(first.of.At(0).Time())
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
	return event.time < bound.time || event.time == bound.time && event.rank <= bound.rank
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
	if batch.Events.Len() > 0 {
		m.pending.push(head[engine.Range]{time: batch.Events.At(0).Time(), rank: behind.rank, of: batch.Events})
	}
	if batch.Until == End {
		m.bounds.pop()
	} else {
		m.bounds.advance(batch.Until)
	}
	return nil
}
