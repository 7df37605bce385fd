package slot

import (
	"time"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine/order"
)

// lookahead is how far beyond the clock's limit a notice looks. The limit runs on for a poll or two before that is used.
const lookahead = int64(250 * time.Millisecond)

// Progress returns how far it has come, and what is due. Saved is the caller's to fill in, who knows what is stored.
func (s *Slot) Progress() record.Progress {
	p := record.Progress{Slot: s.options.ID, Step: s.step, Due: record.Never, Last: record.LongAgo}
	if s.rules == nil || s.round != nil {
		return p
	}
	shard, waiting := s.rules.shard, s.held.waiting(s.rules.version)
	if p.Due = waiting.earliest(); s.limit == record.LongAgo {
		if next, ok := shard.NextFiring(); ok {
			p.Due = min(p.Due, next)
		}
		return p
	}
	p.Due, _ = shard.FirstFiring(p.Due)
	if p.Last = p.Due; p.Due == record.Never {
		return p
	}
	// Events go first, since they may cancel the firings after them.
	before := order.Add(max(s.limit, p.Due), lookahead)
	if waiting.earliest() < before {
		p.Last = waiting.lastBefore(before)
	} else if last, ok := shard.LastFiring(before); ok {
		p.Last = last
	}
	return p
}
