package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"cep/runtime/internal/live"
)

const (
	// maxRetryAfter bounds how long a receiver can ask to be left alone.
	maxRetryAfter = 10 * time.Minute
	// maxReply is how much of a reply is read, so that its connection can be used again.
	maxReply = 64 << 10
)

// A failure is a post that was not accepted. Its text holds nothing of the URL but the host, and nothing of the reply's body.
type failure struct {
	cause    string
	isFinal  bool          // the receiver will never take this result
	isBarred bool          // it may be this result that is not let in, or every one until the sender is mended
	wait     time.Duration // as the receiver asks
	isOfAll  bool          // and that goes for every key
}

// post returns nil once the result has been accepted.
func (h *Hook) post(ctx context.Context, r live.Result) *failure {
	ctx, cancel := context.WithTimeout(ctx, h.timing.timeout)
	defer cancel()
	body := bytes.TrimSuffix(r.Line, []byte("\n"))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url.String(), bytes.NewReader(body))
	if err != nil {
		return h.unanswered(err)
	}
	id, timestamp := idOf(body), strconv.FormatInt(time.Now().Unix(), 10)
	header := request.Header
	header.Set("Content-Type", "application/json")
	header.Set("User-Agent", "cep")
	header.Set("webhook-id", id)
	header.Set("webhook-timestamp", timestamp)
	if len(h.keys) > 0 {
		header.Set("webhook-signature", sign(h.keys, id, timestamp, body))
	}
	response, err := h.client.Do(request)
	if err != nil {
		return h.unanswered(err)
	}
	defer response.Body.Close()
	// A reply that never ends has said what counts by now.
	defer time.AfterFunc(h.timing.slow, cancel).Stop()
	_, _ = io.CopyN(io.Discard, response.Body, maxReply)
	return judge(response)
}

func idOf(line []byte) string {
	var result struct {
		ID string `json:"id"`
	}
	_ = json.Unmarshal(line, &result) // Every result is JSON.
	return result.ID
}

// judge tells the 4xx that blame the result from those that somebody can mend, after which it would be taken.
func judge(response *http.Response) *failure {
	code := response.StatusCode
	f := &failure{cause: strings.TrimSpace(fmt.Sprintf("it answers %d %s", code, http.StatusText(code))), wait: retryAfter(response)}
	switch {
	case code/100 == 2:
		return nil
	case code/100 == 3:
		f.cause += ", and redirects are not followed; give the URL that it leads to"
	case code == http.StatusUnauthorized, code == http.StatusForbidden, code == http.StatusProxyAuthRequired:
		f.cause, f.isBarred = f.cause+"; check the secret, and the URL's password or token", true
	case code == http.StatusNotFound:
		f.cause, f.isFinal = f.cause+"; check the URL's path", true
	case code == http.StatusTooManyRequests:
		f.isOfAll = true
	case code == http.StatusRequestTimeout, code == http.StatusMisdirectedRequest, code == http.StatusLocked, code == http.StatusTooEarly:
	case code/100 == 4:
		f.isFinal = true
	}
	return f
}

func retryAfter(response *http.Response) time.Duration {
	text := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	if until, err := http.ParseTime(text); err == nil {
		return min(time.Until(until), maxRetryAfter)
	}
	return 0
}

func (h *Hook) unanswered(err error) *failure {
	if errors.Is(err, context.DeadlineExceeded) {
		return &failure{cause: fmt.Sprintf("it does not answer within %s", h.timing.timeout)}
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // without the URL
	}
	if wrapper, ok := errors.AsType[*net.OpError](err); ok {
		err = wrapper.Err // without our own port, which would make each failure news
	}
	// The error for a reply that is not HTTP quotes it, and it may echo the request.
	cause, _, _ := strings.Cut(err.Error(), `"`)
	return &failure{cause: "it cannot be reached: " + strings.TrimRight(cause, ": ")}
}
