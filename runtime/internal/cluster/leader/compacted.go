package leader

import (
	"fmt"
	"slices"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/clock"
	"cep/runtime/internal/cluster/record"
)

// Once a partition has been compacted, the broker may trim the originals, and no range is given what only the copy has.
// A table needs those rows. So before such entries are covered, the leader reads them from the copy. It tells the clock
// of them as a backlog, which holds the time back, and reads a piece whenever the clock finds the partition stuck.

// copyEnd returns how far the application will be given nothing that the compacted copy may have, or Origin.
func copyEnd(c broker.Cursor) record.Position {
	switch {
	case !c.Compacted:
		return record.Origin
	case c.Last.Entry < 0 || c.Acked.After(c.Horizon): // With no originals left, Acked may lie before them all.
		return c.Horizon
	default:
		return c.Acked
	}
}

// withhold keeps an answer from covering what is yet to be read from the copy. It reports whether there is any.
func (l *leader) withhold(q *clock.Question, a *answer) bool {
	end, unread := l.unreadCopies[q.Partition]
	if !unread {
		end = a.copyEnd
	}
	if !end.After(q.Covered) {
		delete(l.unreadCopies, q.Partition)
		return false
	}
	l.unreadCopies[q.Partition] = end
	a.Acked, a.Last = record.Origin, a.Last.Max(end)
	return true
}

// fillFromCopy takes in the next piece of the copy, if a table needs it, and returns how far that has come.
func (l *leader) fillFromCopy(q *clock.Question, tick *record.Tick, end record.Position) (record.Position, error) {
	ctx := l.lease.Ctx
	switch read, table, err := l.useOf(q.Partition.Topic, tick); {
	case err != nil || !read: // The next tick will have the program that reads it.
		return q.Covered, err
	case !table:
		return end, nil
	}
	messages, through, err := l.Broker.ReadCompacted(ctx, q.Partition, q.Covered, end, l.FillBytes)
	if err == nil {
		err = l.filler.Take(ctx, tick, q.Partition, slices.DeleteFunc(messages, func(m broker.Message) bool { return q.Taken.Has(m.Position) }))
	}
	if err != nil {
		return q.Covered, fmt.Errorf("cannot read the compacted copy of %v after %v: %w", q.Partition, q.Covered, err)
	}
	return through, nil
}

// useOf reports whether any of a tick's programs reads a topic, and whether any fills a table from it.
func (l *leader) useOf(topic string, tick *record.Tick) (read, table bool, err error) {
	programs, err := l.Node.Programs(l.lease.Ctx).Of(tick)
	for _, p := range programs {
		read = read || record.Reads(p, topic)
		table = table || record.FillsTable(p.Net.Program, topic)
	}
	return read, table, err
}
