package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	// bodyRoom is the most that the bodies under way may add up to. It holds the largest, before and after decompression.
	bodyRoom = 160 << 20
	// bodyPatience is the longest pause in a body, and how far it may fall behind the slowest rate.
	bodyPatience = 15 * time.Second
	// slowestBody is that rate, in bytes a second.
	slowestBody = 16 << 10
)

var errNoRoom = failf(http.StatusTooManyRequests, "the server holds as many bodies as it can; try again shortly")

func tooLarge(limit int64, when string) error {
	return failf(http.StatusRequestEntityTooLarge, "the body is larger than the limit of %s%s; send it in parts", humanize.IBytes(uint64(limit)), when)
}

// body returns that of the request, which counts against the room until the call ends.
func (c *call) body(limit int64) ([]byte, error) {
	if c.r.ContentLength > limit {
		return nil, tooLarge(limit, "")
	}
	text, err := c.hold(c.paced(), limit)
	switch {
	case err == nil || errors.Is(err, errNoRoom):
		return text, err
	case errors.Is(err, errOverLimit):
		return nil, tooLarge(limit, "")
	case isStopping(c.r.Context()):
		return nil, context.Cause(c.r.Context())
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, failf(http.StatusRequestTimeout, "the body is too slow, and none of it was taken: it must come at %s a second, with no pause of %v; "+
			"send a stream as many short requests", humanize.IBytes(slowestBody), c.api.patience)
	}
	return nil, failf(http.StatusBadRequest, "the body is cut off, and none of it was taken: %w", err)
}

var errOverLimit = errors.New("over the limit")

// A readerFunc is a function that reads.
type readerFunc func(p []byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// hold reads all of a stream. It takes room as the bytes come, so that a client cannot take it by a promise.
func (c *call) hold(from io.Reader, limit int64) ([]byte, error) {
	return io.ReadAll(readerFunc(func(p []byte) (int, error) {
		n, err := from.Read(p)
		limit -= int64(n)
		if limit < 0 {
			return 0, errOverLimit
		}
		if !c.api.room.TryAcquire(int64(n)) {
			return 0, errNoRoom
		}
		c.held += int64(n)
		return n, err
	}))
}

func (c *call) release() {
	if c.held > 0 {
		c.api.room.Release(c.held)
		c.held = 0
	}
}

// paced returns the request's body, which fails if it is too slow, or if the server stops.
func (c *call) paced() io.Reader {
	control, due := http.NewResponseController(c.w), time.Now().Add(c.api.patience)
	// Setting a deadline fails only on a connection that is closed, and then so does the read.
	interrupt := func() { _ = control.SetReadDeadline(time.Unix(0, 0)) }
	return readerFunc(func(p []byte) (int, error) {
		_ = control.SetReadDeadline(due)
		stop := context.AfterFunc(c.r.Context(), interrupt)
		n, err := c.r.Body.Read(p)
		stop()
		due = due.Add(min(time.Duration(n)*time.Second/slowestBody, c.api.patience-time.Until(due)))
		if errors.Is(err, io.EOF) {
			_ = control.SetReadDeadline(time.Time{}) // or it would end the request while that waits
		}
		return n, err
	})
}

// skipBody reads what is left of a refused body, within reason: many clients look for no reply until they have sent it all.
func (c *call) skipBody() {
	if c.r.ContentLength != 0 && c.r.Header.Get("Expect") == "" && c.r.Context().Err() == nil {
		_, _ = io.CopyN(io.Discard, c.paced(), 2*bodyRoom) // if it fails, the connection is closed after the reply
	}
}
