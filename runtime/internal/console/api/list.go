package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"cep/runtime/internal/live/journal"
	"cep/runtime/internal/live/server"
)

const (
	// heartbeat is how often a silent stream of server-sent events has a comment, so that proxies keep it open.
	heartbeat = 15 * time.Second

	eventStream = "text/event-stream"
)

// A list is the results or the rejected rows. Each reader takes them from the journal by itself, and so delays nobody.
type list struct {
	noun    string
	filters []string // the parameters that it has of its own
	number  func(journal.Ends) uint64
	// read gives some lines after a number, and returns the number that it has read up to.
	read func(after uint64, add func(seq uint64, line []byte)) (uint64, error)
}

// A trimmedError says that retention has dropped what a reader asks for.
type trimmedError struct {
	Text   string `json:"error"`
	Oldest uint64 `json:"oldest"`
}

func (e trimmedError) Error() string { return e.Text }

// A reader is one request for a list.
type reader struct {
	*call
	list
	after, last       uint64
	fromOldest        bool // it has no line yet
	follows, asEvents bool
	page              []byte
}

func (c *call) sendList(l list) error {
	r, err := c.newReader(l)
	if err != nil {
		return err
	}
	if err := r.fill(); err != nil {
		if trimmed, ok := errors.AsType[trimmedError](err); ok {
			writeJSON(c.w, http.StatusGone, trimmed)
			return nil
		}
		return err
	}
	c.w.Header().Set("Cep-Last-Seq", strconv.FormatUint(r.last, 10))
	c.w.Header().Set("X-Accel-Buffering", "no") // nginx would hold a follower's lines back
	c.w.Header().Set("Content-Type", "application/x-ndjson")
	if r.asEvents {
		c.w.Header().Set("Content-Type", eventStream)
	}
	if c.r.Method != http.MethodHead && r.stream() != nil {
		panic(http.ErrAbortHandler) // so that what was sent cannot pass for all. Asking again tells the cause
	}
	return nil
}

func (c *call) newReader(l list) (r *reader, err error) {
	query := c.query()
	ends, _ := c.server.Journal().Ends()
	r = &reader{call: c, list: l, last: l.number(ends), asEvents: strings.Contains(c.r.Header.Get("Accept"), eventStream)}
	r.follows = query.flag("follow") || r.asEvents && !query.Has("follow")
	if err := query.check(append([]string{"after", "follow"}, l.filters...)...); err != nil {
		return nil, err
	}
	switch after := cmp.Or(c.r.Header.Get("Last-Event-ID"), query.Get("after")); after {
	case "", "0": // it has no line yet, so it can miss none between two
		r.fromOldest = true
	case "now":
		r.after = r.last
	default:
		if r.after, err = strconv.ParseUint(after, 10, 63); err != nil {
			return nil, failf(http.StatusBadRequest, "%.40q is no place to go on from; give the seq of the last line that you have, 0 or `now`", after)
		}
	}
	return r, nil
}

// fill reads the next page. It looks at what is trimmed afterwards, since that may grow meanwhile.
func (r *reader) fill() error {
	r.page = r.page[:0]
	through, err := r.read(r.after, r.add)
	trimmed := r.number(r.server.Journal().Trimmed())
	switch {
	case err != nil:
		return err
	case r.after < trimmed && !r.fromOldest:
		return trimmedError{
			fmt.Sprintf("the %s from %d to %d are no longer kept; go on with after=%d, and raise --keep or --keep-size to keep more", r.noun, r.after+1, trimmed, trimmed),
			trimmed + 1,
		}
	case through == r.after && r.after >= trimmed && r.after < r.last:
		return fmt.Errorf("%w: the %s after %d are missing", journal.ErrDamaged, r.noun, r.after)
	}
	r.after, r.fromOldest = max(through, trimmed), false
	return nil
}

func (r *reader) add(seq uint64, line []byte) {
	switch {
	case seq > r.last && !r.follows:
	case r.asEvents:
		r.page = append(server.AppendNumbered(fmt.Appendf(r.page, "id: %d\ndata: ", seq), seq, line), '\n')
	default:
		r.page = server.AppendNumbered(r.page, seq, line)
	}
}

// stream sends the page in hand and those after it.
func (r *reader) stream() error {
	for {
		if _, err := (impatient{r.w}).Write(r.page); err != nil {
			return err
		}
		if r.after >= r.last && !r.follows {
			return nil
		}
		if err := r.awaitMore(); err != nil {
			if r.follows && isStopping(r.r.Context()) {
				return nil
			}
			return err
		}
		if err := r.fill(); err != nil {
			return err
		}
	}
}

func (r *reader) awaitMore() error {
	for ctx := r.r.Context(); ctx.Err() == nil; {
		ends, grown := r.server.Journal().Ends()
		if r.follows {
			r.last = r.number(ends)
		}
		if r.after < r.last {
			return nil
		}
		select {
		case <-grown:
		case <-ctx.Done():
		case <-time.After(heartbeat):
			if r.asEvents {
				_, _ = impatient{r.w}.Write([]byte(":\n\n")) // a failure ends the context
			}
		}
	}
	return r.r.Context().Err()
}
