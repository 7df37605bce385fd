package slot

import (
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"cep/runtime/internal/cluster/record"
)

const (
	// partSize is small because Pulsar's client bounds what it reads ahead in messages, not bytes,
	// and because all its buffers for sending grow to the largest message.
	partSize = 64 << 10
	// minFullEvery is the bytes of checkpoints after which a full one is worth writing, however small the state.
	minFullEvery = 64 << 10
	// maxGrowth is how far the number of sessions is trusted to tell the size of the state.
	maxGrowth = 8
)

// saved is what a slot knows of its state topic.
type saved struct {
	number    uint64
	tick      uint64
	stale     bool // a record has been applied since
	announced int  // the version that its tick announces, or 0
	// The bytes of the last full checkpoint, or 0 if the next must be full, and those of the ones after it.
	fullBytes, laterBytes int
	// The sessions at the last full checkpoint, and the most at any since.
	fullSessions, mostSessions int
}

func (s *saved) note(c *record.Commit, bytes, sessions int) {
	s.number, s.tick, s.stale, s.announced = c.Number, c.Tick.Number, false, announced(&c.Tick)
	s.laterBytes += bytes
	if c.Full {
		s.fullBytes, s.laterBytes, s.fullSessions, s.mostSessions = bytes, 0, sessions, 0
	}
	s.mostSessions = max(s.mostSessions, sessions)
}

// needsFull reports whether about half of the topic is out of date. New sessions make nothing so,
// and a state that only grows is therefore seldom written again.
func (s *saved) needsFull(sessions int) bool {
	total := s.fullBytes + s.laterBytes
	switch {
	case s.fullBytes == 0:
		return true
	case sessions < s.mostSessions/maxGrowth:
		return total > minFullEvery
	}
	growth := min(max(1, float64(sessions)/float64(max(1, s.fullSessions))), maxGrowth)
	return s.laterBytes > minFullEvery && float64(total) > 2*growth*float64(s.fullBytes)
}

// sessions tells the size of the state. Events count too once they are so many that they have been cut into blocks.
func (s *Slot) sessions() int {
	if s.rules == nil {
		return s.held.inBlocks()
	}
	return s.held.inBlocks() + s.rules.shard.Sessions()
}

func announced(tick *record.Tick) int {
	if tick == nil || tick.Versions[len(tick.Versions)-1].From != record.Never {
		return 0
	}
	return tick.Versions[len(tick.Versions)-1].Number
}

// CanCheckpoint reports whether the slot is between ticks, and has read anything since its last checkpoint.
func (s *Slot) CanCheckpoint() bool { return s.tick != nil && s.round == nil && s.saved.stale }

// Deploying reports whether a deploy may be waiting for the slot's next checkpoint.
func (s *Slot) Deploying() bool {
	version := announced(s.tick)
	mayEnd := s.options.ID.Zone != "" && s.saved.stale && s.tick != nil && s.tick.EndsVersion()
	return mayEnd || version != 0 && version != s.saved.announced
}

// Ready returns the record that tells the clock that the last checkpoint knows of the announced version, or nil.
// It is to be sent once that checkpoint is stored, and the slot's intake reads its ranges for that version.
func (s *Slot) Ready() *record.Ready {
	if version := announced(s.tick); version == 0 || version != s.saved.announced {
		return nil
	}
	return &record.Ready{Slot: s.options.ID, Version: s.saved.announced}
}

// Checkpoint writes records for the state topic. All that the sink was given must be stored before the last of them,
// and log is the last entry that was applied. If it is full, nothing before its first record is needed any more.
//
// Full ones keep the topic within a few times the state, and the cost over time follows what changed.
func (s *Slot) Checkpoint(log record.Position, write func([]byte) error) (full bool, err error) {
	if s.tick == nil || s.round != nil {
		return false, errors.New("a checkpoint can only be written between ticks")
	}
	full = s.saved.needsFull(s.sessions())
	w := partWriter{write: write}
	if s.rules != nil {
		if err := s.rules.shard.Checkpoint(full, func(entry []byte) error { return w.add(record.SectionEngine, entry) }); err != nil {
			return false, err
		}
	}
	if err := s.saveHeld(full, &w); err != nil {
		return false, err
	}
	if err := w.cut(); err != nil {
		return false, err
	}
	commit := record.Commit{Number: s.saved.number + 1, Full: full, Parts: w.parts, Log: log, Tick: *s.tick, Step: s.step, Totals: s.Totals().stored()}
	for _, p := range slices.SortedFunc(maps.Keys(s.numbers), record.Partition.Compare) {
		commit.Sequences = append(commit.Sequences, record.Sequence{Partition: p, Last: s.numbers[p]})
	}
	data := record.Encode(&commit)
	s.saved.note(&commit, w.bytes+len(data), s.sessions())
	return full, write(data)
}

