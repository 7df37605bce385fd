package carry

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/driver"
)

// A bench is a merger whose rows are spelled as their source's name and their turn.
type bench struct {
	*merger
	t   *testing.T
	now time.Time
}

func newBench(t *testing.T, names ...string) *bench {
	var sources []*source
	for i, name := range names {
		r := &route{Source: Source{SourceID: driver.SourceID{Name: name}}, title: name, isTimed: true, input: "in", logTopic: broker.Topic{Name: "log-" + name}}
		sources = append(sources, &source{route: r, index: i, log: new(sourceLog), parts: map[int]*part{}, places: map[int]string{}})
	}
	return &bench{newMerger(sources), t, time.Unix(1000, 0)}
}

func (b *bench) give(source, part int, state live.State, turns ...int64) {
	s, piece := b.sources[source], live.Piece{Part: part, State: state, Place: fmt.Sprint(turns)}
	var messages []*message
	for _, turn := range turns {
		piece.Rows = append(piece.Rows, 0)
		messages = append(messages, &message{source: s, part: part, turn: turn, Outgoing: broker.Outgoing{Payload: fmt.Append(nil, s.Name, max(turn, 0))}})
	}
	b.put(s, []live.Piece{piece}, [][]*message{messages}, b.now)
}

func spelled(messages []*message) string {
	var rows []string
	for _, m := range messages {
		rows = append(rows, string(m.Payload))
	}
	return strings.Join(rows, " ")
}

func (b *bench) sends(want string) draft {
	b.t.Helper()
	d := b.cut(b.now)
	if got := spelled(d.ready); got != want {
		b.t.Fatalf("it sends %q, want %q", got, want)
	}
	return d
}

func TestWhatIsFurthestBehindGoesFirst(t *testing.T) {
	b := newBench(t, "a", "b")
	b.give(0, 0, live.Behind, 1, 5, 3, 9)
	b.give(0, live.Whole, live.Ended)
	if d := b.sends(""); d.awaited != "b" {
		t.Errorf("it waits for %q", d.awaited)
	}
	b.give(1, 0, live.Behind, 2, 5)
	b.give(1, live.Whole, live.Ended)
	b.sends("a1 b2 a5 a3 b5")
	b.give(1, 0, live.CaughtUp, 6)
	b.sends("b6")
	b.now = b.now.Add(quiet)
	b.sends("a9")
}

func TestRowsWithNoTimeWaitForNothing(t *testing.T) {
	b := newBench(t, "a", "b")
	b.give(1, 0, live.Behind, order.Start, 4)
	b.sends("b0")
}

func TestOnlyPartsWhoseRowsWaitAreAhead(t *testing.T) {
	b := newBench(t, "a")
	b.give(0, 0, live.Behind)
	b.give(0, 1, live.Behind, 7)
	if b.isAhead(b.sources[0], 1) {
		t.Error("one row is enough to pause a part")
	}
	b.give(0, 1, live.Behind, make([]int64, aheadBytes/100)...)
	if b.isAhead(b.sources[0], 0) || !b.isAhead(b.sources[0], 1) {
		t.Error("the wrong part is ahead")
	}
}

func TestAPartThatIsGoneLosesItsPlaceAndNoRow(t *testing.T) {
	b := newBench(t, "a")
	b.give(0, 0, live.Gone, 1)
	b.give(0, live.Whole, live.Ended)
	if _, kept := b.sends("a1").records[b.sources[0]].places[0]; kept {
		t.Error("its place is kept")
	}
	if b.sends(""); b.sources[0].parts[0] != nil {
		t.Error("it is still known")
	}
}
