package simulation

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/slot"
	"cep/runtime/internal/engine"
)

// patience is how long after the last fault a run must have finished.
const patience = 10 * 60 * second

// A flaw is a safeguard that is left out, to show that the simulation would miss it.
type flaw struct{ noFence, noDeduplication, sendBeforeCommit bool }

// seen counts what runs have exercised.
type seen struct{ results, late, malformed, crossings, pauses, switches, zombies, midTick int }

type world struct {
	rng   *rand.Rand
	flaw  flaw
	story func(string) // nil unless it is to be told
	seen  *seen

	// The seed's settings.
	style           style
	slots           int
	versions        []mix
	deploys         []int64 // the real time of each version's request, but for the first
	maxHeld         int64
	checkpointEvery int
	faultEvery      int // steps
	spills, repeats bool

	now, lastSent, horizon int64
	processes              []process

	// The broker.
	partitions           []*partition
	unpublished, unacked []*entry
	outputPartitions     int
	clock                home
	homes                []*home
	echoes               []echo
	highest              map[producer]int64
	results              []*slot.Result
	rejects              []*slot.Reject

	tick record.Tick            // the last that was sent
	ran  map[int]record.Version // the versions that have run, as their last tick gave them
}

func newWorld(seed uint64, f flaw, s *seen) *world {
	w := &world{
		rng: rand.New(rand.NewPCG(seed, 0)), flaw: f, seen: s, now: epoch, outputPartitions: 1,
		highest: map[producer]int64{}, ran: map[int]record.Version{},
	}
	w.style, w.slots = style(w.rng.IntN(totalStyles)), 1+w.rng.IntN(3)
	w.checkpointEvery, w.faultEvery = 1+w.rng.IntN(30), 20<<w.rng.IntN(4)
	w.spills, w.repeats = w.chance(4), w.chance(2)
	if w.chance(5) {
		w.maxHeld = 600
	}
	w.horizon = w.planInput()
	w.versions = []mix{w.someFeatures()}
	for len(w.versions) < 4 && w.chance(3) {
		w.versions = append(w.versions, w.versions[len(w.versions)-1]&^w.someFeatures()|w.someFeatures())
		w.deploys = append(w.deploys, epoch+w.upTo(w.lastSent-epoch+1))
	}
	slices.Sort(w.deploys)
	w.keepTablesCertain()
	if w.chance(4) { // some of the input is sent before the first run
		w.clock.vacant = epoch + w.upTo(w.lastSent-epoch+second)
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

func (w *world) someFeatures() mix {
	return mix(w.rng.UintN(1<<len(features))&w.rng.UintN(1<<len(features)) | 1<<w.rng.IntN(len(features)))
}

func (w *world) program(version int) (*engine.Program, error) {
	return w.versions[version-1].program(), nil
}

func (w *world) chance(oneIn int) bool { return w.rng.IntN(oneIn) == 0 }
func (w *world) upTo(n int64) int64    { return w.rng.Int64N(n) }

// stormy reports whether faults still happen.
func (w *world) stormy() bool { return w.now < w.lastSent+2*second }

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

func (w *world) homeOf(id record.SlotID) *home {
	for _, h := range w.homes {
		if h.id == id {
			return h
		}
	}
	w.homes = append(w.homes, &home{id: id})
	return w.homes[len(w.homes)-1]
}

// run goes on until the clock is past the horizon and nothing is left to do.
func (w *world) run() error {
	for w.now < w.lastSent+patience {
		w.now += 1 + w.upTo(ms)
		if err := w.outside(); err != nil {
			return err
		}
		busy, err := w.stepAny()
		switch {
		case err != nil:
			return err
		case busy && w.stormy() && len(w.processes) > 0 && w.chance(w.faultEvery):
			w.injectFault()
		case !busy && w.finished():
			return nil
		case !busy:
			w.now = max(w.now, w.nextWake())
		}
	}
	if l, ok := w.clock.owner.(*leader); ok {
		return fmt.Errorf("the cluster is stuck: %+v", l.machine.Status(w.now))
	}
	return errors.New("the cluster has no leader")
}

// outside does what producers, operators and membership do by now.
func (w *world) outside() error {
	for ; len(w.unpublished) > 0 && w.unpublished[0].published <= w.now; w.unpublished = w.unpublished[1:] {
		w.unpublished[0].partition.published++
		w.unacked = append(w.unacked, w.unpublished[0])
	}
	if len(w.deploys) > 0 && w.deploys[0] <= w.now {
		w.deploys = w.deploys[1:]
		w.appendLog(&w.clock.log, record.Encode(&record.Deploy{Version: len(w.versions) - len(w.deploys)}))
	}
	if len(w.echoes) > 0 && w.chance(20) {
		w.echoes[0].to.append(w.echoes[0].data)
		w.echoes = w.echoes[1:]
	}
	for _, h := range w.homes {
		if h.owner == nil && h.vacant <= w.now {
			if h.standby == nil || w.chance(3) {
				w.end(h.standby)
				w.newStandby(h)
			}
			h.standby.claim()
		}
	}
	if w.clock.owner == nil && w.clock.vacant <= w.now {
		return w.elect()
	}
	return nil
}

func (w *world) stepAny() (bool, error) {
	n := len(w.processes)
	for i, first := 0, w.rng.IntN(n+1); i < n; i++ {
		p := w.processes[(first+i)%n]
		if p.base().frozen > w.now {
			continue
		}
		busy, err := p.step()
		if errors.Is(err, errFenced) {
			w.end(p)
			return true, nil
		}
		if busy || err != nil {
			return true, err
		}
	}
	return false, nil
}

func (w *world) nextWake() int64 {
	wake := w.now + second
	if len(w.unpublished) > 0 {
		wake = min(wake, w.unpublished[0].published)
	}
	if len(w.deploys) > 0 {
		wake = min(wake, w.deploys[0])
	}
	for _, h := range append(w.homes, &w.clock) {
		if h.owner == nil {
			wake = min(wake, h.vacant)
		}
	}
	for _, p := range w.processes {
		if frozen := p.base().frozen; frozen > w.now {
			wake = min(wake, frozen)
		} else if l, ok := p.(*leader); ok {
			wake = min(wake, l.machine.NextPoll())
		}
	}
	return wake
}

func (w *world) finished() bool {
	l, ok := w.clock.owner.(*leader)
	if !ok || len(w.unpublished) > 0 || slices.ContainsFunc(w.homes, func(h *home) bool { return h.owner == nil }) ||
		slices.ContainsFunc(w.processes, func(p process) bool { return p.base().frozen > w.now }) {
		return false
	}
	status := l.machine.Status(w.now)
	inputs, _ := l.machine.Topics()
	return status.Until > w.horizon && len(status.Slots) == 0 && !slices.ContainsFunc(w.tick.Covered, func(c record.Covered) bool {
		i := slices.IndexFunc(w.partitions, func(p *partition) bool { return p.id == c.Partition })
		return slices.Contains(inputs, c.Partition.Topic) && w.partitions[i].cursor().Last.After(c.Through)
	})
}
