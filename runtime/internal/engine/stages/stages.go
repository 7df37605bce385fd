// Package stages runs a whole network on several threads, with the results that one thread gives.
//
// Each thread has a shard. A stage runs a batch on all of them at once. What they emit for later stages
// is merged by stamp before the next stage starts on the same batch, and so are the results at the end.
package stages

import (
	"errors"
	"math"
	"slices"

	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/workers"
)

// A Group is the shards of one process. It serves one goroutine at a time.
type Group struct {
	pool    *workers.Pool
	stages  int
	runs    int
	shards  []*engine.Shard
	outputs []engine.Output
	errs    []error
	derived []engine.Derived
}

const (
	// minParallel is the least work, in events, that is worth waking other threads for.
	minParallel = 256
	// firstRuns are on all threads whatever their size. In them a shard makes the small objects that it writes
	// at every event, and those that one core made for two shards would share lines of the cache.
	firstRuns = 32
)

// New returns a group with a shard for each worker of the pool, and no sessions.
func New(p *engine.Program, c *workers.Pool, options func(shard int) engine.Options) *Group {
	threads := c.Size()
	g := &Group{pool: c, stages: p.Net.Stages, outputs: make([]engine.Output, threads), errs: make([]error, threads)}
	for i := range threads {
		g.shards = append(g.shards, p.NewShard(engine.Share{Index: i, Count: threads, AllZones: true}, options(i)))
	}
	return g
}

// Begin gives the time of the first event.
func (g *Group) Begin(t int64) {
	for _, shard := range g.shards {
		shard.Begin(t)
	}
}

// Run takes every stage through some events and up to until, as [engine.Shard.Run] describes.
// It appends the results and the faults to out, in order.
func (g *Group) Run(events []engine.Event, until int64, out *engine.Output) error {
	results, faults := len(out.Results), len(out.Faults)
	for stage := range g.stages {
		if err := g.runStage(stage, events, until); err != nil {
			return err
		}
		for i := range g.outputs {
			o := &g.outputs[i]
			out.Results, out.Faults = append(out.Results, o.Results...), append(out.Faults, o.Faults...)
			g.derived = append(g.derived, o.Derived...)
			o.Reset()
		}
		merge(g.derived, func(d *engine.Derived) engine.Stamp { return d.Stamp })
	}
	g.runs++
	clear(g.derived)
	g.derived = g.derived[:0]
	merge(out.Results[results:], func(r *engine.Result) engine.Stamp { return r.Stamp })
	merge(out.Faults[faults:], func(f *engine.Fault) engine.Stamp { return f.Stamp })
	return nil
}

func (g *Group) runStage(stage int, events []engine.Event, until int64) error {
	run := func(i int) { g.errs[i] = g.shards[i].Run(stage, events, g.derived, until, &g.outputs[i]) }
	if len(events)+len(g.derived) >= minParallel || g.runs < firstRuns {
		g.pool.All(run)
	} else {
		for i := range g.shards {
			run(i)
		}
	}
	return errors.Join(g.errs...)
}

// merge sorts by stamp what is made of a few runs that are each in order.
func merge[T any](items []T, stamp func(*T) engine.Stamp) {
	split := 1
	for split < len(items) && stamp(&items[split-1]).Compare(stamp(&items[split])) <= 0 {
		split++
	}
	if split >= len(items) {
		return
	}
	left, right := slices.Clone(items[:split]), items[split:]
	merge(right, stamp)
	for i := 0; len(left) > 0; i++ {
		if len(right) > 0 && stamp(&right[0]).Compare(stamp(&left[0])) < 0 {
			items[i], right = right[0], right[1:]
		} else {
			items[i], left = left[0], left[1:]
		}
	}
}

// NextFiring returns a time before which the clock makes no rule fire, unless no rule waits for the clock at all.
func (g *Group) NextFiring() (int64, bool) {
	next := int64(math.MaxInt64)
	for _, shard := range g.shards {
		if t, ok := shard.NextFiring(); ok {
			next = min(next, t)
		}
	}
	return next, next != math.MaxInt64
}

// Usage returns what each rule holds and has done, on all shards together.
func (g *Group) Usage() []engine.Usage {
	total := g.shards[0].Usage()
	for _, shard := range g.shards[1:] {
		for rule, usage := range shard.Usage() {
			total[rule].Add(usage)
		}
	}
	return total
}

// Counts returns the oddities that all shards have met.
func (g *Group) Counts() engine.Counts {
	var total engine.Counts
	for _, shard := range g.shards {
		total.Add(shard.Counts())
	}
	return total
}

// Checkpoint writes the whole state, as records that are good only during each call.
func (g *Group) Checkpoint(write func(record []byte) error) error {
	// Each shard writes its copy of the tables and replicated windows, and the last one restored counts.
	// That must be the first shard's, since only it has what pinned rules emit for each other.
	for _, shard := range slices.Backward(g.shards) {
		if err := shard.Checkpoint(true, write); err != nil {
			return err
		}
	}
	return nil
}

// Adopt applies one record of a checkpoint, which a group of any program and number of threads may have written.
func (g *Group) Adopt(record []byte) error {
	for _, shard := range g.shards {
		if err := shard.Adopt(record); err != nil {
			return err
		}
	}
	return nil
}
