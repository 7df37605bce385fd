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
	period  int64                    // if not 0, how long after that the next thing is due
	absent  func(record.SlotID) bool // these slots do nothing
	unread  bool                     // the clock's log does not arrive
	ticks   []*record.Tick
	step    record.Step
	asked   []Question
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
	r.options = Options{Slots: 2, Version: 1, Timing: Timing{Idle: idle, Lateness: second}, Programs: func(v int) (*engine.Program, error) { return programs[v-1], nil }}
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
	r.clock, err = New(r.options, r.committed())
	r.must(err)
}

func (r *rig) committed() *record.ClockState {
	if r.state == nil {
		return nil
	}
	state, err := record.Decode(r.state)
	r.must(err)
	return state.(*record.ClockState)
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
	r.append(&record.Report{Spans: []record.Span{span}, Taken: []record.Taken{{Partition: c.Partition, Entries: record.Extents{{First: c.Last, Count: 1}}}}})
}

func (r *rig) event(partition int, time int64) {
	r.take(partition, func(s *record.Span) { s.Oldest, s.Furthest, s.Newest = time, time, min(time, r.now) })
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
			r.poll()
		}
	}
}

// poll answers the clock's questions, but fills nothing.
func (r *rig) poll() {
	r.polls++
	p := Poll{Time: r.now, Outputs: []record.Output{{Topic: "results", Partitions: 1}}}
	for _, c := range r.cursors {
		p.Partitions = append(p.Partitions, c.Partition)
	}
	slices.SortFunc(p.Partitions, record.Partition.Compare)
	questions, _ := r.clock.Ask(p.Partitions, r.now)
	for _, q := range questions {
		c := r.cursors[slices.IndexFunc(r.cursors, func(c Cursor) bool { return c.Partition == q.Partition })]
		if !q.Acked {
			c.Acked = record.Origin
		}
		p.Cursors, r.asked = append(p.Cursors, c), append(r.asked, q)
	}
	barrier, err := r.clock.Poll(p)
	if r.must(err); barrier != nil {
		r.append(&record.Barrier{Poll: p.Time})
	}
	r.work()
}

func (r *rig) work() {
	for state, _ := r.clock.Commit(); state != nil; state, _ = r.clock.Commit() {
		r.state, r.commits = state, r.commits+1
		if step := r.committed().Step; step.Number > r.step.Number {
			if r.step = step; step.Stage == 0 {
				r.ticks = append(r.ticks, &step.Tick)
			}
			r.answer()
		}
	}
}

// answer has the slots that are not absent run the last step.
func (r *rig) answer() {
	for r.period > 0 && r.step.Tick.Until > r.due {
		r.due += r.period
	}
	if r.step.Tick.Until > r.due {
		r.due = record.Never
	}
	versions := r.step.Tick.Versions
	var notice record.Notice
	last := r.due
	if r.step.Limit == record.LongAgo {
		last = record.LongAgo
	}
	for _, id := range slices.DeleteFunc(r.clock.Slots(), r.absent) {
		notice.Slots = append(notice.Slots, record.Progress{Slot: id, Step: r.step.Number, Saved: r.step.Number, Due: r.due, Last: last})
		if next := versions[len(versions)-1]; next.From == record.Never {
			r.append(&record.Ready{Slot: id, Version: next.Number})
		}
	}
	r.append(&notice)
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

func (r *rig) wantBetween(got, least, most time.Duration) {
	r.Helper()
	if got < least || got > most {
		r.Errorf("it took %v, want %v to %v", got, least, most)
	}
}
