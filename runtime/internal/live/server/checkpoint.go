package server

import (
	"cmp"
	"time"

	"cep/runtime/internal/live/journal"
)

const (
	// checkpointEvery keeps what has changed small, and so the pause in which it is written.
	checkpointEvery = time.Second
	// overhead is added to the bytes of each checkpoint of changes, so that a start never has to read very many small ones.
	overhead = 4 << 10
	// manyChanges mean a backlog, for which the rate matters more than the pause.
	manyChanges = 2 << 20
	// leastChanges is how much the changes may add up to before a full checkpoint, however small the whole state is.
	leastChanges = 1 << 20
)

// A checkpointPace says when a checkpoint is worth what it costs.
type checkpointPace struct {
	last                   time.Time
	entryBytes             int    // since the last
	lastBytes              int    // of the last that was not full
	fullBytes, changeBytes int    // of the last full one, and of all since
	fullNumber             uint64 // of the last full one that this process wrote
}

func (p *checkpointPace) due(now time.Time) (journal.Kind, bool) {
	const worth = 4 // so that writing the events that wait again and again costs a bounded multiple of the input
	every := checkpointEvery
	if p.lastBytes > manyChanges {
		every *= 2
	}
	if now.Sub(p.last) < every {
		return 0, false
	}
	// This does not wait for more input, so that its pause comes in the quiet after a backlog, if there is any.
	if p.changeBytes > max(p.fullBytes, leastChanges) {
		return journal.Full, true
	}
	return journal.Changes, p.entryBytes > 0 && p.entryBytes*worth >= p.lastBytes
}

func (p *checkpointPace) note(kind journal.Kind, number uint64, bytes int, now time.Time) {
	p.last, p.entryBytes = now, 0
	if kind == journal.Changes {
		p.lastBytes, p.changeBytes = bytes, p.changeBytes+bytes+overhead
	} else {
		p.fullNumber, p.fullBytes, p.changeBytes = number, bytes, 0
	}
}

// upkeep ends a turn: it writes a checkpoint if one is due, and holds the clock while intake is stopped.
func (r *recorder) upkeep() error {
	s := r.server
	if s.noteRefusing() {
		s.loop.Wake()
	}
	kind, isDue := r.pace.due(s.options.Now())
	if s.journal.WantsFull(r.pace.fullNumber) {
		kind, isDue = journal.Full, true
	}
	if !isDue || !s.journal.HasRoomToTidy() {
		return nil
	}
	return cmp.Or(r.checkpoint(kind), r.flush())
}

// checkpoint adds one to the journal's order. A large one goes in several batches, and counts once the last is stored.
func (r *recorder) checkpoint(kind journal.Kind) error {
	r.number++
	r.stepIsLast = false
	ordinal, bytes := uint64(0), 0
	err := r.server.loop.Driver.Checkpoint(kind != journal.Changes, func(record []byte) error {
		r.open.Records = append(r.open.Records, journal.Record{Number: r.number, Ordinal: ordinal, Data: record})
		ordinal, bytes, r.open.bytes = ordinal+1, bytes+len(record), r.open.bytes+len(record)
		return r.flushIfFull()
	})
	if err != nil {
		return err
	}
	r.open.Checkpoints = append(r.open.Checkpoints, journal.Checkpoint{Number: r.number, Kind: kind})
	r.open.bytes++
	r.pace.note(kind, r.number, bytes, r.server.options.Now())
	return nil
}
