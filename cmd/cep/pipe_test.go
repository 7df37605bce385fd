package main

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"cep/cmd/internal/cli"
)

// trickle returns a pipe that gives a piece each minute, and ends a minute after the last.
func trickle(pieces ...string) io.Reader {
	r, w := io.Pipe()
	go func() {
		defer w.Close()
		for _, piece := range pieces {
			_, _ = io.WriteString(w, piece) // the tests read to the end
			time.Sleep(time.Minute)
		}
	}()
	return r
}

func TestPeekingAtAPipe(t *testing.T) {
	for name, c := range map[string]struct {
		pieces   []string
		patience time.Duration
		want     string
	}{
		"one row, and then silence":  {[]string{`{"a":1}` + "\n", "x\n"}, time.Second, `{"a":1}` + "\n"},
		"a line that is cut short":   {[]string{"a=1\na=", "2\n"}, time.Second, "a=1\n"},
		"a header is no row":         {[]string{"a,b\n", "1,2\n", "3,4\n"}, time.Second, "a,b\n1,2\n"},
		"patience is not renewed":    {[]string{"a=1\n", "a=2\n", "a=3\n"}, 90 * time.Second, "a=1\na=2\n"},
		"no end of patience":         {[]string{"a=1\n", "a=2\n", "a=3"}, 0, "a=1\na=2\na=3"},
		"enough bytes":               {[]string{"a=1\na=2\na=3\na=4\na=", "5\n"}, 0, "a=1\na=2\na=3\na=4\n"},
		"enough bytes, and no break": {[]string{"[1,2,3,4,5,6,7,8,9", "]"}, time.Second, "[1,2,3,4,5,6,7,8,9"},
	} {
		synctest.Test(t, func(t *testing.T) {
			pipe := readAhead(trickle(c.pieces...))
			if head, err := pipe.peek(t.Context(), 16, c.patience); string(head) != c.want || err != nil {
				t.Errorf("%s: the head is %q, %v", name, head, err)
			}
			if all, err := io.ReadAll(pipe); string(all) != strings.Join(c.pieces, "") || err != nil {
				t.Errorf("%s: the run reads %q, %v", name, all, err)
			}
		})
	}
}

func TestPeekingIsInterrupted(t *testing.T) {
	silent, w := io.Pipe()
	defer w.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	if _, err := readAhead(silent).peek(ctx, 16, 0); !errors.Is(err, cli.ErrInterrupted) {
		t.Errorf("got %v", err)
	}
}
