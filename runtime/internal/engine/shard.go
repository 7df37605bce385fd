package engine

import (
	"cmp"
	"math"
	"slices"

	"cep/runtime/internal/engine/internal/row"
	"cep/runtime/internal/engine/internal/timer"
)

// Options say how a shard keeps its sessions. None of them affects results.
type Options struct {
	Checkpoints bool  // track what changes, for checkpoints that are not full
	Store       Store // where sessions go beyond Memory; if nil, all stay in memory
	Memory      int64
	IndexFrom   int        // the size from which a key's window or attempts are indexed; 0 for the default
	Trace       func(Note) // if set, it is told why each rule does what it does
}

// defaultIndexFrom is about where an index starts to be quicker than a scan.
const defaultIndexFrom = 24

// A Store holds the sessions of one shard that do not fit in memory. It copies what it is given.
type Store interface {
	Put(key, data []byte) error
	Get(key []byte) ([]byte, error)
	Scan(prefix []byte, visit func(rest, data []byte) error) error
	Delete(key []byte) error
}

// A Shard runs the network for one share of the keys. It serves one goroutine at a time.
type Shard struct {
	program *Program
	share   Share
	options Options
	router  *Router // for emitted events
	packing packing

	stages    []*stage
	rules     []*rule     // made when first needed: most of a large program's rules never are
	variables []*variable // likewise
	targets   []*target   // for each input; likewise
	started   []int64     // for each rule; Never until it has seen the start
	begun     bool        // every rule has
	startKept bool        // a checkpoint says so

	everyUntil int64 // see StopEvery

	sets   []*sessions // of all stages
	pool   row.Pool
	memory memory
	err    error // the store's first failure, after which nothing is to be trusted
	_      padding
}

// padding keeps what two threads write out of one line of the cache.
type padding [64]byte

// NewShard returns a shard with no sessions.
func (p *Program) NewShard(share Share, o Options) *Shard {
	o.IndexFrom = cmp.Or(o.IndexFrom, defaultIndexFrom)
	if o.Trace != nil {
		o.IndexFrom = math.MaxInt // an index skips what a trace is to tell
	}
	s := &Shard{
		program: p, share: share, options: o, router: p.NewRouter(), memory: newMemory(o),
		rules: make([]*rule, len(p.rules)), variables: make([]*variable, len(p.Net.States)), targets: make([]*target, len(p.inputs)),
		started: slices.Repeat([]int64{timer.Never}, len(p.rules)), everyUntil: timer.Never,
	}
	for i := range p.Net.Stages {
		s.stages = append(s.stages, newStage(s, i))
	}
	return s
}

// Begin gives the time of the first event, which `started` is, to the rules that have none yet.
func (s *Shard) Begin(t int64) {
	if s.begun {
		return
	}
	for i := range s.started {
		if s.started[i] == timer.Never {
			s.started[i], s.startKept = t, false
			s.startEvery(i)
		}
	}
	s.begun = true
}

// Run takes a stage through a batch. It gives its rules the events and derived events that the share owns,
// fires their timers that are due before until, and appends what comes of it to out.
//
// Both lists are in order, with late events first, and lie between the last until and this one, inclusive.
// An error comes from the store. It spoils the shard, and the output of this run.
func (s *Shard) Run(stage int, events []Event, derived []Derived, until int64, out *Output) error {
	s.stages[stage].run(s.pack(stage, events), 0, derived, until, out)
	return s.err
}

// RunBatch is Run for events that are in buffers already, which have a queue for each shard of the process.
func (s *Shard) RunBatch(stage int, batch Batch, derived []Derived, until int64, out *Output) error {
	s.stages[stage].run(batch, s.share.Index, derived, until, out)
	return s.err
}

// NextFiring returns a time before which the clock makes no rule fire, unless no rule waits for the clock at all.
// It costs nothing, and may be too early: FirstFiring is exact.
func (s *Shard) NextFiring() (int64, bool) {
	next := timer.Never
	for _, st := range s.stages {
		next = min(next, st.nextDue())
	}
	return next, next != timer.Never
}

// Usage returns what each rule holds and has done.
func (s *Shard) Usage() []Usage {
	usage := make([]Usage, len(s.rules))
	for i, r := range s.rules {
		if r != nil {
			usage[i] = Usage{
				Sessions: r.sessions.Len(), Spilled: r.sessions.spilled, Waiting: r.sessions.waiting,
				Bytes: r.sessions.heap.Used(), Firings: r.firings,
			}
			if r.Every != nil {
				usage[i].Waiting = 0 // it always has a next firing, and holds nothing back for it
			}
			if r.common != nil {
				usage[i].Bytes += r.common.sessions.heap.Used()
			}
		}
	}
	return usage
}

// Sessions returns how many entries the shard keeps, for rules, states and tables together.
func (s *Shard) Sessions() (count int) {
	for _, st := range s.stages {
		count += st.sessions
	}
	return count
}

// Counts returns the oddities that the shard has met since it was made.
func (s *Shard) Counts() Counts {
	counts := s.router.Counts
	for _, r := range s.rules {
		if r != nil {
			counts.DivisionsByZero += r.env.DivisionsByZero
		}
	}
	return counts
}

func (s *Shard) rule(index int) *rule {
	if s.rules[index] == nil {
		s.rules[index] = newRule(s, index)
	}
	return s.rules[index]
}

func (s *Shard) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}
