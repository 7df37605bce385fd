package journal

import (
	"bytes"
	"context"
	"fmt"
	"math"

	"github.com/klauspost/compress/s2"

	"cep/internal/wire"
	"cep/runtime/internal/live"
)

// readBytes is about the most results or rejected rows that are returned at a time.
const readBytes = 1 << 20

// A Checkpoint is the state after all entries with lower numbers.
type Checkpoint struct {
	Number uint64
	Kind   Kind
}

// A Kind is a sort of checkpoint.
type Kind uint8

// The kinds are stored, so their numbers never change.
const (
	Changes Kind = iota // since the checkpoint before
	Full
	Switch // a full one that does not follow from the entries: the first, or that of a deploy
)

// Checkpoints returns those that are kept, in order.
func (j *Journal) Checkpoints() (all []Checkpoint, err error) {
	err = j.scan(markKey, 0, math.MaxUint64, func(number uint64, kind []byte) error {
		all = append(all, Checkpoint{number, Kind(kind[0])})
		return nil
	})
	return all, err
}

// Records visits those of the checkpoints whose numbers lie between two, inclusive. It may keep them.
func (j *Journal) Records(from, through uint64, visit func(record []byte) error) error {
	return j.scanPacked(recordKey, from, through, func(_ uint64, data []byte) error { return visit(data) })
}

// Entries visits those whose numbers lie between two, inclusive. It may keep them.
func (j *Journal) Entries(from, through uint64, visit func(Entry) error) error {
	return j.scanPacked(entryKey, from, through, func(number uint64, data []byte) error { return visit(Entry{number, data}) })
}

func (j *Journal) scanPacked(kind byte, from, through uint64, visit func(number uint64, data []byte) error) error {
	return j.scan(kind, from, through, func(number uint64, packed []byte) error {
		data, err := s2.Decode(nil, packed)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrDamaged, err)
		}
		return visit(number, data)
	})
}

// Results returns the next results after a number, of those that are on disk and are still kept.
func (j *Journal) Results(after uint64) (results []live.Result, err error) {
	ends, _ := j.Ends()
	size := 0
	err = j.scanPacked(resultKey, after+1, ends.Result, func(_ uint64, block []byte) error {
		r := wire.NewReader(block)
		for r.More() {
			if next := (live.Result{Seq: r.Uint(), Channel: r.Text(), Rule: r.Text(), Key: r.Text(), Tag: r.Text(), Line: r.Bytes()}); next.Seq > after {
				results = append(results, next)
			}
		}
		if size += len(block); r.Err() == nil && size >= readBytes {
			return errEnough
		}
		return r.Err()
	})
	return results, err
}

// AwaitResults is Results, but waits until there are some.
func (j *Journal) AwaitResults(ctx context.Context, after uint64) ([]live.Result, error) {
	for ends, grown := j.Ends(); ends.Result <= after; ends, grown = j.Ends() {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-grown:
		}
	}
	return j.Results(after)
}

// Rejected returns the next rejected rows after a number, and the number of the last.
func (j *Journal) Rejected(after uint64) (lines [][]byte, through uint64, err error) {
	ends, _ := j.Ends()
	size, through := 0, after
	err = j.scanPacked(rejectedKey, after+1, ends.Rejected, func(last uint64, block []byte) error {
		number := last - uint64(bytes.Count(block, []byte("\n")))
		for line := range bytes.Lines(block) {
			if number++; number > after {
				lines = append(lines, line)
			}
		}
		if size, through = size+len(block), last; size >= readBytes {
			return errEnough
		}
		return nil
	})
	return lines, through, err
}
