package carry

import (
	"bytes"
	"crypto/rand"
	"flag"
	"maps"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/live"
)

var update = flag.Bool("update", false, "write the fixture, if it is missing")

func replay(s *source, messages ...[]byte) *logReader {
	r := &logReader{history: &history{source: s}}
	for _, m := range messages {
		if !r.take(m, time.Time{}) {
			break
		}
	}
	return r
}

// stored numbers a draft, and returns the first source's messages.
func (b *bench) stored(d draft) [][]byte {
	for i, m := range d.ready {
		m.Number = int64(i + 1)
	}
	r := d.records[b.sources[0]]
	r.partitions, b.sources[0].log.allowance = map[string][]string{"in": {"in"}}, 1
	return messagesOf(r)
}

func TestALogAddsUpToWhatWaitsAndWhatIsInDoubt(t *testing.T) {
	b := newBench(t, "a")
	b.give(0, 0, live.Behind, 1, 4, 6)
	b.give(0, 1, live.Behind, 2)
	b.give(0, live.Whole, live.Ended)
	log := b.stored(b.sends("a1 a2"))
	b.give(0, 1, live.Behind, 5)
	log = append(log, b.stored(b.sends("a4 a5"))...)

	// A crash cuts a large record short, and the next sender claims the log.
	noise := make([]byte, 2*pieceBytes)
	rand.Read(noise)
	cut := messagesOf(&record{isWhole: true, taken: []*message{{Outgoing: broker.Outgoing{Payload: noise}}}})
	log = append(log, cut[0], []byte{format, claim})

	r := replay(b.sources[0], log...)
	if h := r.history; r.problem() != "" || spelled(h.sent) != "a4 a5" || h.sent[1].Number != 2 ||
		spelled(h.queues[0]) != "a6" || !maps.Equal(h.places, b.sources[0].places) {
		t.Errorf("%q: %+v", r.problem(), h)
	}
	if h := replay(b.sources[0], append(log, cut...)...).history; len(h.sent) > 0 || len(h.queues[0]) != 1 || !bytes.Equal(h.queues[0][0].Payload, noise) {
		t.Error("a whole record does not replace all before it")
	}
	for want, messages := range map[string][][]byte{
		"is damaged":      log[1:],
		"is damaged: del": {log[0], {format, lastPiece, 1, 2, 3}},
		"has format 2":    {log[0], {format + 1, claim}},
	} {
		if got := replay(b.sources[0], messages...).problem(); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestABatchIsBegunOnceAllItsSourcesHaveLoggedIt(t *testing.T) {
	b := newBench(t, "a", "b")
	a := &history{source: b.sources[0], sent: []*message{{}}, batch: batch{producer: "p", serial: 5, sources: map[string]string{"log-a": "a", "log-b": "b"}}}
	for _, c := range []struct {
		other batch
		want  bool
	}{{batch{producer: "p", serial: 4}, false}, {batch{producer: "p", serial: 5}, true}, {batch{producer: "p", serial: 6}, true}, {batch{producer: "q", serial: 1}, true}} {
		if got, err := a.wasBegun(map[string]*history{"log-a": a, "log-b": {batch: c.other}}); got != c.want || err != nil {
			t.Errorf("beside %+v: %v, %v", c.other, got, err)
		}
	}
	if _, err := a.wasBegun(map[string]*history{"log-a": a}); err == nil || !strings.Contains(err.Error(), "name both once more") {
		t.Errorf("without the other source: %v", err)
	}
}

func TestTheFirstFormatIsStillRead(t *testing.T) {
	const path = "testdata/record.v1"
	s := newBench(t, "a").sources[0]
	event := &message{source: s, part: 2, line: 7, turn: 9, Outgoing: broker.Outgoing{
		Payload: []byte("{}"), Key: "k", Properties: map[string]string{"h": "v"}, EventTime: time.UnixMilli(5), Number: 3,
	}}
	clock := &message{source: s, part: live.Whole, isClock: true, Outgoing: broker.Outgoing{Payload: []byte("c"), EventTime: time.UnixMilli(0)}}
	written := &record{
		isWhole: true, places: map[int]string{2: "there"}, taken: []*message{event, clock}, sent: []*message{event},
		batch: batch{producer: "p", serial: 4, sources: map[string]string{"log-a": "a"}, partitions: map[string][]string{"in": {"in-0", "in-1"}}},
	}
	if _, err := os.Stat(path); err != nil && *update {
		if err := os.WriteFile(path, messagesOf(written)[0], 0o644); err != nil {
			t.Fatal(err)
		}
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want := &history{
		source: s, isKnown: true, batch: written.batch, places: written.places, sent: written.sent,
		queues: map[int][]*message{2: {}, live.Whole: {clock}},
	}
	if got := replay(s, data).history; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
