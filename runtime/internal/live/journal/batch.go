package journal

import (
	"bytes"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/klauspost/compress/s2"

	"cep/internal/wire"
	"cep/runtime/internal/live"
)

const (
	// blockBytes is about the most results that are stored under one key, and blockRows the most rejected rows.
	blockBytes = 64 << 10
	blockRows  = 256
	// keyBytes is about what pebble needs for a value beside its bytes.
	keyBytes = 32
)

// A Batch is what is stored together or not at all.
type Batch struct {
	Entries     []NewEntry
	Records     []Record
	Checkpoints []Checkpoint // whose records are in this batch or in earlier ones
	Results     []live.Result
	Rejected    [][]byte          // lines, which are numbered as they are stored
	Notes       map[string][]byte // kept for good; nil deletes one
	Replies     map[string][]byte // kept for a day
}

// An Entry is one thing that happened.
type Entry struct {
	Number uint64
	Data   []byte
}

// A NewEntry is one that is yet to be encoded. Input is most of what is stored, and is thus copied by whoever commits,
// into memory that is used again.
type NewEntry struct {
	Number uint64
	Append func(to []byte) []byte
}

// A Record is one of a checkpoint's.
type Record struct {
	Number, Ordinal uint64
	Data            []byte
}

// Commit stores some batches, and returns once they outlast a crash.
func (j *Journal) Commit(batches ...*Batch) error {
	return j.commit(func(w *writer) {
		for _, b := range batches {
			w.add(b)
		}
	})
}

// A writer fills a batch of pebble's, and makes the index that will hold once that is stored.
// Only a batch with an index of its own can fail before it is committed.
type writer struct {
	index
	journal *Journal
	batch   *pebble.Batch
	now     int64
	dropped []span
}

func (j *Journal) commit(fill func(*writer)) error {
	if err := j.use(); err != nil {
		return err
	}
	defer j.users.Done()
	j.committing.Lock()
	defer j.committing.Unlock()
	w := writer{index: j.index, journal: j, batch: j.db.NewBatch(), now: j.now(&j.index)}
	defer w.batch.Close()
	w.commits++
	fill(&w)
	w.finish()
	if len(w.dropped) > 0 {
		dropped := slices.Concat(*j.dropped.Load(), w.dropped)
		j.dropped.Store(&dropped)
	}
	defer j.disk.await(patience)()
	if err := j.explain(w.batch.Commit(pebble.Sync)); err != nil {
		return err
	}
	j.folder.note(w.commits)
	j.publish(w.index)
	return nil
}

// now is the real time, but not before any that an index has.
func (j *Journal) now(x *index) int64 {
	return max(j.options.Now().UnixNano(), x.head.at, x.lastMark().At)
}

func (j *Journal) publish(next index) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.index.head.Result != next.head.Result || j.index.head.Rejected != next.head.Rejected {
		close(j.grown)
		j.grown = make(chan struct{})
	}
	if len(next.trimPoints) > len(j.index.trimPoints) || next.full != j.index.full {
		select {
		case j.trimDue <- struct{}{}:
		default:
		}
	}
	j.index = next
}

func (w *writer) add(b *Batch) {
	// Entries go before a checkpoint if their numbers do, since its mark counts their bytes.
	entries, records := b.Entries, b.Records
	for _, c := range b.Checkpoints {
		entries, records = w.addThrough(c.Number, entries, records)
		w.addCheckpoint(c)
	}
	w.addThrough(^uint64(0), entries, records)
	w.addResults(b.Results)
	for lines := range slices.Chunk(b.Rejected, blockRows) {
		w.head.Rejected, w.head.at = w.head.Rejected+uint64(len(lines)), w.now
		w.head.rejectedBytes += w.put(key(rejectedKey, w.head.Rejected), bytes.Join(lines, nil))
	}
	for name, note := range b.Notes {
		if note == nil {
			_ = w.batch.Delete(keyOfNote(name), nil)
		} else {
			w.set(keyOfNote(name), note)
		}
	}
	for name, reply := range b.Replies {
		w.put(keyOfReply(periodOf(w.now), name), reply)
	}
}

// addThrough adds the entries and records up to a number, and returns the rest.
func (w *writer) addThrough(number uint64, entries []NewEntry, records []Record) ([]NewEntry, []Record) {
	for ; len(entries) > 0 && entries[0].Number <= number; entries = entries[1:] {
		data := entries[0].Append(w.journal.plain[:0])
		if cap(data) <= mostMemtable {
			w.journal.plain = data
		}
		w.head.entryBytes += w.put(key(entryKey, entries[0].Number), data)
		w.head.Number = max(w.head.Number, entries[0].Number)
	}
	for ; len(records) > 0 && records[0].Number <= number; records = records[1:] {
		w.recordBytes += w.put(key(recordKey, records[0].Number, records[0].Ordinal), records[0].Data)
	}
	return entries, records
}

func (w *writer) addCheckpoint(c Checkpoint) {
	c.At = w.now
	m := mark{Checkpoint: c, bytes: w.recordBytes, entryBytes: w.head.entryBytes}
	m.isMilestone = c.Kind == Switch || c.Kind == Full && w.journal.isMilestoneDue(&w.index, w.now)
	w.set(key(markKey, c.Number), m.encode())
	w.addMark(m)
	w.head.Number, w.recordBytes = max(w.head.Number, c.Number), 0
}

func (w *writer) addResults(results []live.Result) {
	var block wire.Writer
	for i := range results {
		r := &results[i]
		block.Uint(r.Seq)
		for _, text := range []string{r.Channel, r.Rule, r.Key, r.Tag} {
			block.Text(text)
		}
		block.Bytes(r.Line)
		if len(block.Buf) >= blockBytes || i == len(results)-1 {
			w.head.resultBytes += w.put(key(resultKey, r.Seq), block.Buf)
			w.head.Result, w.head.at, block.Buf = r.Seq, w.now, block.Buf[:0]
		}
	}
}

// finish moves the head on.
func (w *writer) finish() {
	if w.journal.isTrimPointDue(&w.index, w.now) {
		w.trimPoints = append(w.trimPoints, trimPoint{w.commits, w.head})
		w.set(key(trimPointKey, w.commits), w.head.encode())
	}
	if w.commits > 1 {
		_ = w.batch.SingleDelete(key(headKey, w.commits-1), nil) // which leaves nothing behind, as it was set only once
	}
	w.set(key(headKey, w.commits), w.head.encode())
}

func (w *writer) set(key, data []byte) { _ = w.batch.Set(key, data, nil) }

// put compresses a value, and returns about how much room it takes.
func (w *writer) put(key, data []byte) uint64 {
	packed := s2.Encode(w.journal.packed[:cap(w.journal.packed)], data)
	w.set(key, packed)
	if cap(packed) <= mostMemtable {
		w.journal.packed = packed
	}
	return uint64(len(packed) + keyBytes)
}

func (w *writer) drop(s span) {
	_ = w.batch.DeleteRange(s.start, s.end, nil)
	w.dropped = append(w.dropped, s)
}
