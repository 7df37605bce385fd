package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"cep/runtime/internal/live"
	"cep/runtime/internal/live/kafka"
	"cep/runtime/internal/testing/kafkatest"
)

// These tests drive the connectors themselves, to reach moments that a kill seldom hits. They stand here for the broker.

var errKafkaCut = errors.New("cut")

// A cutOutbox has three results, and fails as if the process had died around one call of Done.
type cutOutbox struct {
	identity string
	seq      uint64
	note     string
	cutAt    int  // the calls that succeed first; -1 for all
	isStored bool // the call that fails has its effect
}

func (o *cutOutbox) Identity() string                 { return o.identity }
func (o *cutOutbox) Progress() (uint64, string)       { return o.seq, o.note }
func (o *cutOutbox) Reject(live.Result, string) error { return errors.New("rejected") }
func (o *cutOutbox) Report(error)                     {}

func (o *cutOutbox) Read(_ context.Context, after uint64) ([]live.Result, uint64, error) {
	if after == 3 {
		return nil, 0, context.Canceled
	}
	return []live.Result{{Seq: after + 1, Line: fmt.Appendf(nil, `{"data":{"n":%d}}`, after+1)}}, after + 1, nil
}

func (o *cutOutbox) Done(seq uint64, note string) error {
	if o.cutAt != 0 || o.isStored {
		o.seq, o.note = seq, note
	}
	if o.cutAt--; o.cutAt == -1 {
		return errKafkaCut
	}
	return nil
}

func TestKafkaCommitInDoubt(t *testing.T) {
	t.Parallel()
	k := kafkatest.New(t)
	for name, outbox := range map[string]*cutOutbox{
		"before the note":   {cutAt: 2},
		"before the commit": {cutAt: 2, isStored: true},
		"after the commit":  {cutAt: 3},
	} {
		topic := k.Topic(1)
		outbox.identity = topic
		destination, err := kafka.NewDestination(kafka.Address{Brokers: []string{k.Address}, Topic: topic}, kafka.Access{}, "")
		k.Check(err)
		for err := error(nil); !errors.Is(err, context.Canceled); k.Check(k.Context().Err()) {
			err = destination.Deliver(t.Context(), outbox)
		}
		var got []string
		for _, r := range k.Read(topic, 3) {
			got = append(got, string(r.Value))
		}
		if strings.Join(got, "") != `{"n":1}{"n":2}{"n":3}` || outbox.cutAt >= 0 {
			t.Errorf("with a crash %s, the topic has %s", name, got)
		}
	}
}

// A placedIntake starts from some places, and ends its context once a partition has caught up.
type placedIntake struct {
	live.Intake
	places map[int]string
	stop   context.CancelFunc
	lost   string
}

func (in *placedIntake) Places() map[int]string { return in.places }
func (in *placedIntake) IsAhead(int) bool       { return false }
func (in *placedIntake) Report(error)           {}

func (in *placedIntake) Put(_ context.Context, pieces ...live.Piece) error {
	for _, p := range pieces {
		if in.lost += p.Lost; p.Place != "" {
			in.places[p.Part] = p.Place
		}
		if p.State == live.CaughtUp {
			in.stop()
		}
	}
	return nil
}

// A broker that has lost the end of its log is, to a source, a place that is not in the log.
func TestKafkaTruncationIsReported(t *testing.T) {
	t.Parallel()
	k := kafkatest.New(t)
	topic := k.Topic(1)
	k.Send(topic, 0, kafkaNotes(1, 2)...)
	source, err := kafka.NewSource(kafka.Address{Brokers: []string{k.Address}, Topic: topic}, kafka.Access{}, kafka.From{})
	k.Check(err)
	in := &placedIntake{places: map[int]string{}}
	for _, c := range []struct{ place, want string }{
		{"", ""},
		{"2 0", ""},
		{"5 0", "it had been read up to offset 5, and is now read from 2"},
		{"5 -1", "it had been read up to offset 5, and is now read from 2"},
		{"1 9", "it had been read up to offset 1, and is now read from 1"},
	} {
		ctx, stop := context.WithCancel(k.Context())
		in.places[0], in.stop, in.lost = c.place, stop, ""
		if err := source.Follow(ctx, in); !errors.Is(err, context.Canceled) || !strings.HasSuffix(in.lost, c.want) || (c.want == "") != (in.lost == "") || in.places[0][0] != '2' {
			t.Errorf("from %q it came to %q, lost %q and ended with %v", c.place, in.places[0], in.lost, err)
		}
	}
}
