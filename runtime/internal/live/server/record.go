package server

import (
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

// A recorder puts what the loop does into batches. It is for the loop's goroutine, and implements [driver.Keeper].
type recorder struct {
	server      *Server
	open        *commit
	number      uint64 // of the last entry or checkpoint
	stored      uint64 // the last result that the journal had when it was opened
	stepIsLast  bool   // the open batch ends with a step, which a next one can replace
	isReplaying bool

	program *engine.Program // that the encoder is for
	encoder *codec.Encoder

	pace checkpointPace
}

func newRecorder(s *Server) *recorder {
	ends, _ := s.journal.Ends()
	return &recorder{server: s, open: new(commit), number: ends.Number, stored: ends.Result}
}

// Applying implements driver.Keeper.
func (r *recorder) Applying(e *driver.Entry) error {
	data := e.Encode()
	if entries := r.open.Entries; e.Kind == driver.Step && r.stepIsLast {
		entries[len(entries)-1].Data = data
		return nil
	}
	r.number++
	r.open.Entries = append(r.open.Entries, journal.Entry{Number: r.number, Data: data})
	r.open.bytes += len(data)
	r.pace.entryBytes += len(data)
	r.stepIsLast = e.Kind == driver.Step
	return nil
}

// Applied implements driver.Keeper.
func (r *recorder) Applied(_ *driver.Entry, receipts []driver.Receipt) error {
	for _, receipt := range receipts {
		for _, p := range receipt.Problems {
			r.reject(codec.Rejection{Reason: p.Reason, Cause: p.Cause, File: receipt.Name, Line: p.Pos.Entry, Payload: p.Text})
		}
	}
	return nil
}

func (r *recorder) reject(row codec.Rejection) {
	row.Rejected = r.server.options.Now().UTC().Truncate(time.Millisecond)
	line := row.AppendLine(nil)
	r.open.Rejected = append(r.open.Rejected, line)
	r.open.bytes += len(line)
}

// output numbers the results of a run. A replay gives again those that are stored, and perhaps some that a crash cut off.
func (r *recorder) output(d *driver.Driver, _ engine.Batch, out *engine.Output) error {
	for i := 0; i < len(out.Faults) && !r.isReplaying; i++ {
		f := &out.Faults[i]
		r.reject(codec.Rejection{Reason: decode.Fault, Cause: d.Program.PlaceOf(f) + ": " + f.Cause, Key: engine.KeyText(f.Key)})
	}
	seq := d.Results() - uint64(len(out.Results))
	for i := range out.Results {
		if seq++; seq > r.stored {
			r.open.Results = append(r.open.Results, r.encode(d.Program, &out.Results[i], seq))
		}
	}
	return r.flushIfFull()
}

func (r *recorder) encode(p *engine.Program, result *engine.Result, seq uint64) live.Result {
	const usualLine = 256
	if r.program != p {
		r.program, r.encoder = p, codec.NewEncoder(p.Net.Program)
	}
	line := r.encoder.AppendLine(make([]byte, 0, usualLine), &codec.Result{
		Time: result.Stamp.Time, Rule: result.Rule, Type: result.Type, Key: result.Key, Fields: result.Fields, ID: result.ID,
	})
	r.open.bytes += len(line)
	return live.Result{
		Seq: seq, Channel: p.Net.Channels[p.Outbound(result.Type)].Name, Rule: p.Net.Rules[result.Rule].Name,
		Key: engine.KeyText(result.Key), Tag: r.encoder.Tag(result.Type), Line: line,
	}
}

// Rest implements driver.Keeper.
func (r *recorder) Rest() error {
	if err := r.flush(); err != nil {
		return err
	}
	return r.upkeep()
}

// whenStored has a function called once all so far is on disk.
func (r *recorder) whenStored(done func()) { r.open.after = append(r.open.after, done) }

func (r *recorder) flushIfFull() error {
	if r.open.bytes < commitBytes {
		return nil
	}
	return r.flush()
}

// flush hands the open batch to the committer.
func (r *recorder) flush() error {
	if r.open.bytes == 0 && len(r.open.after) == 0 {
		return r.server.committer.failure()
	}
	full := r.open
	r.open, r.stepIsLast = new(commit), false
	return r.server.committer.add(full)
}
