package carry

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"cep/runtime/internal/cluster/application"
)

// brokerMemory is how long a broker remembers the numbers of a producer that has gone, unless it is set up otherwise.
const brokerMemory = 6 * time.Hour

// recover reads the logs, finishes the batches that are in doubt, and has the rest of the rows wait again.
func (l *lease) recover(ctx context.Context) error {
	histories := map[string]*history{} // by log
	for _, source := range l.sources {
		histories[source.logTopic.Name] = &history{source: source, places: map[int]string{}}
	}
	err := application.EachAtOnce(ctx, len(l.sources), func(ctx context.Context, i int) error {
		return l.sources[i].log.read(ctx, histories[l.sources[i].logTopic.Name])
	})
	if err != nil {
		return err
	}
	doubts := map[string][]*history{} // by producer
	for _, source := range l.sources {
		h := histories[source.logTopic.Name]
		switch wasBegun, err := h.wasBegun(histories); {
		case err != nil:
			return err
		case wasBegun:
			doubts[h.producer] = append(doubts[h.producer], h)
		default:
			l.merger.enqueue(h.sent)
		}
		source.places = h.places
		for _, part := range slices.Sorted(maps.Keys(h.queues)) {
			l.merger.enqueue(h.queues[part])
		}
	}
	for _, group := range doubts {
		if err := l.republish(ctx, group); err != nil {
			return err
		}
	}
	return nil
}

// wasBegun reports whether any rows of its last batch may have been published. None are before all its sources have logged it.
//
// The sources of a batch share its numbers. If one published its rows alone, those of another would pass for repeats.
func (h *history) wasBegun(histories map[string]*history) (bool, error) {
	if len(h.sent) == 0 {
		return false, nil
	}
	wasBegun := true
	for log, name := range h.sources {
		other := histories[log]
		if other == nil {
			return false, refusal{fmt.Errorf("the last `cep send --follow` of %s was cut short while it sent rows of %s too: "+
				"name both once more, and stop it with Ctrl-C or SIGTERM", h.source.title, name)}
		}
		wasBegun = wasBegun && (other.producer != h.producer || other.serial >= h.serial)
	}
	return wasBegun, nil
}

// republish sends the last rows of one producer again. Any of a batch before its last are all repeats.
func (l *lease) republish(ctx context.Context, group []*history) error {
	last := slices.MaxFunc(group, func(a, b *history) int { return cmp.Compare(a.serial, b.serial) })
	var messages []*message
	for _, h := range group {
		if h.serial == last.serial {
			messages = append(messages, h.sent...)
		}
	}
	slices.SortFunc(messages, func(a, b *message) int { return cmp.Compare(a.Number, b.Number) })
	if time.Since(last.written) > brokerMemory {
		l.log.Warn("the last sender was cut short so long ago that the broker may have forgotten it, and take its last rows twice",
			"rows", len(messages), "at", last.written)
	}
	p := l.newPublisher(last.producer)
	defer p.close()
	return p.publish(ctx, last.partitions, messages)
}
