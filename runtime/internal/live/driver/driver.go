// Package driver runs a program on live input, for pipes and for a server.
//
// A [Driver] is a pure function of the entries that it is given: input, steps of the clock, and orders to forget.
// It decodes the input on all threads, rejects what is late, holds the rest until the clock reaches it, and runs the engine.
// So whoever keeps its entries, and now and then a checkpoint, can have the same results again.
//
// A [Loop] is all that depends on the real time. It gathers the pieces of any number of sources into entries,
// and steps the clock while they are silent.
package driver

import (
	"cmp"
	"fmt"

	"cep/internal/codec"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/engine/stages"
	"cep/runtime/internal/engine/store"
	"cep/runtime/internal/engine/workers"
	"cep/runtime/internal/live/decode"
	"cep/runtime/internal/live/watermark"
	"cep/stdlib"
)

// Options say what a driver runs on, and whom it tells. None of them but Command affects results.
type Options struct {
	Pool        *workers.Pool
	Disk        *store.Store
	Memory      int64 // for sessions, and a third of it for events that wait, beyond which they go to disk
	Checkpoints bool  // track what changes

	// Output is given what each run of the engine took and gave. [Driver.Results] then counts those too.
	Output func(d *Driver, ran engine.Batch, out *engine.Output) error
	Trace  func(engine.Note) // if set, it is told what the rules do, and the pool must be of one thread
	// Took, if set, is given each receipt soon after its piece, and the receipt's problems are then let go.
	// Those of a whole entry may take thirty times its size.
	Took func(*Receipt) error

	Command *Command // nil for a server
}

// holdShare is the part of the memory that events which wait may fill.
const holdShare = 3

// Counts are since the first entry.
type Counts struct {
	Rows, Others, Malformed, Late, Repeats, Lenient int64
	Results, Faults                                 int64
	Ahead                                           int64 // those of the malformed whose time is too far ahead
	Engine                                          engine.Counts
}

// A Driver is one program's state, and all that waits for it. It serves one goroutine at a time.
type Driver struct {
	Program *engine.Program
	Version int // of the program: 1 at first, and one more after each switch
	// Ceiling is as far as the clock goes, whatever the entries say. It is the end of time but for a look at the past.
	Ceiling order.Mark
	options Options
	command *Command

	engine  *stages.Group
	spaces  []*store.Space
	spill   *store.Spool
	hold    *order.Hold
	repeats *order.Repeats

	schemas  []*codec.Schema     // for each channel; nil unless it is inbound
	decoders [][]*decode.Decoder // for each thread and channel; made when first needed
	chunks   []*decode.Chunk
	spare    *engine.Buffer // events that are put aside for the hold
	merged   engine.Buffer  // a chunk's events, with those that nothing needs

	// These bear on no entry's results, so no checkpoint keeps them.
	marked   int64       // just past the latest `$clock` row
	restored int64       // the clock of the state file that it began with
	movedBy  order.Cause // what last moved the clock
	limit    int64       // how far silence last let the clock go, as the loop has found

	progress
}

// progress is what a checkpoint keeps of a driver, beside its sessions and its events.
type progress struct {
	clock       order.Mark       // everything before it has happened
	at          int64            // the real time of the last entry's end
	pieces      uint64           // how many there have been
	first, last int64            // the earliest and the latest time of the events that were admitted
	counts      Counts           // but for those of the engine's shards
	firings     map[string]int64 // of each rule, likewise

	settings Settings
	sources  []*source
	inputs   watermark.Set
}

// New returns a driver that has seen nothing. Its first entry must be a start.
func New(program *engine.Program, o Options) (*Driver, error) {
	threads, net := o.Pool.Size(), program.Net
	d := &Driver{
		Program: program, Version: 1, options: o, spill: o.Disk.NewSpool(), spare: program.NewBuffer(threads),
		Ceiling: order.Mark{Time: order.End, Turn: order.AllTurns}, command: cmp.Or(o.Command, &serverCommand),
		marked: order.Start, restored: order.Start, limit: order.Start, schemas: make([]*codec.Schema, len(net.Channels)),
		progress: progress{
			clock: order.Mark{Time: order.Start}, first: order.End, last: order.Start,
			inputs: watermark.Set{Newest: order.Start, Heard: order.Start},
		},
	}
	for i, channel := range net.Channels {
		if channel.From == "" {
			continue
		}
		var err error
		if d.schemas[i], err = codec.ForChannel(net.Program, i, stdlib.Standard()); err != nil {
			return nil, err
		}
	}
	d.engine = stages.New(program, o.Pool, func(int) engine.Options {
		space := o.Disk.NewSpace()
		d.spaces, d.decoders = append(d.spaces, space), append(d.decoders, make([]*decode.Decoder, len(net.Channels)))
		return engine.Options{Checkpoints: o.Checkpoints, Store: space, Memory: o.Memory / int64(threads), Trace: o.Trace}
	})
	return d, d.dropEvents()
}

// dropEvents forgets all that wait.
func (d *Driver) dropEvents() error {
	d.hold = order.NewHold(d.options.Memory/holdShare, d.spill, d.Program.NewBuffer(d.options.Pool.Size()))
	d.repeats = order.NewRepeats(d.Program.Net.Program)
	return d.spill.Drop()
}

// Close frees what the driver has on disk.
func (d *Driver) Close() {
	for _, space := range d.spaces {
		_ = space.Drop() // the disk is only a cache, and is deleted in the end
	}
	_ = d.spill.Drop() // likewise
}

// Apply carries out an entry. Of input, it returns what became of each piece.
// An error comes from the disk or from the output, and spoils the driver.
func (d *Driver) Apply(e *Entry) (receipts []Receipt, err error) {
	d.at = max(d.at, e.End())
	switch e.Kind {
	case Start:
		d.start(e.Settings, e.At)
		return nil, nil
	case Input:
		return d.take(e)
	case Step:
		return nil, d.runTo(e.To, order.Silence)
	case Forget:
		return nil, d.forget(e.Key)
	}
	return nil, fmt.Errorf("an entry has the unknown kind %d", e.Kind)
}

// Clock returns the place before which everything has happened.
func (d *Driver) Clock() order.Mark { return d.clock }

// Waiting returns how many events wait for the clock.
func (d *Driver) Waiting() int { return d.hold.Len() }

// Usage returns what each rule holds and has done.
func (d *Driver) Usage() []engine.Usage {
	usage := d.engine.Usage()
	for i := range usage {
		usage[i].Firings += d.firings[d.Program.Net.Rules[i].Name]
	}
	return usage
}

// NoteSetOffs says whether the engine is to keep them. If so, [Options.Output] must take them.
func (d *Driver) NoteSetOffs(on bool) { d.engine.NoteSetOffs(on) }

// TakeSetOffs returns what the last run has made due within its own instant, and why, in order.
func (d *Driver) TakeSetOffs() []engine.SetOff { return d.engine.TakeSetOffs() }

// Results returns how many there have been.
func (d *Driver) Results() uint64 { return uint64(d.counts.Results) }

// Counts returns the counts so far.
func (d *Driver) Counts() Counts {
	counts := d.counts
	counts.Engine.Add(d.engine.Counts())
	return counts
}
