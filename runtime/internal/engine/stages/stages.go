// Package stages runs a whole network on several threads, with the results that one thread gives.
//
// There is a shard for each thread, and a stage runs a batch on all of them at once. Each puts what it emits for
// later stages in the outbox of the shard that wants it, which merges what it is sent by stamp when its stage starts.
// The results are merged likewise at the end.
package stages

import (
	"math"

	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/workers"
)

// A Group is the shards of one process. It serves one goroutine at a time.
type Group struct {
	program *engine.Program
	pool    *workers.Pool
	runs    int
	shards  []*engine.Shard
	members []member       // one for each of those
	buffer  *engine.Buffer // for Run
	batch   engine.Batch   // likewise
	pace    pace           // for Advance
	output  engine.Output  // likewise
	results merger[engine.Result]
	faults  merger[engine.Fault]
}

const (
	// minParallel is the least work, in events, that is worth waking other threads for.
	minParallel = 256
	// firstRuns are on the shards' own threads whatever their size. In them a shard makes the small objects that it writes
	// at every event, and those that one core made for two shards would share lines of the cache.
	firstRuns = 32
)

// New returns a group with a shard for each worker of the pool, and no sessions.
func New(p *engine.Program, pool *workers.Pool, options func(shard int) engine.Options) *Group {
	threads := pool.Size()
	g := &Group{program: p, pool: pool, members: make([]member, threads), buffer: p.NewBuffer(threads), pace: newPace(threads)}
	g.results.stamp = func(r *engine.Result) *engine.Stamp { return &r.Stamp }
	g.faults.stamp = func(f *engine.Fault) *engine.Stamp { return &f.Stamp }
	for i := range g.members {
		m := &g.members[i]
		g.shards = append(g.shards, p.NewShard(engine.Share{Index: i, Count: threads, AllZones: true}, options(i)))
		m.outbox, m.sent = make([][][]engine.Derived, p.Net.Stages), make([]int, p.Net.Stages)
		m.merger.stamp = func(d *engine.Derived) *engine.Stamp { return &d.Stamp }
	}
	return g
}

// Begin gives the time of the first event.
func (g *Group) Begin(t int64) {
	for _, shard := range g.shards {
		shard.Begin(t)
	}
}

// HasBegun reports whether any rule has its `started`.
func (g *Group) HasBegun() bool { return g.shards[0].HasBegun() }

// StopEvery keeps `every` from firing after an instant.
func (g *Group) StopEvery(last int64) {
	for _, shard := range g.shards {
		shard.StopEvery(last)
	}
}

// Run takes every stage through some events and up to until, as [engine.Shard.Run] describes.
// It appends the results and the faults to out, in order.
func (g *Group) Run(events []engine.Event, until int64, out *engine.Output) error {
	g.buffer.Reset()
	for i := range events {
		g.buffer.Add(&events[i])
	}
	g.batch = g.batch[:0].With(g.buffer.Since(0))
	return g.RunBatch(g.batch, until, out)
}

// RunBatch is Run for events that are in buffers already, which have a queue for each of the group's shards.
func (g *Group) RunBatch(batch engine.Batch, until int64, out *engine.Output) error {
	for stage := range g.program.Net.Stages {
		if err := g.runStage(stage, batch, until); err != nil {
			return err
		}
	}
	g.runs++
	for i := range g.members {
		g.results.add(g.members[i].output.Results)
		g.faults.add(g.members[i].output.Faults)
	}
	out.Results, out.Faults = g.results.appendTo(out.Results), g.faults.appendTo(out.Faults)
	for i := range g.members {
		g.members[i].reset()
	}
	return nil
}

func (g *Group) runStage(stage int, batch engine.Batch, until int64) error {
	work := batch.Len()
	for i := range g.members {
		work += g.members[i].sent[stage]
	}
	run := func(shard int) { g.run(shard, stage, batch, until) }
	switch {
	case g.runs < firstRuns:
		g.pool.All(run)
	case work >= minParallel:
		g.pool.Share(run)
	default:
		for shard := range g.members {
			run(shard)
		}
	}
	return g.failure()
}

// failure returns the first error that a shard has just met.
func (g *Group) failure() error {
	for i := range g.members {
		if err := g.members[i].err; err != nil {
			return err
		}
	}
	return nil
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

// FirstFiring returns when something is first due, if that is before a limit. Unlike NextFiring it is exact.
func (g *Group) FirstFiring(before int64) (int64, bool) {
	first := before
	for _, shard := range g.shards {
		first, _ = shard.FirstFiring(first)
	}
	return first, first < before
}
