// Package replay runs a program on files and pipes.
package replay

import (
	"context"
	"errors"
	"io"
	"time"

	"cep/compiler/network"
	"cep/runtime/internal/engine/statefile"
	"cep/runtime/internal/live/files"
	"cep/runtime/state"
)

// Options say what to read and how. Only Inputs must be set.
type Options struct {
	Inputs []Input
	Sort   bool  // sort every input whole, whatever its lateness
	Until  Until // how far the clock runs after the input
	Year   int   // of each input's first time that has none; 0 is the latest that is not ahead

	Idle     time.Duration // the silence after which the clock of live input runs on; 0 is never
	MaxAhead time.Duration // how far ahead of its arrival a live event may be; 0 is an hour
	// Stalls has live input that was steady and has stopped hold the clock for 30 s, however short Idle is.
	Stalls bool
	// Lateness, if set, is that of live input whose channel declares none, in place of 1 s.
	Lateness *time.Duration

	Threads int    // 0 is one for each core
	Memory  int64  // bytes for sessions, and for sorting, beyond which they go to disk; 0 is 1 GiB
	Folder  string // in which sessions go to disk; empty is the system's temporary one

	Results  io.Writer // one line for each result
	OmitIDs  bool      // as golden files do
	Reports  io.Writer // one line for each bad or late row, and each fault of a rule
	Rejected io.Writer // if set, a JSON line for each bad or late row
	Progress io.Writer // a terminal, on which a long run shows how far it is

	// These are for Run alone.

	// Restore is a state file to go on from, which is read several times. If it is damaged, nothing runs.
	Restore io.ReadSeeker
	Edits   state.Edits // what may be lost of it, if the program is not the one that wrote it
	// Accepted, if set, is called once that is found whole and its losses are approved, before the run writes anything.
	Accepted func() error
	// Save gets a state file at the end, in which the last instant stays open unless Until is given.
	// If the run fails, what it has got is no use.
	Save io.Writer
}

func (o Options) internal() files.Options {
	inputs := make([]files.Input, len(o.Inputs))
	for i, in := range o.Inputs {
		inputs[i] = in.input
	}
	return files.Options{
		Inputs: inputs, Sort: o.Sort, Until: files.Until(o.Until), Year: o.Year,
		Idle: o.Idle, Stalls: o.Stalls, Lateness: o.Lateness, MaxAhead: o.MaxAhead,
		Threads: o.Threads, Memory: o.Memory, Folder: o.Folder,
		Results: o.Results, OmitIDs: o.OmitIDs, Reports: o.Reports, Rejected: o.Rejected, Progress: o.Progress,
		Restore: o.Restore, Edits: statefile.Edits(o.Edits), Accepted: o.Accepted, Save: o.Save,
	}
}

// An Input is a file or a pipe, and the channel that it feeds.
type Input struct{ input files.Input }

// Inputs resolves a command's arguments, each FILE or CHANNEL=FILE. The FILE `-`, or none at all, is stdin.
func Inputs(net *network.Network, args []string, stdin io.Reader) ([]Input, error) {
	resolved, err := files.Inputs(net, args, stdin)
	var inputs []Input
	for _, in := range resolved {
		inputs = append(inputs, Input{in})
	}
	return inputs, exported(err)
}

// A UsageError blames the way in which the inputs were named.
type UsageError string

func (e UsageError) Error() string { return string(e) }

// exported gives an error the type by which callers know it.
func exported(err error) error {
	if usage, ok := errors.AsType[files.UsageError](err); ok {
		return UsageError(usage)
	}
	return err
}

// Until says how far the clock runs once the input has ended. The zero value stops it at the last event.
type Until files.Until

// UnmarshalText reads a time, a duration after the last event, or `done`.
func (u *Until) UnmarshalText(text []byte) error { return (*files.Until)(u).UnmarshalText(text) }

// Given reports whether it was read from text. That tells `0s` from the zero value.
func (u Until) Given() bool { return files.Until(u).Given() }

// Done reports whether the clock runs until nothing waits.
func (u Until) Done() bool { return files.Until(u).Done() }

// Instant returns the last instant that the clock includes, given the time of the last event.
// Times are nanoseconds since 1970.
func (u Until) Instant(last int64) int64 { return files.Until(u).Instant(last) }

// A Summary is what a run has to say beside its results and reports.
type Summary files.Summary

// Findings reports whether rows were rejected or late, a rule had a fault, or no row of a channel was used.
func (s *Summary) Findings() bool { return (*files.Summary)(s).Findings() }

// Firings returns how often the rule at that place in the program acted.
func (s *Summary) Firings(rule int) int64 { return (*files.Summary)(s).Firings(rule) }

// Lines returns the summary in words. There are none if nothing was amiss and nothing still waits.
func (s *Summary) Lines() []string { return (*files.Summary)(s).Lines() }

// Run runs the program on the inputs. Bad rows do not stop it: they are reported, and counted in the summary.
// An error means that an input, the output or the disk failed. Ending the context ends live input, as its end would.
func Run(ctx context.Context, net *network.Network, o Options) (*Summary, error) {
	summary, err := files.Run(ctx, net, o.internal())
	return (*Summary)(summary), exported(err)
}

// A Row is an event or a `$clock` row, as a message.
type Row struct {
	Channel int
	Time    int64 // nanoseconds since 1970
	Clock   bool
	Key     string // empty if the event has none
	Payload []byte // JSON or a line of text, which the receiver may keep
	// Properties say what the payload had from the file around it, such as its year. They are mostly nil.
	Properties map[string]string
}

// Rows calls yield with the rows of the inputs, in the order in which Run would take them.
// Bad and late rows are reported and left out, but for late ones that a table would take.
// A `$clock` row follows all the events of its instant.
func Rows(ctx context.Context, net *network.Network, o Options, yield func(Row) error) (*Summary, error) {
	summary, err := files.Rows(ctx, net, o.internal(), func(row files.Row) error { return yield(Row(row)) })
	return (*Summary)(summary), err
}
