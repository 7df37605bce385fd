package journal

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// The journal is trimmed at its old end, in steps. Entries can go only up to a full checkpoint, from which the rest can be
// replayed, so one is kept as a milestone after each eighth of the time or the size. Results and rejected rows go up to a trim point.
//
//	trimmed | M e e e e e e M e e e S e e e e e M e e e F e C e e C e
//
// Of the checkpoints before the last full one (F), only milestones (M) and switches (S) stay. F and its changes (C) are the
// state, and do not count towards the size.
const (
	milestones = 8
	trimPoints = 64
	trimEvery  = time.Second
	// fullPace spaces the milestones of a large state under a short time: this long for each byte of it.
	fullPace = 500 * time.Nanosecond
)

// A span is the keys from one up to another.
type span struct{ start, end []byte }

func spanOf(kind byte, from, until uint64) span { return span{key(kind, from), key(kind, until)} }

// budget is what trimming leaves. The rest of the size is for the next milestone's entries, and for pebble's logs.
func (j *Journal) budget() uint64 { return uint64(j.options.KeepSize) / 4 * 3 }

func (j *Journal) isMilestoneDue(x *index, now int64) bool {
	bytes := x.head.entryBytes - x.milestone.entryBytes
	span := max(j.options.Keep/milestones, time.Duration(x.full.bytes)*fullPace)
	return bytes >= max(uint64(j.options.KeepSize)/milestones, x.full.bytes) || bytes > 0 && now-x.milestone.At >= int64(span)
}

func (j *Journal) isTrimPointDue(x *index, now int64) bool {
	last := x.lastTrimPoint()
	bytes := x.head.resultBytes - last.resultBytes + x.head.rejectedBytes - last.rejectedBytes
	return bytes > uint64(j.options.KeepSize)/trimPoints || bytes > 0 && now-last.at >= int64(j.options.Keep/trimPoints)
}

// WantsFull reports whether trimming needs a full checkpoint. It does not while the last one, of some number, is on its way.
func (j *Journal) WantsFull(last uint64) bool {
	x := j.current()
	return x.full.Number >= last && j.isMilestoneDue(&x, j.now(&x))
}

// KeepTrimmed trims whenever time or a commit may have let it, until the context ends or the journal fails.
func (j *Journal) KeepTrimmed(ctx context.Context, taken func() uint64) error {
	ticker := time.NewTicker(trimEvery)
	defer ticker.Stop()
	for {
		if err := j.Trim(ctx, taken()); err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-j.disk.alive.Done():
			return j.disk.err()
		case <-ticker.C:
		case <-j.trimDue:
		}
	}
}

// Trimmed returns the last numbers that are gone.
func (j *Journal) Trimmed() Ends { return j.current().tail.Ends }

// IsFull reports whether the results after a number leave no room within the size.
func (j *Journal) IsFull(after uint64) bool {
	x := j.current()
	taken := x.tail.resultBytes
	for i := 0; i < len(x.trimPoints) && x.trimPoints[i].Result <= after; i++ {
		taken = max(taken, x.trimPoints[i].resultBytes)
	}
	return after < x.head.Result && x.head.resultBytes-taken >= j.budget()
}

// Trim drops what is beyond the time or the size, but no result after a number, and frees its room on the disk.
func (j *Journal) Trim(ctx context.Context, taken uint64) error {
	j.trimming.Lock()
	defer j.trimming.Unlock()
	if !j.HasRoomToTidy() {
		return j.disk.err()
	}
	x := j.current()
	now := j.now(&x)
	expired := false
	err := j.scan(replyKey, 0, oldestPeriod(now)-1, func(uint64, []byte) error {
		expired = true
		return errEnough
	})
	if err != nil {
		return err
	}
	tail := j.nextTail(&x, now, taken)
	if expired || tail != x.tail || slices.ContainsFunc(x.marks, x.isSpare) || j.isTrimPointDue(&x, now) {
		err := j.commit(func(w *writer) {
			w.trimTo(tail)
			if expired {
				w.drop(spanOf(replyKey, 0, oldestPeriod(now)))
			}
		})
		if err != nil {
			return err
		}
	}
	return j.purge(ctx)
}

// nextTail returns the earliest that leaves nothing too old, nor too much.
func (j *Journal) nextTail(x *index, now int64, taken uint64) tally {
	var times []int64
	for _, s := range x.trimPoints {
		times = append(times, s.at)
	}
	for _, m := range x.marks {
		if m.Kind != Changes {
			times = append(times, m.At)
		}
	}
	slices.Sort(times)
	horizon := now - int64(j.options.Keep)
	tail := x.tailAt(horizon, taken)
	for _, at := range times {
		if at > horizon && x.bytesAfter(tail) > j.budget() {
			tail = x.tailAt(at, taken)
		}
	}
	return tail
}

