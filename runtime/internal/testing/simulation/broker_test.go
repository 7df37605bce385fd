package simulation

import (
	"errors"
	"slices"

	"cep/runtime/internal/cluster/clock"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/slot"
	"cep/runtime/internal/testing/storetest"
)

// A partition is one of an input topic, with the application's subscription.
type partition struct {
	id        record.Partition
	created   int64
	entries   []*entry
	published int // how many of them so far
}

// An entry is a batch, which goes whole to one slot's range.
type entry struct {
	partition *partition
	position  record.Position
	published int64
	slot      int
	messages  []message
	consumer  *owner // to which it has been delivered
	acked     bool
}

func (w *world) addPartition(topic string, created int64) {
	p := &partition{id: record.Partition{Topic: topic}, created: created}
	for _, other := range w.partitions {
		if other.id.Topic == topic {
			p.id.Index++
		}
	}
	w.partitions = append(w.partitions, p)
}

func (p *partition) cursor() clock.Cursor {
	c := clock.Cursor{Partition: p.id, Acked: record.Position{Entry: -1}, Last: record.Position{Entry: -1}}
	unbroken := true
	for _, e := range p.entries[:p.published] {
		if c.Last, unbroken = e.position, unbroken && e.acked; unbroken {
			c.Acked = e.position
		}
	}
	return c
}

// A topic is a log or a state topic. A record's entry is its index.
type topic struct {
	records [][]byte
	trimmed int // those before it cannot be read any more
	writer  any // of a state topic: the one that the fence lets through
}

func (t *topic) append(data []byte) { t.records = append(t.records, data) }

// A home is the topics of a slot, or of the clock.
type home struct {
	id         record.SlotID
	log, state topic
	owner      process // it holds the locks
	vacant     int64   // the real time at which a successor will try
	standby    *owner
}

func at(index int) record.Position { return record.Position{Entry: int64(index)} }

var errFenced = errors.New("fenced")

func (w *world) writeState(h *home, writer any, data []byte) error {
	if h.state.writer != writer && !w.flaw.noFence {
		return errFenced
	}
	h.state.append(data)
	return nil
}

// appendLog stores a record, and now and then stores it again later, as a retry of a write in doubt does.
func (w *world) appendLog(t *topic, data []byte) {
	t.append(data)
	if w.stormy() && w.repeats && w.chance(12) {
		w.echoes = append(w.echoes, echo{t, data})
	}
}

type echo struct {
	to   *topic
	data []byte
}

type producer struct {
	slot      record.SlotID
	partition record.Partition
}

// isNew is the broker's deduplication.
func (w *world) isNew(p producer, number int64) bool {
	if number <= w.highest[p] && !w.flaw.noDeduplication {
		return false
	}
	w.highest[p] = number
	return true
}

// forgetAcks is what a crash of the broker does to a subscription.
func (w *world) forgetAcks() {
	for _, p := range w.partitions {
		for _, e := range p.entries[:p.published] {
			if e.acked && w.chance(3) {
				e.acked, e.consumer = false, nil
				w.unacked = append(w.unacked, e)
			}
		}
	}
}

func (w *world) acknowledge(entries []*entry) {
	for _, e := range entries {
		e.acked = true
	}
	w.unacked = slices.DeleteFunc(w.unacked, func(e *entry) bool { return e.acked })
}

func newDisk() slot.Store { return storetest.Map{} }

func newSpool() slot.Spool { return new(storetest.Spool) }
