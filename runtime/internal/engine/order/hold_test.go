package order

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/testing/storetest"
)

// A heldModel is a hold beside the sorted list that it should be.
type heldModel struct {
	*testing.T
	random *rand.Rand
	hold   *Hold
	want   []engine.Event
	lent   []engine.Range
	pieces uint64
}

func markOfEvent(e engine.Event) Mark { return Mark{e.Time, TurnOf(e.Pos.Channel, e.Pos.Part)} }

func compareEvents(a, b engine.Event) int { return a.Compare(&b) }

func (m *heldModel) check(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

// add gives a piece of one part, of which the last channel has an `@order`.
func (m *heldModel) add(now, jitter int64) {
	m.pieces++
	at := engine.Position{Channel: uint16(m.random.IntN(3)), Part: uint16(m.random.IntN(2)), Ledger: m.pieces}
	events := make([]engine.Event, m.random.IntN(300)>>m.random.IntN(9))
	for i := range events {
		if at.Index = uint32(i); at.Channel == 2 {
			at.Order = engine.Order{Value: m.random.Int64N(3), Given: true}
		}
		text := value.OfString(strings.Repeat("x", m.random.IntN(200)))
		events[i] = engine.Event{Time: now + int64(i/100) - m.random.Int64N(jitter), Pos: at, Fields: []value.Value{text}}
	}
	m.lent = append(m.lent, pack(events))
	m.check(m.hold.Add(m.lent[len(m.lent)-1], slices.IsSortedFunc(events, compareEvents)))
	m.want = append(m.want, events...)
	slices.SortFunc(m.want, compareEvents)
}

// keep spoils what was lent.
func (m *heldModel) keep() {
	m.check(m.hold.Keep())
	for p := range engine.Batch(m.lent).All() {
		clear(p)
	}
	m.lent = nil
}

func (m *heldModel) take(before Mark) {
	n, _ := slices.BinarySearchFunc(m.want, before, func(e engine.Event, mark Mark) int { return markOfEvent(e).Compare(mark) })
	due := m.want[:n]
	time, found := m.hold.LastBefore(before)
	isAnEvents := slices.ContainsFunc(due, func(e engine.Event) bool { return e.Time == time })
	if found != (n > 0) || found && (!isAnEvents || m.hold.held.limit > 1<<20 && time != due[n-1].Time) {
		m.Fatalf("the last of the %d events before %v is said to be at %d (%t)", n, before, time, found)
	}
	for m.hold.HasBefore(before) {
		events, err := m.hold.Next(before)
		m.check(err)
		for p := range events.All() {
			if got := unpack(p); len(due) == 0 || got.Compare(&due[0]) != 0 || got.Fields[0].Str() != due[0].Fields[0].Str() {
				m.Fatalf("%s is out of its turn", describe(got))
			}
			due = due[1:]
		}
	}
	if m.want = m.want[n:]; len(due) > 0 || m.hold.Len() != len(m.want) {
		m.Fatalf("%d events were not given, and it counts %d of %d", len(due), m.hold.Len(), len(m.want))
	}
}

func TestAHoldIsASortedList(t *testing.T) {
	spilled := 0
	for seed := range uint64(45) {
		var spill storetest.Spool
		random := rand.New(rand.NewPCG(seed, 1))
		m := &heldModel{T: t, random: random, hold: NewHold([]int64{0, 30_000, 1 << 30}[seed%3], &spill, new(engine.Buffer))}
		jitter, pace := []int64{1, 1, 3, 40}[random.IntN(4)], 1+random.Int64N(6)
		for now := int64(0); now < 40*pace; now += random.Int64N(pace + 1) {
			switch choice := random.IntN(20); {
			case choice < 12:
				m.add(now, jitter)
			case choice < 15:
				m.keep()
			case choice < 19:
				m.take(Mark{now - random.Int64N(jitter+2), TurnOf(uint16(random.IntN(4)), uint16(random.IntN(3)))})
			default:
				m.check(m.hold.Filter(func(p engine.Packed) bool { return p.Pos().Index%7 != 3 }))
				m.want = slices.DeleteFunc(m.want, func(e engine.Event) bool { return e.Pos.Index%7 == 3 })
			}
			spilled += min(1, spill.Size())
		}
		if m.take(Mark{End, AllTurns}); spill.Size() != 0 || m.hold.Bytes() != 0 {
			t.Fatalf("seed %d: %d bytes are left on disk, and %d in memory", seed, spill.Size(), m.hold.Bytes())
		}
	}
	if spilled == 0 {
		t.Error("nothing was spilled")
	}
}
