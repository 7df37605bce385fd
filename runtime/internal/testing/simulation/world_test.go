package simulation

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"cep/runtime/internal/cluster/link"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/slot"
	"cep/runtime/internal/engine"
)

// patience is how long after the last fault a run must have finished.
const patience = 3 * 60 * second

// Some seeds in a row share their programs, since compiling takes a third as long as a run.
const seedsPerProgram = 4

// A flaw is a safeguard that is left out, to show that the simulation would miss it.
type flaw struct{ noFence, noDeduplication, firstNumber, noBarrier, noFill, noStalls bool }

// seen counts what runs have exercised.
type seen struct{ results, late, malformed, crossings, carried, pauses, fills, switches, zombies, midTick, orders, erasures, stops int }

type world struct {
	rng   *rand.Rand
	flaw  flaw
	story func(string) // nil unless it is to be told
	seen  *seen

	// The seed's settings.
	style              style
	slots              int
	versions           []mix
	deploys            []int64 // the real time of each version's request, but for the first
	start              int64   // that of the first nodes
	window             int64
	carry              int // bytes
	checkpointInterval time.Duration
	faultEvery         int // turns of a thread
	spills, repeats    bool
	oldReports         bool // some name no entries and no frames, as those of format 1

	now, lastSent, horizon int64
	calmUntil              int64 // before which there are no faults
	threads                []*thread
	current                *thread
	events                 []event
	timeouts               []*timeout

	nodes   []*node
	started int
	plan    []*placement
	replan  bool
	failure error

	// The broker.
	partitions       []*partition
	unpublished      []*entry
	outputPartitions int
	latest           int // version
	adminDown        int64
	homes            map[link.Seat]*home
	series           map[seriesKey]*series
	results          []*slot.Result
	rejects          []*slot.Reject

	state       *record.ClockState     // the last that was committed
	ran         map[int]record.Version // the versions that have run, as their last tick gave them
	ordered     []record.Tick          // those with orders
	orderedStep uint64                 // the last step of the last of them
	lastStep    uint64                 // the first that is beyond the horizon and covers all
}

func newWorld(seed uint64, f flaw, s *seen) *world {
	if len(compiled) > 64 {
		clear(compiled)
	}
	w := &world{
		rng: rand.New(rand.NewPCG(seed, 0)), flaw: f, seen: s, now: epoch, start: epoch, outputPartitions: 1, latest: 1, window: 1 << 20,
		homes: map[link.Seat]*home{}, series: map[seriesKey]*series{}, state: new(record.ClockState), ran: map[int]record.Version{},
	}
	w.style, w.slots = style(w.rng.IntN(totalStyles)), 1+w.rng.IntN(3)
	if w.style == stalling && !w.chance(3) { // it takes several times as long as the others
		w.style = live
	}
	w.checkpointInterval, w.faultEvery = 30*time.Millisecond<<w.rng.IntN(6), 60<<w.rng.IntN(4)
	w.spills, w.repeats, w.oldReports = w.chance(4), w.chance(2), w.chance(6)
	if w.chance(4) {
		w.window = 300
	}
	w.carry = []int{0, 100, 1000}[w.rng.IntN(3)]
	w.horizon = w.planInput()
	programs := rand.New(rand.NewPCG(seed/seedsPerProgram, 1))
	w.versions = []mix{someFeatures(programs)}
	for len(w.versions) < 4 && w.chance(3) {
		w.versions = append(w.versions, w.versions[len(w.versions)-1]&^someFeatures(programs)|someFeatures(programs))
		w.deploys = append(w.deploys, epoch+w.upTo(w.lastSent-epoch+1))
	}
	slices.Sort(w.deploys)
	for i, m := range w.versions {
		if w.style == withPauses && m&endless != 0 {
			w.versions[i] = m&^endless | 1
		}
	}
	w.keepTablesCertain()
	if w.style != stalling && w.chance(4) { // some of the input is sent before the first run
		w.start += w.upTo(w.lastSent - epoch + second)
	}
	return w
}

// keepTablesCertain leaves out a table whose first rows would depend on timing. A version that adds a topic gives
// its tables what is left of the topic's past, which is all of it only if no other version has consumed any.
func (w *world) keepTablesCertain() {
	reads := func(m mix) bool { return m.needs()&needsBlock != 0 }
	for i := 1; i < len(w.versions); i++ {
		earlier := w.versions[:i]
		if slices.ContainsFunc(earlier, reads) && slices.ContainsFunc(earlier, func(m mix) bool { return !reads(m) }) {
			w.versions[i] = w.versions[i]&^blockTable | 1
		}
	}
}

