package clock

import (
	"slices"
	"strings"
	"testing"
	"time"

	"cep/compiler"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
	"cep/stdlib"
)

const (
	ms     = int64(time.Millisecond)
	second = int64(time.Second)
	epoch  = 1_800_000_000 * second
	past   = epoch - 1_000_000*second
)

const plain = `
event Order { id: int @key at: time @time }
rule seen { on Order emit Seen { id } }`

// A rig is a clock with prompt slots and a prompt broker, on virtual time.
type rig struct {
	*testing.T
	options Options
	clock   *Clock
	now     int64
	cursors []Cursor
	state   []byte
	log     [][]byte

	due     int64                    // what slots say that they wait for
	absent  func(record.SlotID) bool // these slots do nothing
	unread  bool                     // the clock's log does not arrive
	ticks   []*record.Tick
	pace    record.Pace
	polls   int
	commits int
}

func newRig(t *testing.T, partitions int, idle int64, sources ...string) *rig {
	var programs []*engine.Program
	for _, source := range sources {
		compiled, err := compiler.CompileText("test.cep", source, compiler.Options{})
		if err != nil {
			t.Fatal(err)
		}
		p, err := engine.Load(compiled.Network, stdlib.Standard())
		if err != nil {
			t.Fatal(err)
		}
		programs = append(programs, p)
	}
	r := &rig{T: t, now: epoch, due: record.Never, absent: func(record.SlotID) bool { return false }}
	r.options = Options{Slots: 2, Version: 1, Idle: idle, MaxHeld: 1000, Programs: func(v int) (*engine.Program, error) { return programs[v-1], nil }}
	for range partitions {
		r.addPartition()
	}
	r.succeed()
	return r
}

func (r *rig) addPartition() {
	r.cursors = append(r.cursors, Cursor{record.Partition{Topic: "events", Index: len(r.cursors)}, record.Position{Entry: -1}, record.Position{Entry: -1}})
}

// succeed replaces the leader.
func (r *rig) succeed() {
	var err error
	r.clock, err = New(r.options, r.state)
	r.must(err)
}

func (r *rig) must(err error) {
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) append(rec record.Record) { r.log = append(r.log, record.Encode(rec)) }

// take publishes a message, and has an intake report and acknowledge all of its partition.
func (r *rig) take(partition int, fill func(*record.Span)) {
	c := &r.cursors[partition]
	c.Last.Entry++
	c.Acked = c.Last
	span := record.EmptySpan(c.Partition)
	span.Through = c.Last
	fill(&span)
	r.append(&record.Report{Spans: []record.Span{span}})
}

func (r *rig) event(partition int, time int64) { r.events(partition, time, 1) }

func (r *rig) events(partition int, time, bytes int64) {
	r.take(partition, func(s *record.Span) { s.Oldest, s.Furthest, s.Newest, s.Bytes = time, time, min(time, r.now), bytes })
}

func (r *rig) clockRow(time int64) {
	for i := range r.cursors {
		r.take(i, func(s *record.Span) { s.Mark = time + 1 })
	}
}

// pass lets real time go by.
func (r *rig) pass(d int64) {
	for end := r.now + d; r.now < end; r.now += ms {
		for next := int(r.clock.Log().Entry) + 1; !r.unread && next < len(r.log); next++ {
			r.must(r.clock.Read(r.log[next], record.Position{Entry: int64(next)}, r.now))
			r.work()
		}
		if r.now >= r.clock.NextPoll() {
			r.polls++
			r.must(r.clock.Poll(Poll{r.now, slices.Clone(r.cursors), []record.Output{{Topic: "results", Partitions: 1}}}))
			r.work()
		}
	}
}

func (r *rig) work() {
	for w := r.clock.Work(); w != nil; w = r.clock.Work() {
		if w.Commit != nil {
			r.state, r.commits = w.Commit, r.commits+1
		}
		if w.Barrier != nil {
			r.log = append(r.log, w.Barrier)
		}
		for _, data := range w.Send {
			sent, err := record.Decode(data)
			r.must(err)
			r.answer(sent, slices.DeleteFunc(slices.Clone(w.To), r.absent))
		}
	}
}

func (r *rig) answer(sent record.Record, slots []record.SlotID) {
	switch sent := sent.(type) {
	case *record.Pace:
		r.pace = *sent
	case *record.Release:
		for _, id := range slots {
			r.append(&record.Notice{Slot: id, Tick: sent.Tick, Stage: sent.Stage, Due: r.due})
		}
	case *record.Tick:
		if r.ticks = append(r.ticks, sent); sent.Until > r.due {
			r.due = record.Never
		}
		for _, id := range slots {
			r.append(&record.Notice{Slot: id, Tick: sent.Number, Due: r.due})
			r.append(&record.Ready{Slot: id, Version: sent.Versions[len(sent.Versions)-1].Number})
		}
	}
}

func (r *rig) tick() *record.Tick { return r.ticks[len(r.ticks)-1] }

// timeToPass returns the real time that it takes for a tick to pass a time at which slots have something due.
func (r *rig) timeToPass(due int64) time.Duration {
	start := r.now
	for r.due = due; r.now < start+100*second && (len(r.ticks) == 0 || r.tick().Until <= due); {
		r.pass(ms)
	}
	return time.Duration(r.now - start)
}

func (r *rig) wantTime(want int64) {
	r.Helper()
	if got := r.clock.Status(r.now).Until; got != want {
		r.Fatalf("the clock is at %d, which is %v from %d", got, time.Duration(got-want), want)
	}
}

func (r *rig) wantWaiting(words string) {
	r.Helper()
	if s := r.clock.Status(r.now); !strings.Contains(s.Waiting+"; "+s.Deploy, words) {
		r.Errorf("the clock waits for %q and the deploy for %q; want %q", s.Waiting, s.Deploy, words)
	}
}

func (r *rig) wantPaused(want ...int) {
	r.Helper()
	var got []int
	for _, p := range r.pace.Paused {
		got = append(got, p.Partition.Index)
	}
	if !slices.Equal(got, want) {
		r.Fatalf("partitions %v are paused, want %v", got, want)
	}
}

func (r *rig) wantBetween(got, least, most time.Duration) {
	r.Helper()
	if got < least || got > most {
		r.Errorf("it took %v, want %v to %v", got, least, most)
	}
}
