package api

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"cep/runtime/internal/live/journal"
	"cep/runtime/internal/live/server"
)

// A stream is a reply that is read as it comes.
type stream struct {
	*bufio.Reader
	t *testing.T
}

func (r *rig) follow(path string, headers ...string) stream {
	r.t.Helper()
	response, err := r.client.Do(r.request(http.MethodGet, path, nil, headers...))
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { response.Body.Close() })
	if err := fitsDescription(response.Request, response, nil); err != nil { // its lines are those of a list that ends
		r.t.Errorf("%s: %.2000v", path, err)
	}
	return stream{bufio.NewReader(response.Body), r.t}
}

// next checks that the next line has a text.
func (s stream) next(text string) {
	s.t.Helper()
	if line, err := s.ReadString('\n'); err != nil || !strings.Contains(line, text) {
		s.t.Fatalf("got %q and %v, want %q", line, err, text)
	}
}

func TestResultsAreListedAndFiltered(t *testing.T) {
	t.Parallel()
	r := newRig(t, payments, server.Options{})
	r.get("/v1/results").gives()
	r.post("/v1/events?wait", twoPayments+"\n"+twoPayments+"\n"+`{"card":"b","amount":1}`).is(200)
	all := r.get("/v1/results?after=0").is(200, `{"seq":1,"time":`).gives("Big:a", "Big:b", "Big:a", "Big:b", "Often:b")
	if last := all.header.Get("Cep-Last-Seq"); last != "5" {
		t.Errorf("the last is %q", last)
	}
	r.get("/v1/results?after=3").is(200, `{"seq":4,`).gives("Big:b", "Often:b")
	r.get("/v1/results?after=now").gives()
	r.get("/v1/results?after=99").gives()
	r.get("/v1/results?key=a").gives("Big:a", "Big:a")
	r.get("/v1/results?key=b&rule=often&rule=other").gives("Often:b")
	r.get("/v1/results?channel=none").gives()
	r.get("/v1/results?after=-1").is(400)
	r.get("/v1/results?follow=maybe").is(400)
	r.get("/v1/results?rules=big").is(400, "rules")
	r.get("/v1/results?follow=false", "Accept", eventStream, "Last-Event-ID", "4").is(200, "id: 5\ndata: {\"seq\":5,")
}

func TestFollowersGetWhatComes(t *testing.T) {
	t.Parallel()
	r := newRig(t, payments, server.Options{})
	r.post("/v1/events", twoPayments).is(200)
	lines, rejected := r.follow("/v1/results?follow&after=now&key=b"), r.follow("/v1/rejected?follow")
	events := r.follow("/v1/results?after=0", "Accept", eventStream, "Last-Event-ID", "1")
	r.post("/v1/events", twoPayments+"\n{oops").is(200)
	lines.next(`{"seq":4,`)
	rejected.next("oops")
	for seq := 2; seq <= 4; seq++ {
		events.next(fmt.Sprintf("id: %d\n", seq))
		events.next(fmt.Sprintf(`data: {"seq":%d,`, seq))
		events.next("\n")
	}
}

func TestAReaderThatDoesNotReadDelaysNobody(t *testing.T) {
	t.Parallel()
	r := newRig(t, payments, server.Options{})
	r.follow("/v1/results?follow")
	long := fmt.Sprintf(`{"card":%q,"amount":500}`, strings.Repeat("x", 1<<20))
	for range 16 { // more than sockets hold
		r.post("/v1/events", long).is(200)
	}
	r.get("/v1/results?rule=big&after=15&key=a").gives()
	r.post("/v1/events?wait", twoPayments).gives("Big:a", "Big:b")
}

func TestTrimmedResultsAreNotSkippedInSilence(t *testing.T) {
	t.Parallel()
	var ahead atomic.Int64
	r := newRig(t, payments, server.Options{
		Journal: journal.Options{Keep: time.Hour},
		Now:     func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) },
	})
	r.post("/v1/events", twoPayments+"\n{oops").is(200)
	eventually(t, "the results to be trimmed", func() bool {
		ahead.Add(int64(10 * time.Minute))
		return r.get("/v1/results?after=1").status == http.StatusGone
	})
	r.post("/v1/events", twoPayments).is(200)
	r.get("/v1/results?after=1&follow").is(410, `"oldest":3`, "after=2")
	r.get("/v1/results?after=0").is(200, `{"seq":3,`).gives("Big:a", "Big:b")
	r.get("/v1/results?after=2").gives("Big:a", "Big:b")
	r.get("/v1/results").gives("Big:a", "Big:b")
	r.get("/v1/rejected").gives()
}
