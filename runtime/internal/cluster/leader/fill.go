package leader

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/clock"
	"cep/runtime/internal/cluster/record"
)

// A partition is stuck when no node reports its next entry. The message may be delayed, or wait in the broker behind
// others for a range that has paused. Or there may be no message: the entry is a marker or a chunk, or the ledger has
// ended. One cure serves them all. The leader reads on from there by itself, in order, and takes in what has not been
// reported. Whatever its reader passes over holds nothing. A range that is given such a message later drops it.

const (
	// fillTime is how long one poll may go on starting fills. The clock needs a new count of partitions every 2 s.
	fillTime = int64(500 * time.Millisecond)
	// fillSilence ends a fill whose last entries hold nothing that a reader is given.
	fillSilence = time.Second
)

var errSilence = errors.New("no further message")

// fillSome fills the partitions that are stuck, for as long as a poll may take. The next begins with another.
func (l *leader) fillSome(questions []clock.Question, tick *record.Tick, answers []answer) (err error) {
	deadline, first := l.Node.Now()+fillTime, l.fillNext
	for n := range answers {
		i := (first + n) % len(answers)
		q := &questions[i]
		if l.Node.Now() > deadline {
			q.Fill = record.Origin
		} else if q.Fill != record.Origin {
			l.fillNext = i + 1
		}
		if answers[i].given {
			err = cmp.Or(l.fill(q, tick, &answers[i]), err)
		}
	}
	return err
}

// fill moves an answer's Acked on, as far as it takes in a partition that is stuck.
func (l *leader) fill(q *clock.Question, tick *record.Tick, a *answer) (err error) {
	switch {
	case l.withhold(q, a):
		if q.Fill != record.Origin {
			a.Acked, err = l.fillFromCopy(q, tick, l.unreadCopies[q.Partition])
		}
	case q.Fill.Entry >= 0 && !a.Acked.After(q.Covered):
		a.Acked, err = l.fillFromOriginals(q, tick)
	}
	return err
}

// fillFromOriginals returns how far it has come.
func (l *leader) fillFromOriginals(q *clock.Question, tick *record.Tick) (record.Position, error) {
	// Behind an open transaction there is nothing to read yet.
	if end, err := l.Broker.End(l.lease.Ctx, q.Partition); err != nil || !end.After(q.Covered) {
		return q.Covered, err
	}
	messages, first, through, err := l.readOn(q)
	// Ledgers that the reader has passed over may live on in a compacted copy, and the admin API may not have said so.
	if passed := (record.Position{Ledger: first.Ledger, Entry: -1}); err == nil && passed.After(q.Covered) {
		if reached, err := l.fillFromCopy(q, tick, passed); reached != passed {
			return reached, err
		}
	}
	if err == nil {
		err = l.filler.Take(l.lease.Ctx, tick, q.Partition, messages)
	}
	if err != nil {
		return q.Covered, fmt.Errorf("cannot read %v after %v: %w", q.Partition, q.Covered, err)
	}
	return through, nil
}

// readOn returns the messages that have not been reported, of the entries from first through another.
func (l *leader) readOn(q *clock.Question) (messages []broker.Message, first, through record.Position, err error) {
	reader, err := l.Broker.FollowInput(l.lease.Ctx, q.Partition, q.Covered)
	if err != nil {
		return nil, q.Covered, q.Covered, err
	}
	defer l.Node.Go(reader.Close)
	first, through, whole := q.Covered, q.Covered, 0
	for bytes := 0; q.Fill.After(through) && (bytes < l.FillBytes || through == q.Covered); {
		ctx, cancel := l.Node.WithTimeout(l.lease.Ctx, fillSilence, errSilence)
		m, err := reader.Next(ctx)
		cancel()
		if errors.Is(err, errSilence) {
			break
		} else if err != nil {
			return nil, q.Covered, q.Covered, err
		}
		bytes += len(m.Payload)
		if !q.Taken.Has(m.Position) {
			messages = append(messages, m)
		}
		if !m.EndsEntry() {
			continue
		}
		if through == q.Covered {
			first = m.Position
		}
		through, whole = m.Position, len(messages)
		// From here on the reports are unbroken, and the clock can tell that for itself.
		if last := len(q.Taken) - 1; last >= 0 && q.Taken[last:].Has(through) {
			break
		}
	}
	return messages[:whole], first, through, nil
}
