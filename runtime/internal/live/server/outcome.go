package server

import (
	"encoding/json"
	"strconv"

	"cep/internal/wire"
	"cep/runtime/internal/live/decode"
)

const (
	// maxListed is how many of a post's rejected rows its outcome names.
	maxListed = 100
	// maxResultBytes is how much of a post's results its outcome holds.
	maxResultBytes = 16 << 20
)

// An Outcome is what became of a post, as its reply tells it.
type Outcome struct {
	Accepted int           `json:"accepted"`
	Rejected []RejectedRow `json:"rejected"`
	Omitted  int           `json:"omitted,omitzero"` // rejected rows beyond those

	Results        []json.RawMessage `json:"results,omitzero"` // nil unless they were waited for
	ResultsOmitted int               `json:"results_omitted,omitzero"`
	Waiting        string            `json:"waiting,omitzero"` // why there may be more results to come

	read        int // rows that could be, whether or not they were on time
	resultBytes int
}

// A RejectedRow is one that was not used. Rows count from 1.
type RejectedRow struct {
	Row    int    `json:"row"`
	Reason string `json:"reason"`
	Cause  string `json:"cause"`
}

func newOutcome(waits bool) Outcome {
	o := Outcome{Rejected: []RejectedRow{}}
	if waits {
		o.Results = []json.RawMessage{}
	}
	return o
}

// IsUnreadable reports whether the post had rows, of which none could be read.
func (o *Outcome) IsUnreadable() bool { return o.read == 0 && len(o.Rejected) > 0 }

// addRows takes the next rows of the post, and their problems.
func (o *Outcome) addRows(rows int, problems []decode.Problem) {
	before := o.Accepted + len(o.Rejected) + o.Omitted
	o.Accepted, o.read = o.Accepted+rows, o.read+rows
	for _, p := range problems {
		if p.Reason == decode.Fault {
			continue // the row was used
		}
		o.Accepted--
		if p.Reason == decode.Malformed {
			o.read--
		}
		if len(o.Rejected) < maxListed {
			o.Rejected = append(o.Rejected, RejectedRow{before + int(p.Pos.Index) + 1, p.Reason, p.Cause})
		} else {
			o.Omitted++
		}
	}
}

func (o *Outcome) forgetRows() { o.Accepted, o.Rejected, o.Omitted, o.read = 0, []RejectedRow{}, 0, 0 }

// addUnread takes as one row some text that could not be cut into rows.
func (o *Outcome) addUnread(cause string) {
	o.addRows(1, []decode.Problem{{Reason: decode.Malformed, Cause: cause}})
}

func (o *Outcome) addResult(seq uint64, line []byte) {
	o.resultBytes += len(line)
	if o.resultBytes > maxResultBytes {
		o.ResultsOmitted++
		return
	}
	o.Results = append(o.Results, AppendNumbered(nil, seq, line))
}

// AppendNumbered appends the line of a result or of a rejected row, with its number as the first member.
func AppendNumbered(dst []byte, seq uint64, line []byte) []byte {
	dst = strconv.AppendUint(append(dst, `{"seq":`...), seq, 10)
	return append(append(dst, ','), line[1:]...)
}

// numbers lists the outcome's, in the order in which they are stored.
func (o *Outcome) numbers() []*int {
	return []*int{&o.Accepted, &o.Omitted, &o.ResultsOmitted, &o.read, &o.resultBytes}
}

func (o *Outcome) write(w *wire.Writer) {
	for _, n := range o.numbers() {
		w.Int(int64(*n))
	}
	w.Len(len(o.Rejected))
	for _, row := range o.Rejected {
		w.Int(int64(row.Row))
		w.Text(row.Reason)
		w.Text(row.Cause)
	}
	w.Len(len(o.Results))
	for _, result := range o.Results {
		w.Bytes(result)
	}
}

func readOutcome(r *wire.Reader, waits bool) Outcome {
	o := newOutcome(waits)
	for _, n := range o.numbers() {
		*n = int(r.Int())
	}
	for range r.Len() {
		o.Rejected = append(o.Rejected, RejectedRow{int(r.Int()), r.Text(), r.Text()})
	}
	for range r.Len() {
		o.Results = append(o.Results, r.Bytes())
	}
	return o
}
