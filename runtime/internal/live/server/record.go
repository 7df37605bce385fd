package server

import (
	"cmp"
	"time"

	"cep/internal/codec"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/decode"
	"cep/runtime/internal/live/driver"
	"cep/runtime/internal/live/journal"
)

// commitBytes is the size at which a batch goes to the disk although its turn has not ended.
const commitBytes = 4 << 20

// A recorder puts what the loop does into batches. It is for the loop's goroutine, and implements [driver.Recorder].
type recorder struct {
	server     *Server
	open       *commit
	number     uint64 // of the last entry or checkpoint
	stored     uint64 // the last result that the journal had when it was opened
	stepIsLast bool   // the open batch ends with a step, which a next one can replace

	program *engine.Program // that the encoder is for
	encoder *codec.Encoder

	pace  checkpointPace
	posts posts
	cut   cut
}

func newRecorder(s *Server) *recorder {
	ends, _ := s.journal.Ends()
	return &recorder{server: s, open: new(commit), number: ends.Number, stored: ends.Result}
}

// taking is told of a post whose pieces are in the next entry. No batch is closed between the two.
func (r *recorder) taking(p *post, first uint64) {
	p.first = first
	r.posts.add(p)
	if p.brokenOff != "" {
		r.reject(codec.Rejection{Reason: decode.Malformed, Cause: p.brokenOff, File: posted})
	}
}

// load takes up what the last process left unfinished. It comes before the replay.
func (r *recorder) load() error {
	return cmp.Or(r.posts.load(r.server.journal), r.cut.load(r.server.journal))
}

// replay applies an entry that is in the journal. Only the last can have been cut.
func (r *recorder) replay(e *driver.Entry, isLast bool) error {
	d := r.server.loop.Driver
	d.NoteSetOffs(r.posts.anyWaits())
	r.cut.replaying(isLast)
	receipts, err := d.Apply(e)
	if err != nil {
		return err
	}
	return r.Applied(e, receipts)
}

// Applying implements driver.Recorder.
func (r *recorder) Applying(e *driver.Entry) error {
	r.server.loop.Driver.NoteSetOffs(r.posts.anyWaits())
	if entries := r.open.Entries; e.Kind == driver.Step && r.stepIsLast {
		entries[len(entries)-1].Append = e.Append
		r.cut.isInEntry = true
		return nil
	}
	r.cut.begin()
	r.number++
	r.open.Entries = append(r.open.Entries, journal.NewEntry{Number: r.number, Append: e.Append})
	r.open.bytes += e.Size()
	r.pace.entryBytes += e.Size()
	r.stepIsLast = e.Kind == driver.Step
	return nil
}

// Applied implements driver.Recorder.
func (r *recorder) Applied(*driver.Entry, []driver.Receipt) error {
	r.cut.end()
	return nil
}

// took stores the rejected rows of a piece, and tells its post.
func (r *recorder) took(receipt *driver.Receipt) error {
	r.posts.took(receipt)
	for _, p := range receipt.Problems {
		r.reject(codec.Rejection{Reason: p.Reason, Cause: p.Cause, File: receipt.Name, Line: p.Pos.Entry, Payload: p.Text})
	}
	return r.flushIfFull()
}

func (r *recorder) reject(row codec.Rejection) {
	if !r.cut.isNew() {
		return
	}
	row.Rejected = r.server.options.Now().UTC().Truncate(time.Millisecond)
	line := row.AppendLine(nil)
	r.open.Rejected = append(r.open.Rejected, line)
	r.open.bytes += len(line)
}

// output numbers the results of a run. A replay gives again those that are stored, and perhaps some that a crash cut off.
func (r *recorder) output(d *driver.Driver, _ engine.Batch, out *engine.Output) error {
	for i := range out.Faults {
		f := &out.Faults[i]
		r.reject(codec.Rejection{Reason: decode.Fault, Cause: d.Program.PlaceOf(f) + ": " + f.Cause, Key: engine.KeyText(f.Key)})
	}
	r.posts.setOff(d.TakeSetOffs())
	seq := d.Results() - uint64(len(out.Results))
	for i := range out.Results {
		seq++
		if seq > r.stored {
			result := r.encode(d.Program, &out.Results[i], seq)
			r.open.Results = append(r.open.Results, result)
			r.posts.gave(out.Results[i].Stamp, seq, result.Line)
		}
	}
	r.posts.passTo(d.Clock().Time)
	return r.flushIfFull()
}

func (r *recorder) encode(p *engine.Program, result *engine.Result, seq uint64) live.Result {
	const usualLine = 256
	if r.program != p {
		r.program, r.encoder = p, codec.NewEncoder(p.Net.Program)
	}
	line := r.encoder.AppendLine(make([]byte, 0, usualLine), result.ForEncoder())
	r.open.bytes += len(line)
	return live.Result{
		Seq: seq, Channel: p.Net.Channels[p.Outbound(result.Type)].Name, Rule: p.Net.Rules[result.Rule].Name,
		Key: engine.KeyText(result.Key), Tag: r.encoder.Tag(result.Type), Line: line,
	}
}

// Rest implements driver.Recorder.
func (r *recorder) Rest() error {
	r.posts.finish(r.server.loop.Reached())
	if err := r.flush(); err != nil {
		return err
	}
	return r.upkeep()
}

// whenStored returns a channel that is closed once all so far is on disk.
func (r *recorder) whenStored() <-chan struct{} {
	stored := make(chan struct{})
	r.open.after = append(r.open.after, func() { close(stored) })
	return stored
}

func (r *recorder) flushIfFull() error {
	if r.open.bytes < commitBytes {
		return nil
	}
	return r.flush()
}

// flush hands the open batch to the committer.
func (r *recorder) flush() error {
	r.posts.record(r.open)
	r.cut.record(r.open)
	if r.open.bytes == 0 && len(r.open.after) == 0 {
		return r.server.committer.failure()
	}
	full := r.open
	r.open, r.stepIsLast = new(commit), false
	return r.server.committer.add(full)
}
