package slot

import (
	"errors"
	"slices"
	"testing"
	"time"

	"cep/compiler"
	"cep/internal/codec"
	"cep/runtime/internal/cluster/intake"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/testing/storetest"
	"cep/stdlib"
)

const (
	second = int64(time.Second)
	now    = 1_800_000_000 * second
	// maxMessage is what a broker accepts by default.
	maxMessage = 5 << 20
)

var events, others = record.Partition{Topic: "events"}, record.Partition{Topic: "others"}

// A rig is the slots of an application and one intake. The test plays the clock.
type rig struct {
	testing.TB
	programs []*engine.Program
	intake   *intake.Intake
	slots    []*Slot
	tick     record.Tick
	limit    int64 // of the steps
	entry    int64
	memory   int64 // of the slots that are restored from now on

	derived []record.Addressed
	zoneLog [][]byte // what a slot of a zone would get
	steps   []record.Step
	results []*Result
	rejects []*Reject
	disks   int // how many stores and spools have not been dropped
	spools  []*spool
}

func newRig(t testing.TB, slots int, sources ...string) *rig {
	r := &rig{TB: t, memory: 64 << 20, tick: record.Tick{
		Real: now, Until: record.LongAgo, Versions: []record.Version{{Number: 1, From: record.LongAgo}},
		Outputs: []record.Output{{Topic: "results", Partitions: 1}},
	}}
	for _, source := range sources {
		compiled, err := compiler.CompileText("test.cep", source, compiler.Options{})
		r.must(err)
		p, err := engine.Load(compiled.Network, stdlib.Standard())
		r.must(err)
		r.programs = append(r.programs, p)
	}
	r.intake, r.slots = intake.New(intake.Options{Slots: slots, Programs: r.program}), make([]*Slot, slots)
	for i := range slots {
		r.restore(i, nil)
	}
	r.advance(record.LongAgo)
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) program(version int) (*engine.Program, error) { return r.programs[version-1], nil }

func (r *rig) follow(index int, state [][]byte) *Follower {
	f := NewFollower(Options{
		ID: record.SlotID{Index: index}, Slots: len(r.slots), Programs: r.program, Memory: r.memory,
		NewStore: func() Store { r.disks++; return &disk{storetest.Map{}, r} },
		NewSpool: func() Spool { r.disks++; r.spools = append(r.spools, &spool{rig: r}); return r.spools[len(r.spools)-1] },
	})
	for _, data := range state {
		r.must(f.Read(data))
	}
	return f
}

// restore replaces a slot with the one that a state topic gives.
func (r *rig) restore(index int, state [][]byte) {
	if old := r.slots[index]; old != nil {
		r.must(old.Close())
	}
	var err error
	r.slots[index], err = r.follow(index, state).Slot()
	r.must(err)
}

func (r *rig) checkpoint() (records [][]byte, bytes int, full bool) {
	full, err := r.slots[0].Checkpoint(record.Position{Entry: r.entry}, func(data []byte) error {
		records, bytes = append(records, r.fits(data)), bytes+len(data)
		return nil
	})
	r.must(err)
	return records, bytes, full
}

func (r *rig) fits(data []byte) []byte {
	if len(data) > maxMessage {
		r.Fatalf("a record of %d bytes", len(data))
	}
	return data
}

// withMemory starts the slots afresh.
func (r *rig) withMemory(memory int64) *rig {
	r.memory, r.tick.Number = memory, 0
	for i := range r.slots {
		r.restore(i, nil)
	}
	r.advance(record.LongAgo)
	return r
}

func (r *rig) take(payload string) { r.takeFrom(events, payload) }

func (r *rig) takeFrom(p record.Partition, payload string) {
	r.entry++
	r.intake.Take(&intake.Message{Message: codec.Message{Payload: []byte(payload)}, Partition: p, Position: record.Position{Entry: r.entry}}, now)
}

func (r *rig) deliver(frames []record.Addressed) {
	for _, f := range frames {
		if f.To.Zone != "" {
			r.zoneLog = append(r.zoneLog, f.Data)
			continue
		}
		r.must(r.slots[f.To.Index].Apply(f.Data, r))
	}
}

// advance covers all that has been taken, and runs every stage up to a time.
func (r *rig) advance(until int64) {
	r.deliver(r.intake.Flush().Frames)
	r.tick.Number, r.tick.Watermark, r.tick.Until = r.tick.Number+1, r.tick.Until, until
	r.tick.Covered = []record.Covered{{Partition: events, Through: record.Position{Entry: r.entry}}, {Partition: others, Through: record.Position{Entry: r.entry}}}
	for stage := range r.programs[r.tick.Versions[0].Number-1].Net.Stages {
		step := record.Step{Number: uint64(len(r.steps) + 1), Stage: stage, Tick: r.tick, Limit: r.limit}
		step.Logs.Add(record.LogEnd{Position: record.Position{Entry: int64(len(r.zoneLog))}})
		r.steps = append(r.steps, step)
		for _, s := range r.slots {
			r.must(s.Step(&step, r))
		}
		r.deliver(r.derived)
		r.derived = nil
	}
	r.must(r.intake.Follow(r.slots[0].Tick()))
}

func (r *rig) wantResults(want ...string) {
	r.Helper()
	var got []string
	for _, result := range r.results {
		got = append(got, string(result.Payload))
	}
	if !slices.Equal(got, want) {
		r.Fatalf("results %.200q, want %.200q", got, want)
	}
}

func (r *rig) Result(result *Result) error { r.results = append(r.results, result); return nil }
func (r *rig) Reject(reject *Reject) error { r.rejects = append(r.rejects, reject); return nil }

func (r *rig) Derive(to record.SlotID, data []byte) error {
	r.derived = append(r.derived, record.Addressed{To: to, Data: r.fits(data)})
	return nil
}

type disk struct {
	storetest.Map
	rig *rig
}

func (d *disk) Drop() error {
	d.Map, d.rig.disks = nil, d.rig.disks-1
	return nil
}

type spool struct {
	storetest.Spool
	rig     *rig
	written int // bytes
}

func (s *spool) Put(piece []byte) (int, error) {
	s.written += len(piece)
	return s.Spool.Put(piece)
}

func (s *spool) Drop() error {
	s.rig.disks--
	return s.Spool.Drop()
}

func (r *rig) onlyFirst(version int) (*engine.Program, error) {
	if version != 1 {
		return nil, errors.New("no such version")
	}
	return r.programs[0], nil
}
