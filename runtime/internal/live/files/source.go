package files

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/engine/workers"
	"cep/runtime/internal/live/decode"
)

var errInterrupted = errors.New("interrupted")

// A source hands a reader's chunks to a sorter, and reports bad and late rows in the order of their lines.
type source struct {
	reader
	ctx    context.Context
	feed   *feed
	sorter *order.Sorter

	lent     []*chunk // those that the sorter has read and not given back, the current one last
	spare    engine.Buffer
	problems []decode.Problem // those of the current chunk that have not been reported
}

// Read implements order.Source.
func (s *source) Read() (order.Chunk, error) {
	if s.queued == nil {
		s.start(s.ctx)
	}
	s.reportUpTo(math.MaxUint32)
	if err := s.feed.reports.flush(); err != nil {
		return order.Chunk{}, err
	}
	c, err := s.receive()
	if errors.Is(err, io.EOF) {
		s.problems, s.spare = nil, engine.Buffer{} // so that the chunks of many files do not add up
	}
	if err != nil {
		return order.Chunk{}, err
	}
	s.lent, s.problems = append(s.lent, c), c.Problems
	s.feed.chunks++
	s.feed.summary.count(s.input, &c.Chunk)
	s.feed.summary.counts.Add(c.Counts)
	if c.IsOrderly(s.job.lateness(s.input)) && c.First >= s.sorter.Watermark() {
		return order.Chunk{Rows: c.Events.Since(0), OnTime: true, Sorted: c.Sorted, First: c.First, Last: c.Last}, nil
	}
	return order.Chunk{Rows: c.All(c.at, &s.spare)}, nil
}

// Release implements order.Source.
func (s *source) Release(butLast bool) {
	done := len(s.lent)
	if butLast {
		done--
	}
	for _, c := range s.lent[:done] {
		s.refill(c)
	}
	s.lent = slices.Delete(s.lent, 0, done)
}

func (s *source) receive() (*chunk, error) {
	c, _ := workers.Await(s.pool, s.queued, s.ctx.Done())
	if c == nil {
		return nil, errInterrupted
	}
	if c.err != nil {
		return nil, c.err
	}
	workers.Await(s.pool, c.decoded, nil)
	return c, nil
}

func (s *source) reportUpTo(row uint32) {
	for ; len(s.problems) > 0 && s.problems[0].Pos.Index <= row; s.problems = s.problems[1:] {
		s.feed.beforeReport()
		s.feed.report(s.problems[0])
	}
}

// Late implements order.Source.
func (s *source) Late(e engine.Packed, l order.Late) (keep bool, err error) {
	if s.job.sortsWhole(s.input) && s.sorter.Watermark() > s.job.start {
		return false, errDisorder
	}
	isWanted, isMissed := order.UseOfLate(s.job.program, e)
	if isMissed {
		l.Ordered = s.job.program.Net.IsOrdered(s.input.channel) // the sorter may hold an instant for another reason
		s.reportUpTo(e.Pos().Index)
		s.feed.beforeReport()
		s.feed.report(s.lent[len(s.lent)-1].Late(e, l.Explain(true)))
	}
	return isWanted, nil
}