// saveHeld writes the inbox, and the items that no earlier checkpoint has. It need not say which have gone since:
// the commit's tick does.
func (s *Slot) saveHeld(full bool, w *partWriter) error {
	for _, mark := range s.inbox.marks() {
		piece, err := s.inbox.appendPiece(nil, mark)
		if err != nil {
			return err
		}
		if err := w.add(record.SectionLog, record.Encode(&record.Derived{Mark: mark, Piece: piece})); err != nil {
			return err
		}
	}
	items := itemWriter{parts: w, full: full, runs: map[runKey]*record.RunWriter{}}
	for _, in := range s.held.inputs {
		for i := range in.items {
			if err := items.add(runKey{in.version, in.partition}, &in.items[i]); err != nil {
				return err
			}
		}
	}
	for _, q := range s.held.queues {
		visit := func(entries []entry) error { return items.addEntries(q, entries) }
		if err := errors.Join(q.waiting.save(full, visit), q.history.save(full, visit)); err != nil {
			return err
		}
	}
	return items.flush()
}

// An itemWriter gathers the items that a checkpoint needs into frames, and marks them as saved.
type itemWriter struct {
	parts *partWriter
	full  bool
	runs  map[runKey]*record.RunWriter
	bytes int
}

type runKey struct {
	version   int
	partition record.Partition
}

func (w *itemWriter) addEntries(q *queue, entries []entry) error {
	for i := range entries {
		if err := w.add(runKey{q.version, q.partitionOf(&entries[i])}, &entries[i].Item); err != nil {
			return err
		}
	}
	return nil
}

func (w *itemWriter) add(key runKey, item *record.Item) error {
	if item.Flags&isSaved != 0 && !w.full {
		return nil
	}
	run := w.runs[key]
	if run == nil {
		run = new(record.RunWriter)
		w.runs[key] = run
	}
	before := len(run.Buf)
	item.Flags &^= isSaved
	run.Add(item)
	item.Flags |= isSaved
	w.bytes += len(run.Buf) - before
	if w.bytes < partSize {
		return nil
	}
	return w.flush()
}

func (w *itemWriter) flush() error {
	var frame record.Frame
	for key, run := range w.runs {
		if len(run.Buf) == 0 {
			delete(w.runs, key)
			continue
		}
		frame.Runs = append(frame.Runs, record.Run{Version: key.version, Partition: key.partition, Items: run.Buf})
		run.Reset()
	}
	w.bytes = 0
	if len(frame.Runs) == 0 {
		return nil
	}
	slices.SortFunc(frame.Runs, func(a, b record.Run) int {
		return cmp.Or(cmp.Compare(a.Version, b.Version), a.Partition.Compare(b.Partition))
	})
	return w.parts.add(record.SectionLog, record.Encode(&frame))
}

// A partWriter cuts a stream of entries into parts.
type partWriter struct {
	write        func([]byte) error
	piece        []byte
	parts, bytes int
}

func (w *partWriter) add(section byte, entry []byte) error {
	w.piece = binary.AppendUvarint(append(w.piece, section), uint64(len(entry)))
	for len(w.piece)+len(entry) >= partSize {
		n := max(0, partSize-len(w.piece))
		w.piece, entry = append(w.piece, entry[:n]...), entry[n:]
		if err := w.cut(); err != nil {
			return err
		}
	}
	w.piece = append(w.piece, entry...)
	return nil
}

func (w *partWriter) cut() error {
	if len(w.piece) == 0 {
		return nil
	}
	data := record.Encode(&record.Part{Index: w.parts, Piece: w.piece})
	w.parts, w.bytes, w.piece = w.parts+1, w.bytes+len(data), w.piece[:0]
	return w.write(data)
}
