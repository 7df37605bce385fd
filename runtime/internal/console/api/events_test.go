package api

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"cep/runtime/internal/live/server"
)

const payments = `
event Pay { card: string @key  amount: int }
rule big { on p: Pay(p.amount > 100)  emit Big { amount: p.amount } }
rule often { with paid: Pay over sliding(1h)  when count(paid) >= 3  emit Often { n: count(paid) }  ttl 1d }
`

const twoPayments = `{"card":"a","amount":101}` + "\n" + `{"card":"b","amount":102}`

func gzipped(text string) string {
	var b bytes.Buffer
	z, _ := gzip.NewWriterLevel(&b, gzip.BestSpeed)
	_, _ = io.WriteString(z, text)
	_ = z.Close()
	return b.String()
}

func zstded(text string) string {
	z, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	return string(z.EncodeAll([]byte(text), nil))
}

func TestEveryLayoutIsToldFromTheBody(t *testing.T) {
	t.Parallel()
	r := newRig(t, strings.Replace(payments, ">= 3", ">= 1000", 1), server.Options{})
	array := "[" + strings.Replace(twoPayments, "\n", ",", 1) + "]"
	for _, request := range [][]string{
		{twoPayments},
		{twoPayments + "\r\n\r\n", "Content-Type", "application/x-www-form-urlencoded"},
		{"\ufeff" + twoPayments},
		{array, "Content-Type", "text/csv"},
		{`{"count":2,"Records":` + array + `}`},
		{"{\n  \"card\": \"a\",\n  \"amount\": 101\n}\n{\n  \"card\": \"b\",\n  \"amount\": 102\n}"},
		{"card,amount\na,101\nb,102", "Content-Type", "application/json"},
		{"amount\tcard\n101\ta\n102\tb\n"},
		{gzipped(twoPayments)},
		{gzipped(array), "Content-Encoding", "gzip"},
		{zstded(twoPayments), "Content-Encoding", "zstd"},
		{gzipped(zstded(twoPayments)), "Content-Encoding", "GZIP"},
		{twoPayments, "Content-Encoding", "gzip"},
	} {
		r.post("/v1/events?wait", request[0], request[1:]...).is(200, `{"accepted":2,"rejected":[],`).gives("Big:a", "Big:b")
	}
	logs := newRig(t, `channel app: Line from "app" format "logfmt"
		event Line { user: string @key }  rule seen { on Line  emit Seen { user } }`, server.Options{})
	logs.post("/v1/events/app?wait", "level=info user=ann\nuser=bob").is(200).gives("Seen:ann", "Seen:bob")
}

func TestBodiesThatAreRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, payments, server.Options{})
	r.post("/v1/events", " \n").is(400, "empty")
	r.post("/v1/events", "hello").is(400)
	r.post("/v1/events", "\x00\x01\x02\x03\n\x04").is(400)
	r.post("/v1/events", `{"card":"a","amount":"x"}`).is(400, `"accepted":0`, `"row":1`, "amount")
	r.post("/v1/events", gzipped(twoPayments)[:30]).is(400, "cut off")
	r.post("/v1/events", gzipped(gzipped(gzipped(twoPayments)))).is(400, "compressed more than")
	r.post("/v1/events", twoPayments+strings.Repeat("\n{", 250_001)).is(400, "none was taken")
	r.post("/v1/events", twoPayments, "Content-Encoding", "snappy").is(415, "gzip or zstd")
	r.post("/v1/events?wait=soon", twoPayments).is(400, "duration")
	r.post("/v1/events/other", twoPayments).is(404, "other")
	r.post("/v1/events", twoPayments, "Idempotency-Key", strings.Repeat("k", maxKey+1)).is(400, "255")
	r.post("/v1/events?wait", "[]").is(200, `"accepted":0`).gives()

	tooLarge := twoPayments + strings.Repeat(" ", maxPost)
	r.post("/v1/events", tooLarge).is(413, "64 MiB")
	r.post("/v1/events", gzipped(tooLarge)).is(413, "decompressed")
	r.send(r.request(http.MethodPost, "/v1/events", io.MultiReader(strings.NewReader(tooLarge)))).is(413, "64 MiB")
	r.get("/v1/results").gives()
	eventually(t, "all room to be free", func() bool { return r.room.TryAcquire(bodyRoom) })
	r.post("/v1/events", twoPayments).is(429)
	r.room.Release(bodyRoom)
	r.post("/v1/events", twoPayments).is(200)
}

