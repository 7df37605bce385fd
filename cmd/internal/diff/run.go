package diff

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// facts are what counts of a result. Its id and its rule's meta do not.
type facts struct {
	rule, typ, key string
	time           int64
	data           string // with the members of every object in order of name
}

type result struct {
	facts
	isOld  bool
	number int    // its place in its run
	line   []byte // as it was printed, without the line break
}

// asWritten reads and writes whatever a `json` field has brought into a result.
var asWritten = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// A run reads one program's results, and looks one ahead.
type run struct {
	lines *bufio.Reader
	isOld bool
	count int
	next  *result // nil at the end, and after an error
	err   error
}

func newRun(lines io.Reader, isOld bool) *run {
	r := &run{lines: bufio.NewReader(lines), isOld: isOld}
	r.take()
	return r
}

func (r *run) take() *result {
	taken := r.next
	r.next, r.err = r.read()
	return taken
}

func (r *run) read() (*result, error) {
	line, err := r.lines.ReadBytes('\n')
	if errors.Is(err, io.EOF) && len(line) == 0 {
		return nil, nil
	}
	var members struct {
		Time time.Time      `json:"time"`
		Rule string         `json:"rule"`
		Type string         `json:"type"`
		Key  jsontext.Value `json:"key"`
		Data jsontext.Value `json:"data"`
	}
	if err == nil {
		err = json.Unmarshal(line, &members, asWritten)
	}
	if err == nil {
		err = members.Data.Format(asWritten, jsontext.ReorderRawObjects(true))
	}
	if r.count++; err != nil {
		return nil, fmt.Errorf("reading result %d: %w", r.count, err)
	}
	return &result{
		facts: facts{members.Rule, members.Type, string(members.Key), members.Time.UnixNano(), string(members.Data)},
		isOld: r.isOld, number: r.count, line: bytes.TrimSpace(line),
	}, nil
}
