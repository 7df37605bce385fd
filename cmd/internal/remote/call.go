package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"cep/cmd/internal/cli"
)

const (
	// patience is how long a call waits before it says so.
	patience = 5 * time.Second
	// answerTimeout is how long it waits for what a server does at once.
	answerTimeout = 20 * time.Second
	// maxReply bounds one that is read whole, the largest of which is a program.
	maxReply = 512 << 20
)

// A Request is one call of a route.
type Request struct {
	Method, Path string
	Query        url.Values
	Header       http.Header
	Body         []byte
	// Long says that the answer may take as long as the server's state or journal is large, so it is waited for while the server lives.
	Long bool
}

// Do returns a reply with the status 200, whose body the caller closes. Any other is an [Error], inside an error that
// has the fitting exit code: 400 blames the command line, and 409 is a refusal.
func (c *Client) Do(ctx context.Context, r Request) (*http.Response, error) {
	call, cancel := context.WithCancelCause(ctx)
	address := c.base.JoinPath(r.Path)
	address.RawQuery = r.Query.Encode()
	request, err := http.NewRequestWithContext(call, r.Method, address.String(), bytes.NewReader(r.Body))
	if err != nil {
		cancel(nil)
		return nil, err
	}
	maps.Copy(request.Header, r.Header)
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	go c.watch(call, cancel)
	defer c.await(r.Long, cancel)()
	response, err := c.http.Do(request)
	if err != nil {
		cancel(nil)
		return nil, c.unreached(ctx, err)
	}
	response.Body = &body{response.Body, c, ctx, cancel}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, c.failure(response)
	}
	return response, nil
}

// watch ends a call once the server is frozen or cut off, since it may be silent in the call for good reasons.
func (c *Client) watch(call context.Context, cancel context.CancelCauseFunc) {
	for sleep(call, patience) {
		probe, stop := context.WithTimeout(call, answerTimeout)
		request, _ := http.NewRequestWithContext(probe, http.MethodGet, c.base.JoinPath("/healthz").String(), nil) // the call's own was as good
		if response, err := c.http.Do(request); err == nil {
			response.Body.Close()
		} else if errors.Is(probe.Err(), context.DeadlineExceeded) {
			cancel(errSilent)
		}
		stop()
	}
}

var errSilent = fmt.Errorf("it has not answered for %v", answerTimeout)

// sleep reports false if the context ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// await says that an answer is waited for, and gives up on one that should have come. It returns what ends that.
func (c *Client) await(isLong bool, cancel context.CancelCauseFunc) func() {
	note := time.AfterFunc(patience, func() { fmt.Fprintf(c.notes, "cep: waiting for %s to answer\n", c) })
	limit := time.AfterFunc(answerTimeout, func() {
		if !isLong {
			cancel(errSilent)
		}
	})
	return func() {
		note.Stop()
		limit.Stop()
	}
}

// Read returns a whole reply.
func (c *Client) Read(ctx context.Context, r Request) ([]byte, error) {
	response, err := c.Do(ctx, r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(io.LimitReader(response.Body, maxReply))
}

// JSON decodes a whole reply.
func (c *Client) JSON(ctx context.Context, r Request, into any) error {
	reply, err := c.Read(ctx, r)
	if err == nil && json.Unmarshal(reply, into) != nil {
		return c.stranger()
	}
	return err
}

// Copy writes a reply as it comes.
func (c *Client) Copy(ctx context.Context, r Request, to io.Writer) error {
	response, err := c.Do(ctx, r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(to, response.Body)
	return err
}

// A body is that of a reply, with errors that name the server.
type body struct {
	io.ReadCloser
	client *Client
	ctx    context.Context
	cancel context.CancelCauseFunc
}

func (b *body) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	switch {
	case err == nil || errors.Is(err, io.EOF):
		return n, err
	case b.ctx.Err() != nil:
		return n, cli.ErrInterrupted
	}
	return n, outage{fmt.Errorf("the answer of %s broke off: %w", b.client, err)}
}

func (b *body) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}
