package journal

import (
	"bytes"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/klauspost/compress/s2"

	"cep/internal/wire"
	"cep/runtime/internal/live"
)

// blockBytes is about the most results or rejected rows that are stored under one key.
const blockBytes = 64 << 10

// A Batch is what is stored together or not at all.
type Batch struct {
	Entries     []Entry
	Records     []Record
	Checkpoints []Checkpoint // whose records are in this batch or in earlier ones
	Results     []live.Result
	Rejected    [][]byte          // lines, which are numbered as they are stored
	Notes       map[string][]byte // nil deletes one
}

// An Entry is one thing that happened.
type Entry struct {
	Number uint64
	Data   []byte
}

// A Record is one of a checkpoint's.
type Record struct {
	Number, Ordinal uint64
	Data            []byte
}

// Commit stores some batches, and returns once they outlast a crash.
func (j *Journal) Commit(batches ...*Batch) error {
	j.committing.Lock()
	defer j.committing.Unlock()
	before, _ := j.Ends()
	w := writer{batch: j.db.NewBatch(), ends: before}
	defer w.batch.Close()
	for _, b := range batches {
		w.add(b)
	}
	if err := w.batch.Commit(pebble.Sync); err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.ends = w.ends; before.Result != w.ends.Result || before.Rejected != w.ends.Rejected {
		close(j.grown)
		j.grown = make(chan struct{})
	}
	return nil
}

// A writer fills a batch of pebble's. Only one with an index can fail before it is committed.
type writer struct {
	batch  *pebble.Batch
	ends   Ends
	packed []byte
}

func (w *writer) add(b *Batch) {
	for _, e := range b.Entries {
		w.put(key(entryKey, e.Number), e.Data)
		w.ends.Number = max(w.ends.Number, e.Number)
	}
	for _, r := range b.Records {
		w.put(key(recordKey, r.Number, r.Ordinal), r.Data)
	}
	for _, c := range b.Checkpoints {
		_ = w.batch.Set(key(markKey, c.Number), []byte{byte(c.Kind)}, nil)
		w.ends.Number = max(w.ends.Number, c.Number)
	}
	w.addResults(b.Results)
	for lines := range slices.Chunk(b.Rejected, 256) {
		w.ends.Rejected += uint64(len(lines))
		w.put(key(rejectedKey, w.ends.Rejected), bytes.Join(lines, nil))
	}
	for name, note := range b.Notes {
		if note == nil {
			_ = w.batch.Delete(append([]byte{noteKey}, name...), nil)
		} else {
			_ = w.batch.Set(append([]byte{noteKey}, name...), note, nil)
		}
	}
}

func (w *writer) put(key, data []byte) {
	w.packed = s2.Encode(w.packed[:cap(w.packed)], data)
	_ = w.batch.Set(key, w.packed, nil)
}

func (w *writer) addResults(results []live.Result) {
	var block wire.Writer
	for i := range results {
		r := &results[i]
		block.Uint(r.Seq)
		for _, text := range []string{r.Channel, r.Rule, r.Key, r.Tag} {
			block.Text(text)
		}
		if block.Bytes(r.Line); len(block.Buf) >= blockBytes || i == len(results)-1 {
			w.put(key(resultKey, r.Seq), block.Buf)
			w.ends.Result, block.Buf = r.Seq, block.Buf[:0]
		}
	}
}

// Note returns one that a batch has stored, or nil.
func (j *Journal) Note(name string) ([]byte, error) { return j.get(append([]byte{noteKey}, name...)) }
