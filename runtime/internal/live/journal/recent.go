package journal

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"cep/runtime/internal/live"
)

// RecentResults visits those that are kept and have a number below before, newest first, until visit returns false.
func (j *Journal) RecentResults(before uint64, visit func(live.Result) bool) error {
	ends, _ := j.Ends()
	return j.scanBack(resultKey, j.Trimmed().Result, min(before, ends.Result+1), func(_ uint64, block []byte) (bool, error) {
		results, err := j.appendResults(nil, block, 0)
		if err != nil {
			return false, err
		}
		for _, result := range slices.Backward(results) {
			if result.Seq < before && !visit(result) {
				return false, nil
			}
		}
		return true, nil
	})
}

// RecentRejected does the same for rejected rows.
func (j *Journal) RecentRejected(before uint64, visit func(number uint64, line []byte) bool) error {
	ends, _ := j.Ends()
	return j.scanBack(rejectedKey, j.Trimmed().Rejected, min(before, ends.Rejected+1), func(number uint64, block []byte) (bool, error) {
		for _, line := range slices.Backward(slices.Collect(bytes.Lines(block))) {
			if number < before && !visit(number, line) {
				return false, nil
			}
			number--
		}
		return true, nil
	})
}

// scanBack visits the blocks that hold the numbers between two, exclusive, from the last to the first.
// A block lies under the number of its last item, so the one that is visited first may also hold later items.
func (j *Journal) scanBack(kind byte, after, before uint64, visit func(last uint64, block []byte) (goOn bool, err error)) error {
	if before <= after+1 {
		return nil
	}
	if err := j.use(); err != nil {
		return err
	}
	defer j.users.Done()
	it, err := j.from.NewIter(&pebble.IterOptions{LowerBound: key(kind, after+1), UpperBound: key(kind, math.MaxUint64)})
	if err != nil {
		return err
	}
	for goOn := it.SeekGE(key(kind, before-1)); goOn; goOn = goOn && err == nil && it.Prev() {
		var block []byte
		if block, err = j.unpack(it.Value()); err == nil { // a failure to read the value is the iterator's, and Close tells it
			goOn, err = visit(binary.BigEndian.Uint64(it.Key()[1:]), block)
		}
	}
	if failure := it.Close(); failure != nil {
		return j.explain(j.unreadable(failure))
	}
	return err
}
