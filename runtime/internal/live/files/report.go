package files

import (
	"bufio"
	"fmt"
	"regexp"
	"time"

	"cep/internal/codec"
	"cep/internal/phrase"
	"cep/runtime/internal/live/decode"
)

const (
	// timesShown is how often one cause is reported, where more would only push other causes out of sight.
	timesShown = 10
	// maxCauses is how many are told apart there. All further ones count as one.
	maxCauses = 100
)

// A reporter prints a line for each finding. If that fails there is nowhere to say so, and the exit code still tells.
type reporter struct {
	out      *bufio.Writer
	rejected *bufio.Writer // nil unless rejected rows are kept
	causes   map[string]*repeatedCause
	repeated []*repeatedCause // those with more than are shown
}

type repeatedCause struct {
	count int64
	first string // its first report
}

func newReporter(j *job) *reporter {
	r := &reporter{out: bufio.NewWriter(j.Reports)}
	if j.Rejected != nil {
		r.rejected = bufio.NewWriter(j.Rejected)
	}
	if j.Rejected != nil || j.Progress != nil {
		r.causes = map[string]*repeatedCause{}
	}
	return r
}

// particulars matches what differs between two reports of one cause: texts in quotes, and numbers.
var particulars = regexp.MustCompile(`"[^"]*"|\b[0-9][0-9a-zA-Z.:]*`)

// add reports a finding. Its kind is its cause, without any value that it shows.
func (r *reporter) add(place, cause, kind string) {
	if r.causes == nil || r.isShown(place, cause, kind) {
		fmt.Fprintf(r.out, "%s: %s\n", place, cause)
	}
}

func (r *reporter) isShown(place, cause, kind string) bool {
	c := r.causes[kind]
	if c == nil {
		if kind = particulars.ReplaceAllString(kind, ""); r.causes[kind] == nil && len(r.causes) >= maxCauses {
			kind = ""
		}
		if c = r.causes[kind]; c == nil {
			c = &repeatedCause{first: place + ": " + cause}
			r.causes[kind] = c
		}
	}
	c.count++
	if c.count == timesShown+1 {
		r.repeated = append(r.repeated, c)
	}
	return c.count <= timesShown
}

// reject reports a row that is not used, and keeps it if that was asked for.
func (r *reporter) reject(in Input, p decode.Problem) {
	r.add(in.place(p.Pos), p.Cause, p.Kind)
	if r.rejected != nil {
		row := codec.Rejection{
			Rejected: time.Now().UTC().Truncate(time.Millisecond), Reason: p.Reason, Cause: p.Cause,
			File: in.name, Line: p.Pos.Entry, Payload: p.Text,
		}
		_, _ = r.rejected.Write(row.AppendLine(r.rejected.AvailableBuffer())) // flush tells
	}
}

func (r *reporter) flush() error {
	_ = r.out.Flush()
	if r.rejected == nil {
		return nil
	}
	return rejectedError(r.rejected.Flush())
}

func rejectedError(err error) error {
	if err != nil {
		return fmt.Errorf("keeping rejected rows: %w", err)
	}
	return nil
}

func (r *reporter) close() {
	for _, c := range r.repeated {
		fmt.Fprintf(r.out, "and %s more like %s\n", phrase.Number(c.count-timesShown), c.first)
	}
	if len(r.repeated) > 0 && r.rejected == nil {
		fmt.Fprintln(r.out, "to see all, send standard error to a file, or keep the rows with --rejected FILE")
	}
	_ = r.flush() // the last rejected row was flushed when its input ended
}