func someFeatures(r *rand.Rand) mix {
	return mix(r.UintN(1<<len(features))&r.UintN(1<<len(features)) | 1<<r.IntN(len(features)))
}

func (w *world) program(version int) (*engine.Program, error) {
	return w.versions[version-1].program(), nil
}

func (w *world) chance(oneIn int) bool { return w.rng.IntN(oneIn) == 0 }
func (w *world) upTo(n int64) int64    { return w.rng.Int64N(n) }

// stormy reports whether faults still happen.
func (w *world) stormy() bool { return w.now >= w.calmUntil && w.now < w.lastSent+2*second }

func (w *world) tell(format string, args ...any) {
	if w.story != nil {
		w.story(fmt.Sprintf("%8v ", time.Duration(w.now-epoch).Round(time.Millisecond)) + fmt.Sprintf(format, args...))
	}
}

func timeText(t int64) string {
	if t == record.LongAgo {
		return "none"
	}
	return fmt.Sprint(t/ms, "ms")
}

// run goes on until the clock is past the horizon and nothing is left to do.
func (w *world) run() error {
	for _, e := range w.unpublished {
		w.at(e.published, func() { w.publish(e) })
	}
	for _, time := range w.deploys {
		w.at(time, func() { w.latest++; w.addSeats() })
	}
	for range 1 + w.rng.IntN(3) {
		w.at(w.start, w.addNode)
	}
	w.planOrders()
	w.addSeats()
	err := w.runUntil(w.finished)
	for len(w.nodes) > 0 {
		w.crash(w.nodes[0])
	}
	for w.runAny() {
	}
	if err == nil && len(w.threads) > 0 {
		return fmt.Errorf("%d tasks outlive their nodes", len(w.threads))
	}
	return err
}

func (w *world) runUntil(done func() bool) error {
	for w.failure == nil && w.now < w.lastSent+patience {
		w.now += 1 + w.upTo(ms/10)
		if w.happen(); w.replan {
			w.replan = false
			w.assign()
		}
		switch busy := w.runAny(); {
		case busy && w.stormy() && len(w.nodes) > 0 && w.chance(w.faultEvery):
			w.injectFault()
		case busy || w.replan:
		case done():
			return nil
		default:
			w.now = max(w.now, w.nextWake())
		}
	}
	return cmp.Or(w.failure, w.stuck())
}

func (w *world) stuck() error {
	for _, n := range w.nodes {
		if view := n.health.Leading(); view != nil {
			return fmt.Errorf("the cluster is stuck: %+v, %+v", view.Status, view.Stall)
		}
	}
	return errors.New("the cluster has no leader")
}

// isPastHorizon reports whether the clock has gone past the horizon, or would have if anything were due before it.
func (w *world) isPastHorizon() bool {
	s := w.state
	program := w.versions[s.Step.Tick.Versions[0].Number-1].program()
	return s.Watermark > w.horizon || s.Limit > w.horizon && !slices.ContainsFunc(record.SlotsOf(w.slots, program), func(id record.SlotID) bool {
		return !slices.ContainsFunc(s.Slots, func(p record.Progress) bool { return p.Slot == id && p.Step == s.Step.Number && p.Due > w.horizon })
	})
}

// finished reports whether every slot has saved a step that leaves nothing to do, or a stop, and so has published all.
func (w *world) finished() bool {
	step := &w.state.Step
	stopped := step.Tick.Asks(record.Stop)
	if step.Number == 0 || stopped && w.now < w.lastSent+2*second || !stopped && !w.isPastHorizon() {
		return false
	}
	program := w.versions[step.Tick.Versions[0].Number-1].program()
	if w.lastStep == 0 || len(step.Tick.Orders) > 0 {
		if step.Stage < program.Net.Stages-1 || !stopped && slices.ContainsFunc(w.partitions, func(p *partition) bool {
			n := len(p.entries)
			return record.Reads(program, p.id.Topic) && n > 0 && p.entries[n-1].position.After(step.Tick.CoveredOf(p.id))
		}) {
			return false
		}
		w.lastStep = step.Number
	}
	return !slices.ContainsFunc(record.SlotsOf(w.slots, program), func(id record.SlotID) bool {
		return w.homeOf(link.Seat{Slot: id}).saved < max(w.lastStep, w.orderedStep)
	})
}
