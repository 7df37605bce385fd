package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"cep/internal/escape"
	"cep/internal/phrase"
	"cep/runtime/state"
)

// Status prints how the server is, and reports whether it has no problem.
func (c *Client) Status(ctx context.Context, asJSON bool, out io.Writer) (healthy bool, err error) {
	var reply json.RawMessage
	var status struct{ Problems []json.RawMessage }
	if err := c.JSON(ctx, Request{Method: http.MethodGet, Path: "/status.json"}, &reply); err != nil {
		return false, err
	}
	if json.Unmarshal(reply, &status) != nil {
		return false, c.stranger()
	}
	healthy = len(status.Problems) == 0
	if !asJSON {
		return healthy, c.Copy(ctx, Request{Method: http.MethodGet, Path: "/status.txt"}, out)
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return healthy, encoder.Encode(reply)
}

// Inspect prints what the server keeps for a key.
func (c *Client) Inspect(ctx context.Context, q state.Question, out io.Writer) error {
	query := url.Values{"rule": {q.Rule}, "limit": {strconv.Itoa(q.Limit)}, "text": {strconv.FormatBool(!q.JSON)}}
	if q.Key != nil {
		query.Set("key", *q.Key)
	}
	return c.Copy(ctx, Request{Method: http.MethodGet, Path: "/v1/state", Query: query, Long: true}, out)
}

// Forget erases what the server keeps for some keys.
func (c *Client) Forget(ctx context.Context, keys []string) error {
	var reply struct{ Unknown []string }
	form := url.Values{"key": keys}.Encode()
	if err := c.JSON(ctx, Request{Method: http.MethodPost, Path: "/v1/forget", Body: []byte(form), Long: true}, &reply); err != nil {
		return err
	}
	for _, key := range reply.Unknown {
		fmt.Fprintf(c.notes, "cep: warning: no rule, state or table holds anything for the key %.200q; check that it is spelt as results print it\n", key)
	}
	fmt.Fprintf(c.notes, "cep: erased from the state of %s\n", c)
	fmt.Fprintln(c.notes, "cep: its journal has the earlier events, checkpoints, results and rejected rows until its --keep has passed")
	return nil
}

// Stop halts the server for good.
func (c *Client) Stop(ctx context.Context) error {
	var reply struct{ Undelivered map[string]int }
	if err := c.JSON(ctx, Request{Method: http.MethodPost, Path: "/v1/stop", Long: true}, &reply); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(reply.Undelivered)) {
		fmt.Fprintf(c.notes, "cep: warning: %s is %s behind; leave the server running until `cep status` shows that it has caught up\n",
			escape.Line(name), phrase.Count(reply.Undelivered[name], "result"))
	}
	return nil
}

// Exported says what [Client.Export] has written. It has the fields of a cluster's.
type Exported struct {
	Application             string
	Version                 int
	Clock                   time.Time
	Sessions, Events, Bytes int64
	Stopped                 bool
}

// Export writes the server's state file.
func (c *Client) Export(ctx context.Context, out io.Writer) (done Exported, err error) {
	response, err := c.Do(ctx, Request{Method: http.MethodGet, Path: "/v1/export", Long: true})
	if err != nil {
		return done, err
	}
	defer response.Body.Close()
	h := response.Header
	if done.Version, err = strconv.Atoi(h.Get("Cep-Version")); err != nil {
		return done, c.stranger()
	}
	// The rest is only for the report, where a zero does no harm.
	done.Application, _ = url.PathUnescape(h.Get("Cep-Program"))
	done.Clock, _ = time.Parse(time.RFC3339Nano, h.Get("Cep-Clock"))
	done.Sessions, _ = strconv.ParseInt(h.Get("Cep-Sessions"), 10, 64)
	done.Events, _ = strconv.ParseInt(h.Get("Cep-Events"), 10, 64)
	done.Stopped = h.Get("Cep-Stopped") == "true"
	done.Bytes, err = io.Copy(out, response.Body)
	return done, err
}
