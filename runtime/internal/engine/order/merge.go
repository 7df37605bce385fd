package order

import "cep/runtime/internal/engine"

// Merge returns one stream with the events of all. Among equal times, an earlier stream's go first.
func Merge(streams []Stream) Stream {
	if len(streams) == 1 {
		return streams[0]
	}
	m := &merger{}
	for rank, stream := range streams {
		m.bounds.push(head[Stream]{time: Start, rank: rank, of: stream})
	}
	return m
}

// A merger always reads the stream that is furthest behind, and then passes on what no stream can precede.
// That covers all that it has of the stream that is then furthest behind, so it borrows one batch of each.
type merger struct {
	bounds  heads[Stream]         // the Until of each stream that has not ended
	pending heads[[]engine.Event] // what is left of their batches
	events  []engine.Event
}

func (m *merger) Next() (Batch, error) {
	if !m.due() {
		if err := m.read(); err != nil {
			return Batch{}, err
		}
	}
	m.events = m.events[:0]
	for m.due() {
		first := &m.pending[0]
		if len(m.events) == batchEvents {
			return Batch{Events: m.events, Until: first.time}, nil
		}
		m.events = append(m.events, first.of[0])
		if first.of = first.of[1:]; len(first.of) == 0 {
			m.pending.pop()
		} else {
			m.pending.advance(first.of[0].Time)
		}
	}
	if len(m.bounds) == 0 {
		return Batch{Events: m.events, Until: End}, nil
	}
	return Batch{Events: m.events, Until: m.bounds[0].time}, nil
}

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
	batch, err := behind.of.Next()
	if err != nil {
		return err
	}
	if len(batch.Events) > 0 {
		m.pending.push(head[[]engine.Event]{time: batch.Events[0].Time, rank: behind.rank, of: batch.Events})
	}
	if batch.Until == End {
		m.bounds.pop()
	} else {
		m.bounds.advance(batch.Until)
	}
	return nil
}
