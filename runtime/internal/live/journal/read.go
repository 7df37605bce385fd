package journal

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math"

	"github.com/cockroachdb/pebble/v2"
	"github.com/klauspost/compress/s2"

	"cep/internal/wire"
	"cep/runtime/internal/live"
)

// readBytes is about the most results or rejected rows that are returned at a time.
const readBytes = 1 << 20

// errEnough ends a scan early.
var errEnough = errors.New("enough")

// A reader reads a journal as it is, or as it was.
type reader struct {
	journal *Journal
	from    pebble.Reader
}

func key(kind byte, numbers ...uint64) []byte {
	key := []byte{kind}
	for _, n := range numbers {
		key = binary.BigEndian.AppendUint64(key, n)
	}
	return key
}

// get returns nil for a key that is not there.
func (r reader) get(key []byte) ([]byte, error) {
	if err := r.journal.use(); err != nil {
		return nil, err
	}
	defer r.journal.users.Done()
	data, closer, err := r.from.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, r.journal.explain(r.journal.unreadable(err))
	}
	return append([]byte{}, data...), closer.Close()
}

// scan visits the values under a letter whose first numbers lie between two, inclusive. Each is good during the call.
func (r reader) scan(kind byte, from, through uint64, visit func(number uint64, data []byte) error) error {
	if from > through {
		return nil
	}
	return r.scanKeys(span{key(kind, from), key(kind, through, math.MaxUint64)}, func(key, data []byte) error {
		return visit(binary.BigEndian.Uint64(key[1:]), data)
	})
}

// scanKeys visits the keys of a span in order, until visit fails. To stop early, that returns errEnough.
func (r reader) scanKeys(s span, visit func(key, data []byte) error) error {
	if err := r.journal.use(); err != nil {
		return err
	}
	defer r.journal.users.Done()
	it, err := r.from.NewIter(&pebble.IterOptions{LowerBound: s.start, UpperBound: s.end})
	if err != nil {
		return err
	}
	for valid := it.First(); valid; valid = err == nil && it.Next() {
		var data []byte
		if data, err = it.ValueAndErr(); err == nil {
			err = visit(it.Key(), data)
		}
	}
	if failure := it.Close(); failure != nil {
		return r.journal.explain(r.journal.unreadable(failure))
	}
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (r reader) scanPacked(kind byte, from, through uint64, visit func(number uint64, data []byte) error) error {
	return r.scan(kind, from, through, func(number uint64, packed []byte) error {
		data, err := r.unpack(packed)
		if err != nil {
			return err
		}
		return visit(number, data)
	})
}

func (r reader) unpack(packed []byte) ([]byte, error) {
	data, err := s2.Decode(nil, packed)
	if err != nil {
		return nil, r.journal.Damaged(err)
	}
	return data, nil
}

// Records visits those of the checkpoints whose numbers lie between two, inclusive. It may keep them.
func (r reader) Records(from, through uint64, visit func(record []byte) error) error {
	return r.scanPacked(recordKey, from, through, func(_ uint64, data []byte) error { return visit(data) })
}

// Entries visits those whose numbers lie between two, inclusive. It may keep them.
func (r reader) Entries(from, through uint64, visit func(Entry) error) error {
	return r.scanPacked(entryKey, from, through, func(number uint64, data []byte) error { return visit(Entry{number, data}) })
}

// Checkpoints returns those that are kept, in order. The first is a full one.
func (j *Journal) Checkpoints() []Checkpoint {
	x := j.current()
	return x.checkpoints()
}

// A Snapshot is all that was on disk at one moment, whatever is trimmed later. Until it is closed, that keeps its room.
type Snapshot struct {
	reader
	Ends  Ends
	index index
}

// Snapshot returns one that must be closed.
func (j *Journal) Snapshot() (*Snapshot, error) {
	if err := j.use(); err != nil {
		return nil, err
	}
	j.committing.Lock()
	defer j.committing.Unlock()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.snapshots++
	return &Snapshot{reader{j, j.db.NewSnapshot()}, j.index.head.Ends, j.index}, nil
}

// Checkpoints returns those that were kept, in order. The first is a full one.
func (s *Snapshot) Checkpoints() []Checkpoint { return s.index.checkpoints() }

// Close must be called once.
func (s *Snapshot) Close() {
	j := s.journal
	defer j.users.Done()
	_ = s.from.Close() // which never fails
	j.mu.Lock()
	defer j.mu.Unlock()
	j.snapshots--
}

// Results returns the next results after a number, of those that are on disk and are still kept.
func (j *Journal) Results(after uint64) (results []live.Result, err error) {
	ends, _ := j.Ends()
	if after >= ends.Result {
		return nil, nil
	}
	size := 0
	err = j.scanPacked(resultKey, after+1, ends.Result, func(_ uint64, block []byte) (err error) {
		if results, err = j.appendResults(results, block, after); err != nil {
			return err
		}
		size += len(block)
		if size >= readBytes {
			return errEnough
		}
		return nil
	})
	return results, err
}

// appendResults appends those of a block that come after a number. They borrow it.
func (j *Journal) appendResults(to []live.Result, block []byte, after uint64) ([]live.Result, error) {
	r := wire.NewReader(block)
	for r.More() {
		next := live.Result{Seq: r.Uint(), Channel: r.Text(), Rule: r.Text(), Key: r.Text(), Tag: r.Text(), Line: r.Bytes()}
		if next.Seq > after {
			to = append(to, next)
		}
	}
	if r.Err() != nil {
		return to, j.Damaged(r.Err())
	}
	return to, nil
}

// AwaitResults is Results, but waits until there are some.
func (j *Journal) AwaitResults(ctx context.Context, after uint64) ([]live.Result, error) {
	for {
		_, grown := j.Ends()
		if results, err := j.Results(after); err != nil || len(results) > 0 {
			return results, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-grown:
		}
	}
}

// Rejected returns the next rejected rows after a number, of those that are still kept, and the number of the last.
func (j *Journal) Rejected(after uint64) (lines [][]byte, through uint64, err error) {
	ends, _ := j.Ends()
	if after >= ends.Rejected {
		return nil, after, nil
	}
	size, through := 0, ends.Rejected // if all are trimmed
	err = j.scanPacked(rejectedKey, after+1, ends.Rejected, func(last uint64, block []byte) error {
		number := last - uint64(bytes.Count(block, []byte("\n")))
		for line := range bytes.Lines(block) {
			number++
			if number > after {
				lines = append(lines, line)
			}
		}
		size, through = size+len(block), last
		if size >= readBytes {
			return errEnough
		}
		return nil
	})
	return lines, through, err
}
