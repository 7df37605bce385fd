package broker

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/testing/pulsartest"
)

// patience is how long a test waits for something that must happen.
const patience = time.Minute

// A fixture is a client in a namespace of its own. Its methods fail the test on error.
type fixture struct {
	*Client
	t      *testing.T
	ctx    context.Context
	server pulsartest.Pulsar
}

func setUp(t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	return connect(t, pulsartest.New(t), Options{})
}

func connect(t *testing.T, server pulsartest.Pulsar, o Options) fixture {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*patience)
	t.Cleanup(cancel)
	o.URL, o.AdminURL, o.Namespace = server.URL, server.AdminURL, server.Namespace
	client, err := Connect(ctx, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return fixture{client, t, ctx, server}
}

// must turns an error into a panic, whose trace shows the line that met it.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) ensure(t Topic) []string {
	f.t.Helper()
	partitions, err := f.Ensure(f.ctx, t)
	f.check(err)
	return partitions
}

// write appends each word as a message, and returns their positions.
func (f fixture) write(topic, words string) []Position {
	f.t.Helper()
	p, err := f.OpenAppender(f.ctx, topic)
	f.check(err)
	defer p.Close()
	var positions []Position
	for word := range strings.FieldsSeq(words) {
		position, err := p.Append(f.ctx, []byte(word))
		f.check(err)
		positions = append(positions, position)
	}
	return positions
}

type reader interface {
	Next(context.Context) (Message, error)
}

// expect reads as many messages as there are words, and compares them.
func (f fixture) expect(r reader, words string) {
	f.t.Helper()
	for want := range strings.FieldsSeq(words) {
		m, err := r.Next(f.ctx)
		f.check(err)
		if string(m.Payload) != want {
			f.t.Fatalf("read %.20q, want %q of %q", m.Payload, want, words)
		}
	}
}

// expectAll checks that a topic holds these words and no more.
func (f fixture) expectAll(topic, words string) {
	f.t.Helper()
	f.write(topic, "END")
	follower, err := f.Follow(f.ctx, topic, Earliest)
	f.check(err)
	defer follower.Close()
	f.expect(follower, words+" END")
}

func (f fixture) eventually(what string, holds func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// wantError checks an error's kind, that it is one line, and that it has these words.
func wantError(t *testing.T, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got the error %v, want one of the kind %q", err, kind)
	}
	if strings.Contains(err.Error(), "\n") {
		t.Errorf("%q is more than one line", err)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not say %q", err, word)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func (c Cursor) caughtUp() bool { return !c.Last.After(c.Acked) }
