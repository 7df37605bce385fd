package slot

import (
	"time"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine/order"
)

// lookahead is how far beyond the clock's limit a notice looks. The limit runs on for a poll or two before that is used.
const lookahead = int64(250 * time.Millisecond)

// A due is what a notice says of the things that wait for the clock. See [record.Progress].
type due struct{ first, last int64 }

var nothingDue = due{record.Never, record.LongAgo}

// Progress returns how far it has come, and what is due. Saved is the caller's to fill in, who knows what is stored.
//
// In the middle of a tick it repeats what was due after the one before. While ticks follow each other closely,
// only such notices reach the clock, since it does not wait for that of a last stage.
func (s *Slot) Progress() record.Progress {
	if s.round == nil {
		s.due = s.findDue()
	}
	return record.Progress{Slot: s.options.ID, Step: s.step, Due: s.due.first, Last: s.due.last}
}

func (s *Slot) findDue() due {
	if s.rules == nil {
		return nothingDue
	}
	shard, waiting := s.rules.shard, s.held.waiting(s.rules.version)
	first := waiting.earliest()
	if s.limit == record.LongAgo {
		if next, ok := shard.NextFiring(); ok {
			first = min(first, next)
		}
		return due{first, record.LongAgo}
	}
	if first, _ = shard.FirstFiring(first); first == record.Never {
		return due{first, first}
	}
	// Events go first, since they may cancel the firings after them.
	before := order.Add(max(s.limit, first), lookahead)
	if waiting.earliest() < before {
		return due{first, waiting.lastBefore(before)}
	}
	if last, ok := shard.LastFiring(before); ok {
		return due{first, last}
	}
	return due{first, first}
}
