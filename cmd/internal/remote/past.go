package remote

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"cep/internal/phrase"
	"cep/runtime/replay"
)

// Why prints a rule's story as the server's journal tells it.
func (c *Client) Why(ctx context.Context, q replay.Question, out io.Writer) error {
	query := url.Values{"rule": {q.Rule}}
	if q.Key != nil {
		query.Set("key", *q.Key)
	}
	if q.At != nil {
		query.Set("at", phrase.Time(*q.At))
	}
	request := Request{Method: http.MethodGet, Path: "/v1/why", Query: query, Long: true}
	if q.Page == nil {
		return c.Copy(ctx, request, out)
	}
	query.Set("with_page", "true")
	var story struct{ Text, Page string }
	if err := c.JSON(ctx, request, &story); err != nil {
		return err
	}
	if _, err := io.WriteString(q.Page, story.Page); err != nil {
		return err
	}
	_, err := io.WriteString(out, story.Text)
	return err
}

// A Trial counts what one program made of the journal's input.
type Trial struct{ Rows, Malformed, Late, Faults, Unread int64 }

// Lines returns what was amiss, in words.
func (t Trial) Lines() (lines []string) {
	if t.Rows == 0 && t.Unread == 0 {
		lines = append(lines, "the journal has no input")
	}
	if t.Unread > 0 {
		lines = append(lines, "some of the journal's input is for a channel that the program does not read")
	}
	for _, count := range []struct {
		what string
		n    int64
	}{{"malformed rows", t.Malformed}, {"late events", t.Late}, {"faults", t.Faults}} {
		if count.n > 0 {
			lines = append(lines, fmt.Sprintf("%s: %d", count.what, count.n))
		}
	}
	return lines
}

// Backtest writes the results that the server's program and another give on its journal.
func (c *Client) Backtest(ctx context.Context, file []byte, oldResults, newResults io.Writer) (old, next Trial, err error) {
	response, err := c.Do(ctx, Request{Method: http.MethodPost, Path: "/v1/diff", Body: file, Long: true})
	if err != nil {
		return old, next, err
	}
	defer response.Body.Close()
	oldOut, newOut := bufio.NewWriter(oldResults), bufio.NewWriter(newResults)
	for lines := json.NewDecoder(response.Body); ; {
		var line struct {
			Old, New json.RawMessage
			Counts   *struct{ Old, New Trial }
			Error    string
		}
		switch err := lines.Decode(&line); {
		case err != nil:
			return old, next, fmt.Errorf("%s broke off its answer: %w", c, cmp.Or(ctx.Err(), err))
		case line.Error != "":
			return old, next, errors.New(line.Error)
		case line.Counts != nil:
			return line.Counts.Old, line.Counts.New, cmp.Or(oldOut.Flush(), newOut.Flush())
		case line.Old != nil:
			_, _ = oldOut.Write(append(line.Old, '\n')) // Flush tells
		default:
			_, _ = newOut.Write(append(line.New, '\n')) // likewise
		}
	}
}