func TestRejectedRowsAreCountedThroughTheBody(t *testing.T) {
	t.Parallel()
	r := newRig(t, orders, server.Options{})
	good := strings.Repeat(`{"type":"Paid","id":"a","at":100}`+"\n", 20_000)
	r.post("/v1/events", good+"\n{oops\n"+`{"type":"Paid","id":"a","at":1}`+"\n"+`{"type":"Paid","id":"a","at":9000000000}`).
		is(200, `"accepted":20000,`, `"row":20001,"reason":"malformed"`, `"row":20002,"reason":"late"`, `"row":20003,"reason":"ahead"`)
	r.post("/v1/events", strings.Repeat(`{"type":"Paid","id":"a","at":1}`+"\n", 130)).is(200, `"accepted":0,`, `"row":100,`, `"omitted":30`)
	r.post("/v1/events", `[{"type":"Paid","id":"a","at":100}, {"type":`).is(200, `"accepted":1,`, `"row":2,"reason":"malformed"`)
	r.get("/v1/rejected").is(200, `{"seq":1,"rejected":`, `"payload":"{oops"`)
	if got := r.get("/v1/rejected?after=133").is(200, `{"seq":134,`).body; strings.Count(got, "\n") != 1 {
		t.Errorf("got %s", got)
	}
}

func TestOneOfSeveralChannelsIsNamedByThePathOrByEachRow(t *testing.T) {
	t.Parallel()
	r := newRig(t, payments+`event Ban { card: string @key }
		channel pays: Pay from "pays"  channel bans: Ban from "bans"
		rule banned { on Ban  emit Banned { card } }`, server.Options{})
	r.post("/v1/events", twoPayments).is(400, "pays, bans", "/v1/events/pays")
	r.post("/v1/events/bans?wait", twoPayments).is(200).gives("Banned:a", "Banned:b")
	r.post("/v1/events/pays?wait", twoPayments).is(200).gives("Big:a", "Big:b")

	pay, ban := `{"type":"Pay","card":"c","amount":500}`, `{"type":"Ban","card":"d"}`
	r.post("/v1/events?wait", ban+"\n"+pay+"\n"+`{"type":"Pay","card":"e"}`+"\n"+ban).
		is(200, `"accepted":3,`, `"row":3,"reason":"malformed"`).gives("Banned:d", "Big:c", "Banned:d")
	r.post("/v1/events?wait", "["+pay+","+clockAt(time.Now().Unix()+60)+"]").is(200, `"accepted":2,`).gives("Big:c")
	r.post("/v1/events", pay+"\n"+`{"card":"e"}`).is(400, "line 2", "none was taken")
	r.post("/v1/events", "card\ne").is(400, "/v1/events/pays")
	r.get("/v1/results?key=e").gives()
}

func TestAConnectionTooManyIsToldSo(t *testing.T) {
	t.Parallel()
	r := newRig(t, payments, server.Options{})
	r.connections.most.Store(1)
	r.follow("/v1/results?follow")
	r.post("/v1/events", twoPayments).is(429, "connections")
	r.get("/v1/results").is(429)
	r.get("/healthz").is(200)
	eventually(t, "those to be closed", func() bool { return r.connections.open.Load() == 1 })
}

// halfSend starts a post whose body never ends, and returns a function that waits for the answer.
func (r *rig) halfSend() func() answer {
	conn, err := net.Dial("tcp", strings.TrimPrefix(r.URL, "http://"))
	if err != nil {
		r.t.Fatal(err)
	}
	fmt.Fprintf(conn, "POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000\r\n\r\n%s\n", twoPayments)
	return func() answer {
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(testPatience))
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			r.t.Fatal(err)
		}
		defer response.Body.Close()
		return r.read(r.request(http.MethodPost, "/v1/events", nil), response)
	}
}

func TestASlowBodyIsNotTaken(t *testing.T) {
	t.Parallel()
	r := listening(t, Options{})
	r.patience = 200 * time.Millisecond
	r.open(payments, server.Options{}).halfSend()().is(408, "too slow")
	r.get("/v1/results").gives()
}

func TestTheListenerAnswersBeforeTheServerIsOpen(t *testing.T) {
	t.Parallel()
	r := listening(t, Options{})
	r.get("/healthz").is(200)
	r.get("/readyz").is(503, "journal")
	r.post("/v1/events", twoPayments).is(503, "journal")
	r.open(payments, server.Options{}).get("/readyz").is(200)
}

func TestAStopAnswersEveryClient(t *testing.T) {
	t.Parallel()
	r := newRig(t, orders, server.Options{})
	sender := r.halfSend()
	follower := r.follow("/v1/results?follow")
	waiter := r.postAside("/v1/events?wait=5m", anOrder("a", 100, 500))
	follower.next(`"Placed"`)
	r.stop()
	sender().is(503, "stopping")
	waiter().is(202, "stopping").gives("Placed:a")
	if rest, err := io.ReadAll(follower); err != nil || len(rest) > 0 {
		t.Errorf("the follower got %q and %v", rest, err)
	}
}
