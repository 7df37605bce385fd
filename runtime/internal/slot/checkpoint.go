package slot

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"cep/runtime/internal/record"
)

// minFullEvery is the bytes of checkpoints after which a full one is worth writing, however small the state.
const minFullEvery = 64 << 10

// saved is what a slot knows of its state topic.
type saved struct {
	number    uint64
	stale     bool // a record has been applied since
	announced int  // the version that its tick announces, or 0
	// The bytes of the last full checkpoint, or 0 if the next must be full, and those of the ones after it.
	fullBytes, laterBytes int
}

func (s *saved) note(c *record.Commit, bytes int) {
	s.number, s.stale, s.announced = c.Number, false, announced(&c.Tick)
	if s.laterBytes += bytes; c.Full {
		s.fullBytes, s.laterBytes = bytes, 0
	}
}

func announced(tick *record.Tick) int {
	if tick == nil || tick.Versions[len(tick.Versions)-1].From != record.Never {
		return 0
	}
	return tick.Versions[len(tick.Versions)-1].Number
}

// CanCheckpoint reports whether the slot is between ticks, and has read anything since its last checkpoint.
func (s *Slot) CanCheckpoint() bool { return s.tick != nil && s.round == nil && s.saved.stale }

// Deploying reports whether a deploy waits for the slot's next checkpoint.
func (s *Slot) Deploying() bool {
	version := announced(s.tick)
	return version != 0 && version != s.saved.announced
}

// Ready returns the record that tells the clock that the last checkpoint knows of the announced version, or nil.
// It is to be sent once that checkpoint is stored, and the slot's intake reads its ranges for that version.
func (s *Slot) Ready() []byte {
	if announced(s.tick) == 0 || s.Deploying() {
		return nil
	}
	return record.Encode(&record.Ready{Slot: s.options.ID, Version: s.saved.announced})
}

// Checkpoint writes records for the state topic. All that the sink was given must be stored before the last of them,
// and log is the last entry that was applied. If it is full, nothing before its first record is needed any more.
//
// It is full when the checkpoints since the last full one outweigh that, so the topic stays within a few times
// the state, and the cost over time follows what changed.
func (s *Slot) Checkpoint(log record.Position, write func([]byte) error) (full bool, err error) {
	if s.tick == nil || s.round != nil {
		return false, errors.New("a checkpoint can only be written between ticks")
	}
	full = s.saved.fullBytes == 0 || s.saved.laterBytes > max(s.saved.fullBytes, minFullEvery)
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
	commit := record.Commit{Number: s.saved.number + 1, Full: full, Parts: w.parts, Log: log, Tick: *s.tick, Pace: s.pace}
	for _, p := range slices.SortedFunc(maps.Keys(s.numbers), record.Partition.Compare) {
		commit.Sequences = append(commit.Sequences, record.Sequence{Partition: p, Last: s.numbers[p]})
	}
	data := record.Encode(&commit)
	s.saved.note(&commit, w.bytes+len(data))
	return full, write(data)
}

// saveHeld writes the inbox, and the items that no earlier checkpoint has. It need not say which have gone since:
// the commit's tick does.
func (s *Slot) saveHeld(full bool, w *partWriter) error {
	for _, mark := range s.marks() {
		if err := w.add(record.SectionLog, record.Encode(&record.Derived{Mark: mark, Piece: s.inbox[mark]})); err != nil {
			return err
		}
	}
	for _, q := range s.held {
		for _, list := range q.lists() {
			for len(list) > 0 {
				run := record.Run{Version: q.version, Partition: q.partition}
				if run.Items, list = saveItems(list, full); len(run.Items) == 0 {
					continue
				}
				if err := w.add(record.SectionLog, record.Encode(&record.Frame{Runs: []record.Run{run}})); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// saveItems returns a run of the first items, and the rest.
func saveItems(items []record.Item, full bool) ([]byte, []record.Item) {
	var w record.RunWriter
	for ; len(items) > 0 && len(w.Buf) < record.FrameSize; items = items[1:] {
		if item := &items[0]; full || item.Flags&isSaved == 0 {
			item.Flags &^= isSaved
			w.Add(item)
			item.Flags |= isSaved
		}
	}
	return w.Buf, items
}

// A partWriter cuts a stream of entries into parts.
type partWriter struct {
	write        func([]byte) error
	piece        []byte
	parts, bytes int
}

func (w *partWriter) add(section byte, entry []byte) error {
	w.piece = binary.AppendUvarint(append(w.piece, section), uint64(len(entry)))
	for len(w.piece)+len(entry) >= record.FrameSize {
		n := max(0, record.FrameSize-len(w.piece))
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
