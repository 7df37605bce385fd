package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"cep/compiler"
	"cep/compiler/network"
	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/testing/pulsartest"
)

// An app is the application "a" with no node, in a namespace of its own.
type app struct {
	t      *testing.T
	ctx    context.Context
	server pulsartest.Pulsar
	net    *network.Network
	target Target
	client *broker.Client
}

func newApp(t *testing.T) *app {
	t.Helper()
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	a := &app{t: t, ctx: ctx, server: pulsartest.New(t)}
	a.target.Broker = broker.Options{URL: a.server.URL, AdminURL: a.server.AdminURL, Namespace: a.server.Namespace}
	p, err := compiler.CompileText("a.cep", "event A { n: int  at: time @time }\nrule r { on a: A emit B { n: a.n } }", compiler.Options{})
	a.check(err)
	a.net = p.Network
	a.client, _, err = a.target.Connect(ctx, a.net.Name, nil)
	a.check(err)
	t.Cleanup(a.client.Close)
	return a
}

func (a *app) check(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

// publish stores so many results of an application, in batches, and returns the lines that they stand for.
func (a *app) publish(name string, count int) string {
	a.t.Helper()
	_, err := a.client.Ensure(a.ctx, application.Output("results"))
	a.check(err)
	writer, err := a.client.OpenResults(a.ctx, "results", "cep."+name+".0123.slot.0")
	a.check(err)
	defer writer.Close()
	var lines strings.Builder
	for n := range count {
		a.check(writer.Send(a.ctx, broker.Outgoing{
			Number: int64(n + 1), Payload: fmt.Appendf(nil, `{"n":%d}`, n),
			Properties: map[string]string{"id": strconv.Itoa(n), "rule": "r", "type": "B", "time": "T", "key": "null"},
		}))
		fmt.Fprintf(&lines, `{"time":"T","rule":"r","type":"B","key":null,"id":"%d","data":{"n":%[1]d}}`+"\n", n)
	}
	a.check(writer.Flush(a.ctx))
	return lines.String()
}

// tail returns what `cep tail --no-follow` prints. It is held up each time that it has printed so many bytes more.
func (a *app) tail(every int64, meanwhile func()) (lines, notes string) {
	a.t.Helper()
	var out, noted bytes.Buffer
	printed, printing := io.Pipe()
	go func() {
		printing.CloseWithError(Tail(a.ctx, a.net, a.target, TailOptions{Out: printing, Notes: &noted}))
	}()
	for {
		_, err := io.CopyN(&out, printed, every)
		if errors.Is(err, io.EOF) {
			a.check(a.ctx.Err())
			return out.String(), noted.String()
		}
		a.check(err)
		meanwhile()
	}
}

func (a *app) admin(method, topic, rest string, body any) string {
	a.t.Helper()
	return string(a.server.Admin(a.t, method, a.server.Topic(topic)+rest, body))
}

func TestTailGoesOnFromTheMiddleOfABatch(t *testing.T) {
	a := newApp(t)
	want := a.publish("a", 10_000)
	got, notes := a.tail(int64(len(want)/5), func() { a.admin(http.MethodPut, "results", "/unload", nil) })
	if got != want {
		t.Errorf("got %d lines, want %d in order", strings.Count(got, "\n"), strings.Count(want, "\n"))
	}
	if !strings.Contains(notes, "lost the connection") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestTailEndsWhenItsEndIsDeleted(t *testing.T) {
	a := newApp(t)
	all := a.publish("a", 10_000)
	deleteAll := func() {
		a.admin(http.MethodPut, "results", "/unload", nil)
		a.admin(http.MethodDelete, "results", "/truncate", nil)
	}
	if got, _ := a.tail(int64(len(all)/5), deleteAll); len(got) == len(all) || !strings.HasPrefix(all, got) {
		t.Errorf("got %d lines, want only the first of them", strings.Count(got, "\n"))
	}
	if got, _ := a.tail(1, deleteAll); got != "" {
		t.Errorf("with nothing stored, got %.100q", got)
	}
}

func TestTailWarnsOfAnotherApplication(t *testing.T) {
	a := newApp(t)
	want := a.publish("a", 2)
	a.publish("other", 100)
	got, notes := a.tail(1, func() {})
	if got != want || strings.Count(notes, "warning: the application other publishes to the same output") != 1 {
		t.Errorf("got\n%s\nand the notes\n%s", got, notes)
	}
}
