package slot

import (
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
)

// carryOutOrders runs those of the tick that has just ended.
func (s *Slot) carryOutOrders() error {
	for _, o := range s.tick.Orders {
		switch o.Kind {
		case record.Forget:
			if err := s.forget(&o); err != nil {
				return err
			}
		case record.Renew:
			s.saved.fullBytes = 0
		case record.Save, record.Stop:
		}
	}
	return nil
}

// OwesCheckpoint reports whether the slot must write one before it runs another step, since its tick had orders.
func (s *Slot) OwesCheckpoint() bool {
	return s.CanCheckpoint() && len(s.tick.Orders) > 0 && s.saved.tick != s.tick.Number
}

func (s *Slot) forget(o *record.Order) error {
	for _, q := range s.held.queues {
		for _, p := range []*spillHeap{&q.waiting, &q.history} {
			changed, err := q.erase(p, o)
			if err != nil {
				return err
			}
			if changed {
				s.saved.fullBytes = 0 // one of changes cannot say that an event or its note has gone before its time
			}
		}
	}
	if s.rules == nil {
		return nil
	}
	return s.rules.shard.Forget(o.Key)
}

// erase takes the key's events out of one of the queue's heaps. The others lose their notes, since nothing tells whose
// bytes those have. Should one become a dead letter, its message is fetched from the input topic.
func (q *queue) erase(p *spillHeap, o *record.Order) (changed bool, err error) {
	program, err := q.programs.Load(q.version)
	if err != nil {
		return false, err
	}
	kept, isOfKey := spillHeap{blobs: p.blobs}, program.EventsOfKey(o.Key)
	err = p.take(order.Add(o.Through, 1), func(entries []entry) error {
		var others []entry
		for _, e := range entries {
			erased, err := q.belongs(&e, isOfKey)
			if err != nil {
				return err
			}
			changed = changed || erased || e.has(record.Noted)
			if !erased {
				e.DropNote()
				others = append(others, e)
			}
		}
		kept.add(others)
		return kept.trim()
	})
	p.absorb(&kept)
	return changed, err
}

// belongs is false for an entry that no rule needs, which has no fields.
func (q *queue) belongs(e *entry, isOfKey func(*engine.Event) bool) (bool, error) {
	if !e.has(record.Needed) {
		return false, nil
	}
	fields, err := q.fieldsOf(e)
	return err == nil && isOfKey(&engine.Event{Type: int(e.Type), Fields: fields}), err
}
