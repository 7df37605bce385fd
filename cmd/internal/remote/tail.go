package remote

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// retryPause is how long a call that has met an outage waits before it is made again.
const retryPause = 250 * time.Millisecond

// A tail reads the numbered lines of a route.
type tail struct {
	*Client
	path     string
	follow   bool
	out      *bufio.Writer
	after    uint64 // the number of the last line that has been printed
	wasHeard bool   // the server has answered once
	isCutOff bool   // and has not since the last outage
}

// Tail prints the results that the server still has, as a run on files would, or its rejected rows.
// If it follows, it outlasts outages, and goes on from the last line.
func (c *Client) Tail(ctx context.Context, rejected, follow bool, out io.Writer) error {
	t := &tail{Client: c, path: "/v1/results", follow: follow, out: bufio.NewWriterSize(out, 64<<10)}
	if rejected {
		t.path = "/v1/rejected"
	}
	for {
		err := t.read(ctx)
		if failed := t.out.Flush(); failed != nil {
			return failed
		}
		switch {
		case ctx.Err() != nil && follow:
			return nil
		case t.skipsGap(err):
			continue
		case !follow || !t.wasHeard || err != nil && !isOutage(err):
			return err
		case !t.isCutOff:
			t.isCutOff = true
			fmt.Fprintf(c.notes, "cep: %s has gone; waiting for it to come back\n", c)
		}
		sleep(ctx, retryPause) // the next read finds that the context has ended
	}
}

// skipsGap goes on with the oldest line, if the error says that the next has been deleted.
func (t *tail) skipsGap(err error) bool {
	var reply struct{ Oldest uint64 }
	gone, ok := answered(err, http.StatusGone)
	if !ok || json.Unmarshal(gone.Body, &reply) != nil || reply.Oldest <= t.after+1 {
		return false
	}
	fmt.Fprintf(t.notes, "cep: warning: the server's retention has deleted numbers %d to %d before they were read\n", t.after+1, reply.Oldest-1)
	t.after = reply.Oldest - 1
	return true
}

// read prints the lines of one reply.
func (t *tail) read(ctx context.Context) error {
	query := url.Values{}
	if t.after > 0 {
		query.Set("after", strconv.FormatUint(t.after, 10))
	}
	if t.follow {
		query.Set("follow", "true")
	}
	response, err := t.Do(ctx, Request{Method: http.MethodGet, Path: t.path, Query: query})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch last, err := strconv.ParseUint(response.Header.Get("Cep-Last-Seq"), 10, 64); {
	case err != nil:
		return t.stranger()
	case last < t.after:
		return fmt.Errorf("%s has come back with another state folder, whose numbers start again: run this again to read it from its start", t.Client)
	case t.isCutOff:
		fmt.Fprintf(t.notes, "cep: %s is back\n", t.Client)
	}
	t.wasHeard, t.isCutOff = true, false
	for lines := bufio.NewReaderSize(flushing{response.Body, t.out}, 64<<10); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := t.print(line); err != nil {
			return err
		}
	}
}

// print takes a line's number off.
func (t *tail) print(line []byte) error {
	number, rest, _ := bytes.Cut(bytes.TrimPrefix(line, []byte(`{"seq":`)), []byte(","))
	seq, err := strconv.ParseUint(string(number), 10, 64)
	if err != nil {
		return t.stranger()
	}
	t.after = seq
	_ = t.out.WriteByte('{') // the next write fails too
	_, err = t.out.Write(rest)
	return err
}

// flushing is a reader that lets no output wait while it does.
type flushing struct {
	in  io.Reader
	out *bufio.Writer
}

func (f flushing) Read(into []byte) (int, error) {
	if err := f.out.Flush(); err != nil {
		return 0, err
	}
	return f.in.Read(into)
}
