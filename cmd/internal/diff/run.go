package diff

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A result is a line that a run printed. Its id and its rule's meta do not count.
type result struct {
	Time time.Time      `json:"time"`
	Rule string         `json:"rule"`
	Type string         `json:"type"`
	Key  jsontext.Value `json:"key"`
	Data jsontext.Value `json:"data"` // with the members of every object in order of name

	line []byte // without the line break
}

// asWritten reads and writes whatever a `json` field has brought into a result.
var asWritten = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func parseResult(line []byte) (*result, error) {
	r := &result{line: bytes.TrimSpace(line)}
	err := json.Unmarshal(line, r, asWritten)
	if err == nil {
		err = r.Data.Format(asWritten, jsontext.ReorderRawObjects(true))
	}
	if err != nil {
		return nil, fmt.Errorf("reading the result %.80q: %w", line, err)
	}
	return r, nil
}

// A digest stands for a text of any length.
type digest struct{ High, Low uint64 }

func digestOf(text []byte) digest {
	sum := sha256.Sum256(text)
	return digest{binary.BigEndian.Uint64(sum[:]), binary.BigEndian.Uint64(sum[8:])}
}

func (d digest) compare(other digest) int {
	if d.High != other.High {
		return cmp.Compare(d.High, other.High)
	}
	return cmp.Compare(d.Low, other.Low)
}

// A run is one program's results.
type run struct {
	text  io.ReaderAt
	lines *bufio.Reader
}

func newRun(text io.ReaderAt) *run { return &run{text, bufio.NewReader(nil)} }

func (r *run) seek(offset int64) {
	r.lines.Reset(io.NewSectionReader(r.text, offset, math.MaxInt64-offset))
}

// nextLine returns one with its line break, or nothing at the end.
func (r *run) nextLine() ([]byte, error) {
	line, err := r.lines.ReadBytes('\n')
	if errors.Is(err, io.EOF) && len(line) == 0 {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the results: %w", err)
	}
	return line, nil
}

// at returns the result whose line starts at an offset, or nil for nowhere.
func (r *run) at(offset int64) (*result, error) {
	if offset == nowhere {
		return nil, nil
	}
	r.seek(offset)
	line, err := r.nextLine()
	if err != nil {
		return nil, err
	}
	return parseResult(line)
}
