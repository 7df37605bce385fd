// Package order puts input into the order in which it takes effect: by time, channel, `@order` and then position.
//
// A [Sorter] orders one file. It keeps a watermark, below which no event is admitted: the newest time seen
// less the lateness, raised further by `$clock` rows. Events up to the watermark are released and the
// others are held. Sorting a whole file is the case of an endless lateness, so one mechanism serves both.
// With an `@order`, events at the watermark are held too, since one that is still to come may go before them.
//
// Events travel packed, in buffers that also share them out among the shards. A chunk that is in order is passed on
// as it is, but for any end of it that is above the watermark, so it costs the same however many events it has.
// What is to be held becomes one sorted run, and releasing merges the runs into a new buffer.
// When they outgrow their memory they are merged into one run on disk.
//
// [Merge] joins ordered streams, such as those and a [Backlog], and [Repeats] then finds the events that `@id` drops.
//
// Live input cannot be asked for its next rows, so it is pushed into a [Hold], which has the same runs.
//
// For n events in r runs or streams, the work is O(n log r) beside the sorting of each chunk.
package order

import (
	"math"

	"cep/runtime/internal/engine"
)

// The times before and after all others.
const (
	Start int64 = math.MinInt64
	End   int64 = math.MaxInt64
)

// Clock is the Type of a `$clock` row, which travels among the events.
const Clock = -1

// batchEvents is about the most events that are put together for one batch: enough to pay for
// a round of the engine's threads, and few enough to stay in the cache.
const batchEvents = 4096

// A Batch is the next part of a stream.
//
// A late event comes first in its batch, and takes effect at the Until of the batch before.
type Batch struct {
	Events engine.Range // in order, and none after Until
	Until  int64        // no event that is still to come is earlier, unless it is late; End in the last batch
}

// A Stream gives events in order.
type Stream interface {
	// Next must not be called again after a batch that reaches End.
	Next() (Batch, error)
	// Release says that the batches so far are no longer needed. Until then they all stay good.
	Release()
}

// Add returns t+d, stopping at Start and End.
func Add(t, d int64) int64 {
	switch sum := t + d; {
	case d > 0 && sum < t:
		return End
	case d < 0 && sum > t:
		return Start
	default:
		return sum
	}
}
