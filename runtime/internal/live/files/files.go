// Package files runs a program on files and pipes.
//
// Each input is cut into chunks. Whenever the engine has no work for a thread, that decodes one, puts its events through
// the alpha tests, and packs them with a queue for each shard. One thread takes the chunks in their order, has package
// order sort and merge their events if they need it, hands the engine a round of several at a time and prints what
// comes back. Chunks are used again, so events allocate nothing.
//
// A file whose channel declares no lateness must be sorted whole, but most are in order already. So the first
// reading presumes that they are, and holds back what it would print. At the first event that is out of order,
// all that is dropped and a second reading sorts.
//
// If any input is live, all of them go through the live driver instead, as a server's do: see live.go and pipe.go.
//
// A run may go on from a state file, and end with one: see restore.go and save.go.
package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"time"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/engine/scratch"
	"cep/runtime/internal/engine/statefile"
	"cep/runtime/internal/live/decode"
	"cep/runtime/internal/live/watermark"
	"cep/stdlib"
)

// Options say what to read and how. Only Inputs must be set.
type Options struct {
	Inputs []Input
	Sort   bool  // sort every input whole, whatever its lateness
	Until  Until // how far the clock runs after the input
	Year   int   // of each input's first time that has none; 0 is the latest that is not ahead

	Idle     time.Duration  // the silence after which the clock of live input runs on; 0 is never
	Stalls   bool           // live input that was steady and has stopped holds the clock for longer
	Lateness *time.Duration // of live input whose channel declares none
	MaxAhead time.Duration  // how far ahead of its arrival a live event may be; 0 is an hour

	Threads int    // 0 is one for each core
	Memory  int64  // bytes for sessions, and for sorting, beyond which they go to disk; 0 is 1 GiB
	Folder  string // in which those go to disk; empty is the system's temporary one

	Results  io.Writer // one line for each result
	OmitIDs  bool      // as golden files do
	Reports  io.Writer // one line for each bad or late row, and each fault of a rule
	Rejected io.Writer // if set, a JSON line for each bad or late row
	Progress io.Writer // a terminal, on which a long run shows how far it is

	// These are for Run alone.
	Restore  io.ReadSeeker   // a state file to go on from
	Edits    statefile.Edits // what may be lost of it
	Accepted func() error    // if set, it is called once those have passed
	Save     io.Writer       // gets a state file at the end
}

func (o Options) withDefaults() Options {
	o.MaxAhead = cmp.Or(o.MaxAhead, time.Hour)
	o.Threads = cmp.Or(o.Threads, runtime.GOMAXPROCS(0))
	o.Memory = cmp.Or(o.Memory, 1<<30)
	if o.Results == nil {
		o.Results = io.Discard
	}
	if o.Reports == nil {
		o.Reports = io.Discard
	}
	return o
}

// A job is what all readings of the inputs have in common.
type job struct {
	Options
	library  *stdlib.Library
	program  *engine.Program
	progress *progress

	presumeOrder bool // fail with errDisorder in place of sorting
	// keep, if set, makes the fields of each event, which is then passed on whether or not a rule needs it.
	keep   decode.Projection
	tracer Tracer // if set, it is told what the rules do

	restored *statefile.Carried // nil unless the run goes on from a state file
	start    int64              // the clock at first: that file's, or order.Start
	open     *openEnd           // nil unless the run is saved with its last instant open
}

var errDisorder = errors.New("the input is not in order")

func newJob(net *network.Network, o Options) (job, error) {
	j := job{Options: o.withDefaults(), library: stdlib.Standard(), progress: newProgress(o.Progress, o.Inputs)}
	j.start = order.Start
	j.Results, j.Reports = j.progress.around(j.Results), j.progress.around(j.Reports)
	var err error
	j.program, err = engine.Load(net, j.library)
	return j, err
}

// Run runs the program on the inputs. Bad rows do not stop it: they are reported, and counted in the summary.
// An error means that an input, the output or the disk failed. Ending the context ends live input, as its end would.
func Run(ctx context.Context, net *network.Network, o Options) (*Summary, error) {
	j, err := newJob(net, o)
	if err != nil {
		return nil, err
	}
	defer j.progress.erase()
	if err := j.openState(ctx); err != nil {
		return nil, err
	}
	j.prepareSave()
	if j.mayPresumeOrder() {
		if summary, err := j.runPresumingOrder(ctx); !errors.Is(err, errDisorder) {
			return summary, err
		}
	}
	return j.run(ctx)
}

// mayPresumeOrder reports whether some input is to be sorted whole, and all can be read side by side and then again.
func (j job) mayPresumeOrder() bool {
	return slices.ContainsFunc(j.Inputs, j.sortsWhole) && len(j.Inputs) <= manyInputs &&
		!slices.ContainsFunc(j.Inputs, func(in Input) bool { return !in.regular })
}

func (j job) sortsWhole(in Input) bool {
	return j.Sort || in.regular && j.program.Net.Channels[in.channel].Lateness < 0
}

func (j job) isLive(in Input) bool { return !in.regular && !j.Sort }

func (j job) hasLiveInput() bool { return slices.ContainsFunc(j.Inputs, j.isLive) }

// lateness returns how far an event of the input may be behind the newest.
func (j *job) lateness(in Input) int64 {
	if j.open != nil {
		return max(j.ownLateness(in), j.open.lateness)
	}
	return j.ownLateness(in)
}

func (j *job) ownLateness(in Input) int64 {
	switch {
	case j.sortsWhole(in) && j.presumeOrder:
		return 0
	case j.sortsWhole(in):
		return order.End
	case j.Lateness != nil:
		return watermark.LatenessOf(j.program.Net, in.channel, int64(*j.Lateness))
	}
	return watermark.LatenessOf(j.program.Net, in.channel, -1)
}

func (j *job) decoding(keepsText bool) decode.Options {
	return decode.Options{Keep: j.keep, KeepsText: keepsText, Salvages: j.tracer != nil, ForCommand: true, HasYear: j.Year != 0}
}

// narrow has only those parts of a json read that the rules need, unless more may be wanted.
func (j *job) narrow(schema *codec.Schema) {
	if j.keep == nil {
		schema.KeepParts(j.program.Net.Program)
	}
}

func (j job) runPresumingOrder(ctx context.Context) (*Summary, error) {
	var results, reports, rejected scratch.Buffer
	defer results.Close()
	defer reports.Close()
	defer rejected.Close()

	presuming := j
	presuming.presumeOrder, presuming.Results, presuming.Reports = true, &results, &reports
	if j.Rejected != nil {
		presuming.Rejected = &rejected
	}
	summary, err := presuming.run(ctx)
	if errors.Is(err, errDisorder) {
		return nil, err
	}
	_ = reports.CopyTo(j.Reports) // there is nowhere to report a failure to report
	if j.Rejected != nil {
		err = cmp.Or(err, rejectedError(rejected.CopyTo(j.Rejected)))
	}
	if err != nil {
		// What was not read might have come before what was, so the results so far prove nothing.
		return nil, err
	}
	return summary, outputError(results.CopyTo(interruptible{ctx, j.Results}))
}

// An interruptible writes until its context ends, and then to the end of the line.
type interruptible struct {
	ctx context.Context
	out io.Writer
}

func (w interruptible) Write(text []byte) (int, error) {
	if end := bytes.IndexByte(text, '\n'); end >= 0 && w.ctx.Err() != nil {
		n, err := w.out.Write(text[:end+1])
		return n, cmp.Or(err, errInterrupted)
	}
	return w.out.Write(text)
}