// tailAt returns the tail that drops all it can of what was stored by some time.
func (x *index) tailAt(horizon int64, taken uint64) tally {
	tail := x.tail
	for _, m := range x.marks {
		if m.Kind != Changes && m.At <= horizon && m.Number > x.marks[0].Number && !x.isSpare(m) {
			tail.Number, tail.entryBytes = m.Number-1, m.entryBytes
		}
	}
	for _, s := range x.trimPoints {
		if s.at <= horizon && s.Rejected > tail.Rejected {
			tail.Rejected, tail.rejectedBytes = s.Rejected, s.rejectedBytes
		}
		if s.at <= horizon && s.Result > tail.Result && s.Result <= taken {
			tail.Result, tail.resultBytes, tail.at = s.Result, s.resultBytes, s.at
		}
	}
	return tail
}

// isSpare reports whether neither a recovery nor trimming needs a checkpoint any more.
func (x *index) isSpare(m mark) bool {
	return m.Number < x.full.Number && !m.isMilestone && m.Number != x.marks[0].Number
}

func (x *index) bytesAfter(tail tally) uint64 {
	bytes := x.head.entryBytes - tail.entryBytes + x.head.resultBytes - tail.resultBytes + x.head.rejectedBytes - tail.rejectedBytes
	for _, m := range x.marks {
		if m.Number > tail.Number && m.Number < x.full.Number && !x.isSpare(m) {
			bytes += m.bytes
		}
	}
	return bytes
}

// trimmedSpans returns the spans of the entries, records, results and rejected rows that have been trimmed.
func (x *index) trimmedSpans() (spans []span) {
	for _, s := range []struct {
		kind byte
		last uint64
	}{{recordKey, x.tail.Number}, {entryKey, x.tail.Number}, {resultKey, x.tail.Result}, {rejectedKey, x.tail.Rejected}} {
		if s.last > 0 {
			spans = append(spans, spanOf(s.kind, 0, s.last+1))
		}
	}
	return spans
}

// trimTo drops all before a new tail, and the checkpoints after it that are spare.
func (w *writer) trimTo(tail tally) {
	before := w.trimmedSpans()
	w.tail = tail
	w.set([]byte{tailKey}, tail.encode())
	for _, s := range w.trimmedSpans() {
		if !slices.ContainsFunc(before, func(old span) bool { return slices.Equal(old.end, s.end) }) {
			w.drop(s)
		}
	}
	w.thinMarks()
	w.trimPoints = slices.DeleteFunc(slices.Clone(w.trimPoints), func(s trimPoint) bool {
		isUsed := s.Result <= tail.Result && s.Rejected <= tail.Rejected
		if isUsed {
			_ = w.batch.Delete(key(trimPointKey, s.commit), nil)
		}
		return isUsed
	})
}

func (w *writer) thinMarks() {
	var kept []mark
	from := uint64(0) // the first of a run that goes
	for _, m := range w.marks {
		if m.Number <= w.tail.Number || w.isSpare(m) && m.Number != w.tail.Number+1 {
			if from == 0 {
				from = m.Number
			}
			continue
		}
		if from != 0 {
			w.drop(spanOf(recordKey, from, m.Number))
			_ = w.batch.DeleteRange(key(markKey, from), key(markKey, m.Number), nil)
		}
		kept, from = append(kept, m), 0
	}
	w.marks = kept
}

// purge has pebble rewrite or delete the files that hold what has been dropped, unless a snapshot would keep that there.
func (j *Journal) purge(ctx context.Context) error {
	if err := j.use(); err != nil {
		return err
	}
	defer j.users.Done()
	j.mu.Lock()
	isRead := j.snapshots > 0
	j.mu.Unlock()
	dropped := *j.dropped.Load()
	if isRead || len(dropped) == 0 {
		return nil
	}
	flushed, err := j.db.AsyncFlush()
	if err != nil {
		return j.explain(err)
	}
	select {
	case <-flushed:
	case <-j.disk.alive.Done():
	case <-ctx.Done():
	}
	for _, s := range dropped {
		if err := cmp.Or(j.disk.err(), ctx.Err()); err != nil {
			return err
		}
		if err := j.compact(s); err != nil {
			return err
		}
	}
	j.dropped.Store(new([]span)) // only the caller adds to them
	return nil
}

// compact runs to its end unless the disk fails, after which pebble may repeat other work for ever and never come to it.
//
// Pebble panics if it starts a compaction that was cancelled while it waited for its turn. So the scheduler is stopped
// first: it then starts none, and a failed disk needs none.
func (j *Journal) compact(s span) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	stop := context.AfterFunc(j.disk.alive, func() {
		j.scheduler.Unregister()
		cancel()
	})
	defer stop()
	return j.explain(j.db.Compact(ctx, s.start, s.end, false))
}
