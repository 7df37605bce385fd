package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"time"

	"cep/cmd/internal/cli"
	"cep/compiler/network"
	"cep/internal/codec"
	"cep/internal/escape"
	"cep/internal/phrase"
	"cep/runtime/replay"
)

const (
	// bundleBytes is about the most that is posted at a time.
	bundleBytes = 1 << 20
	// queuedRows is how many may be read while a post is under way, and so the most in the next.
	queuedRows = 8192
	// outagePatience is how long a post is tried again, once the server has taken one or has asked for that.
	outagePatience = time.Minute
	// mostReports is how many of the rows that the server rejects are shown.
	mostReports = 10
)

// A sender posts rows, one bundle at a time, so that they keep their order.
type sender struct {
	*Client
	net      *network.Network
	accepted int
	rejected int
	wasHeard bool
}

// Send posts files in the order in which a run would take them. It also returns how many rows the server has rejected.
func (c *Client) Send(ctx context.Context, net *network.Network, o replay.Options) (_ *replay.Summary, rejected int, _ error) {
	if o.Until.Done() {
		return nil, 0, cli.Usagef("--until done is for files, since a server's input has no end: give a time or a duration")
	}
	s := &sender{Client: c, net: net}
	rows, ended := make(chan replay.Row, queuedRows), make(chan struct{})
	reading, stopReading := context.WithCancel(ctx)
	defer stopReading()
	var failure error
	go func() {
		defer close(ended)
		defer stopReading()
		failure = s.postAll(ctx, rows)
	}()
	newest := int64(math.MinInt64)
	put := func(row replay.Row) error {
		if !row.Clock {
			newest = max(newest, row.Time)
		}
		select {
		case rows <- row:
			return nil
		case <-ended:
			return failure
		}
	}
	summary, err := replay.Rows(reading, net, o, put)
	if err == nil && o.Until.Given() {
		err = putUntil(o.Until, newest, put)
	}
	close(rows)
	<-ended
	s.reportRejected()
	return summary, s.rejected, cmp.Or(failure, err)
}

// putUntil runs the clock on. A duration counts from the last event, so with none there is nothing to send.
func putUntil(until replay.Until, newest int64, put func(replay.Row) error) error {
	if isRelative := until.Instant(0) != until.Instant(1); isRelative && newest == math.MinInt64 {
		return cli.Usagef("--until with a duration counts from the last event, and there was none: give a time")
	}
	return put(replay.Row{Clock: true, Payload: codec.AppendClock(nil, until.Instant(newest))})
}

// postAll posts whatever has been read by the time that the last post is answered.
func (s *sender) postAll(ctx context.Context, rows <-chan replay.Row) error {
	for first := range rows {
		b := newBundle(s.net)
		for b.add(first); len(rows) > 0 && b.bytes < bundleBytes; {
			b.add(<-rows)
		}
		if err := s.post(ctx, b); err != nil && s.wasHeard {
			return fmt.Errorf("%w (it has taken %s, and perhaps some more)", err, phrase.Count(s.accepted, "row"))
		} else if err != nil {
			return err
		}
	}
	return nil
}

type postReply struct {
	Accepted, Omitted int
	Rejected          []struct {
		Row           int
		Reason, Cause string
	}
}

func (s *sender) post(ctx context.Context, b *bundle) error {
	request := Request{Method: http.MethodPost, Path: "/v1/events", Body: b.encode(), Header: http.Header{"Idempotency-Key": {rand.Text()}}, Long: true}
	var reply postReply
	err := s.persist(ctx, func(ctx context.Context) error { return s.JSON(ctx, request, &reply) })
	if none, ok := answered(err, http.StatusBadRequest); ok && json.Unmarshal(none.Body, &reply) == nil && len(reply.Rejected) > 0 {
		err = nil // all its rows are rejected, which those of the next may not be
	}
	if err != nil {
		return err
	}
	s.wasHeard, s.accepted = true, s.accepted+reply.Accepted
	for _, r := range reply.Rejected {
		s.rejected++
		if s.rejected <= mostReports {
			fmt.Fprintf(s.notes, "cep: the server has rejected %s: %s\n", escape.Line(fmt.Sprintf("%.200s", b.payload(r.Row))), escape.Line(r.Cause))
		}
	}
	s.rejected += reply.Omitted
	return nil
}

// persist makes a call again through an outage. An interrupt ends that, but not the call, so what has been read is still sent.
func (s *sender) persist(ctx context.Context, call func(context.Context) error) error {
	for began, isFirst := time.Now(), true; ; isFirst = false {
		err := call(context.WithoutCancel(ctx))
		if !isOutage(err) || !s.wasHeard && isUnreached(err) || isHalted(err) || time.Since(began) > outagePatience {
			return err
		}
		if isFirst {
			fmt.Fprintf(s.notes, "cep: %v; trying again for %v\n", err, outagePatience)
		}
		if !sleep(ctx, retryPause) {
			return err
		}
	}
}

func (s *sender) reportRejected() {
	if s.rejected > 0 {
		fmt.Fprintf(s.notes, "cep: the server has rejected %s; `cep tail --rejected` lists them\n", phrase.Count(s.rejected, "row"))
	}
}
