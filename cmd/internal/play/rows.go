package play

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"io"
	"os"
	"strconv"
	"strings"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/infer"
	"cep/internal/codec"
)

// A row is one of the sample's, as it stands in its file. It has fields, or else only a text.
type row struct {
	File   string  `json:"file,omitempty"`
	Line   int64   `json:"line"`
	Fields []field `json:"fields"`
	Text   string  `json:"text,omitempty"`
	Cause  string  `json:"cause,omitempty"` // if the run has rejected it

	id rowID
}

// A rowID tells apart the rows of a file. A whole array of them may stand on one line.
type rowID struct {
	line int64
	text [sha256.Size]byte
}

func idOf(line int64, text string) rowID {
	return rowID{line, sha256.Sum256([]byte(strings.TrimSpace(text)))}
}

// rows lists one file of the sample. It needs no program, but marks the rows that a run has rejected if one is named.
func (w *Workbench) rows(r request) (*list[row], error) {
	number, _ := strconv.Atoi(r.query.Get("file")) // anything else is the first
	if r.document.sample == nil {
		return nil, errNoSample
	}
	file := r.document.sample[min(max(number, 0), len(r.document.sample)-1)]
	l, err := w.listRows(r, file)
	if err != nil || r.query.Get("run") == "" || len(l.Items) == 0 {
		return l, err
	}
	latest, err := w.runs.named(r)
	if err != nil {
		return nil, err
	}
	return l, latest.markRejected(r.ctx, file, l.Items)
}

// listRows reads a file up to the end of the page. Only the first time, or for a search, does it read all to count them.
func (w *Workbench) listRows(r request, file File) (*list[row], error) {
	stamp, total := stampOf(file), -1
	if counted, ok := w.rowCounts.Load(stamp); ok {
		total = counted.(int)
	}
	l := newList[row](r, total)
	err := eachRow(r.ctx, file.Path, func(columns []string, sampled codec.SampleRow) bool {
		return l.offer(strings.Contains(sampled.Text, l.find), func() row { return rowOf(columns, sampled) })
	})
	if err == nil && l.find == "" {
		w.rowCounts.Store(stamp, l.Total)
	}
	return l, err
}

// eachRow calls visit with the rows of a file until it returns false. If the format cannot be told, they are its lines.
func eachRow(ctx context.Context, path string, visit func(columns []string, r codec.SampleRow) bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	reading, stop := context.WithCancel(ctx)
	defer stop()
	fromStart := func() io.Reader { return cli.Interruptible(reading, io.NewSectionReader(file, 0, 1<<62)) }
	sample, err := infer.Open(infer.Input{Name: path, Reader: fromStart()})
	if err != nil {
		if sample, err = codec.NewSample(fromStart(), path); err != nil {
			return err
		}
	}
	defer sample.Close()
	wantsMore := true
	err = sample.Each(func(r codec.SampleRow) {
		if wantsMore {
			wantsMore = visit(sample.Columns, r)
		} else {
			stop() // which ends the walk at the next read
		}
	})
	if !wantsMore {
		return nil
	}
	return err
}

func rowOf(columns []string, sampled codec.SampleRow) row {
	r := row{Line: sampled.Line, id: idOf(sampled.Line, sampled.Text)}
	switch {
	case sampled.Problem != nil:
	case columns == nil:
		r.Fields = fieldsOf([]byte(sampled.Text))
	default:
		for i := range min(len(columns), len(sampled.Cells), maxFields) {
			r.Fields = append(r.Fields, field{shown(columns[i]), shown(sampled.Cells[i])})
		}
	}
	if r.Fields == nil {
		r.Text = shown(strings.TrimSpace(sampled.Text))
	}
	return r
}

// A rejection is a line of a run's rejected rows.
type rejection struct {
	File, Cause, Payload string
	Line                 int64
	Binary               []byte `json:"payload_base64"`
}

func parseRejection(line []byte) (r rejection) {
	_ = json.Unmarshal(line, &r) // the run wrote it
	r.Payload += string(r.Binary)
	return r
}

// markRejected gives a cause to those of a page of rows that have one. A file's rejections are in order of their lines.
func (r *run) markRejected(ctx context.Context, file File, rows []row) error {
	first, last := rows[0].Line, rows[len(rows)-1].Line
	return r.rejected.each(ctx, func(line []byte) bool {
		if lineOf(line) < first {
			return true
		}
		rejected := parseRejection(line)
		if rejected.File != file.Path {
			return true
		}
		id := idOf(rejected.Line, rejected.Payload)
		for i := range rows {
			if rows[i].id == id {
				rows[i].Cause = shown(rejected.Cause)
			}
		}
		return rejected.Line <= last
	})
}

// lineOf returns a rejection's line, for much less than it costs to parse one. Within a string, a quote would be escaped.
func lineOf(rejection []byte) int64 {
	_, rest, _ := bytes.Cut(rejection, []byte(`,"line":`))
	line, _ := strconv.ParseInt(string(rest[:max(bytes.IndexAny(rest, ",}"), 0)]), 10, 64)
	return line
}

// rejected lists the rows of all files that a run has rejected.
func (w *Workbench) rejected(r request) (*list[row], error) {
	latest, err := w.runs.named(r)
	if err != nil {
		return nil, err
	}
	l := newList[row](r, latest.Rejected)
	find := []byte(l.find)
	return l, latest.rejected.each(r.ctx, func(line []byte) bool {
		return l.offer(bytes.Contains(line, find), func() row {
			rejected := parseRejection(line)
			return row{
				File: w.withoutTemporary(rejected.File), Line: rejected.Line,
				Text: shown(strings.TrimSpace(rejected.Payload)), Cause: shown(rejected.Cause),
			}
		})
	})
}
