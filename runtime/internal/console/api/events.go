package api

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"cep/internal/codec"
	"cep/lang/value"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/server"
)

const (
	// maxPost is the largest body of events, also once it is decompressed.
	maxPost = 64 << 20
	// maxKey is the longest Idempotency-Key.
	maxKey = 255
	// maxUnpacking is how many bodies are decompressed at once.
	maxUnpacking = 2
	// maxLayers allows for a compressed file that its sender has compressed again.
	maxLayers = 2

	usualWait   = 30 * time.Second
	longestWait = 5 * time.Minute
)

func postEvents(c *call) (err error) {
	post := server.Post{Channel: c.r.PathValue("channel"), Key: c.r.Header.Get("Idempotency-Key")}
	if len(post.Key) > maxKey {
		return failf(http.StatusBadRequest, "the Idempotency-Key is longer than the limit of %d bytes", maxKey)
	}
	if post.Wait, err = c.wait(); err != nil {
		return err
	}
	if post.Body, err = c.plainBody(); err != nil {
		return err
	}
	outcome, err := c.server.Post(c.r.Context(), post)
	switch {
	case err != nil:
		return failure{statusOfPost(err), err}
	case outcome.IsUnreadable():
		writeJSON(c.w, http.StatusBadRequest, struct {
			Error string `json:"error"`
			server.Outcome
		}{fmt.Sprintf("no row could be read; row 1: %s", outcome.Rejected[0].Cause), outcome})
	case outcome.Waiting != "":
		writeJSON(c.w, http.StatusAccepted, outcome)
	default:
		writeJSON(c.w, http.StatusOK, outcome)
	}
	return nil
}

// statusOfPost is never 500, for which shippers drop their events.
func statusOfPost(err error) int {
	switch {
	case is[live.UsageError](err):
		return http.StatusBadRequest
	case is[server.ChannelError](err):
		return http.StatusNotFound
	case errors.Is(err, server.ErrKeyReused):
		return http.StatusUnprocessableEntity
	case is[server.BusyError](err):
		return http.StatusTooManyRequests
	}
	return http.StatusServiceUnavailable
}

func is[E error](err error) bool {
	_, is := errors.AsType[E](err)
	return is
}

// wait returns for how long the request waits for its results, or 0.
func (c *call) wait() (time.Duration, error) {
	query := c.query()
	switch isOn := query.flag("wait"); {
	case isOn:
		return usualWait, nil
	case query.err == nil:
		return 0, nil
	}
	nanos, err := value.ParseDuration(query.Get("wait"))
	if err != nil || nanos <= 0 || nanos > int64(longestWait) {
		return 0, failf(http.StatusBadRequest, "wait=%.40q is not a duration of at most 5m, such as 500ms", query.Get("wait"))
	}
	return time.Duration(nanos), nil
}

// plainBody undoes the body's compression, which its first bytes tell, whatever the header says.
func (c *call) plainBody() ([]byte, error) {
	for encoding := range strings.SplitSeq(strings.ToLower(strings.Join(c.r.Header.Values("Content-Encoding"), ",")), ",") {
		switch strings.TrimSpace(encoding) {
		case "", "identity", "gzip", "x-gzip", "zstd":
		default:
			c.w.Header().Set("Accept-Encoding", "gzip, zstd")
			return nil, failf(http.StatusUnsupportedMediaType, "the Content-Encoding %.40q cannot be read; compress with gzip or zstd, or not at all", encoding)
		}
	}
	body, err := c.body(maxPost)
	for layers := 0; err == nil && codec.IsCompressed(body); layers++ {
		if layers == maxLayers {
			return nil, failf(http.StatusBadRequest, "the body is compressed more than %d times over", maxLayers)
		}
		body, err = c.unpack(body)
	}
	return body, err
}

func (c *call) unpack(packed []byte) (body []byte, err error) {
	if err := c.api.unpacking.Acquire(c.r.Context(), 1); err != nil {
		return nil, err
	}
	defer c.api.unpacking.Release(1)
	text, release, err := codec.Decompress(bytes.NewReader(packed))
	if err == nil {
		defer release()
		body, err = c.hold(text, maxPost)
	}
	switch {
	case err == nil:
		c.held -= int64(len(packed))
		c.api.room.Release(int64(len(packed)))
		return body, nil
	case errors.Is(err, errOverLimit):
		return nil, tooLarge(maxPost, " once it is decompressed")
	case errors.Is(err, errNoRoom):
		return nil, err
	}
	return nil, failf(http.StatusBadRequest, "none of the body was taken: %w", err)
}
