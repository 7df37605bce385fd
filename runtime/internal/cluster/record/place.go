package record

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"cep/internal/wire"
)

// The times before and after all others. They also stand for "none yet" in a newest and in an oldest time.
const (
	LongAgo int64 = math.MinInt64
	Never   int64 = math.MaxInt64
)

// A SlotID names a slot. The common slots have no zone.
type SlotID struct {
	Zone  string
	Index int
}

func (s SlotID) String() string {
	if s.Zone == "" {
		return fmt.Sprintf("slot %d", s.Index)
	}
	return fmt.Sprintf("slot %d of zone %q", s.Index, s.Zone)
}

// Compare orders slots by zone and index.
func (s SlotID) Compare(t SlotID) int {
	return cmp.Or(strings.Compare(s.Zone, t.Zone), cmp.Compare(s.Index, t.Index))
}

func (s *SlotID) write(w *wire.Writer) { w.Text(s.Zone); w.Len(s.Index) }
func (s *SlotID) read(r *wire.Reader)  { *s = SlotID{r.Text(), readNumber(r)} }

// A Partition is one partition of an input topic. An unpartitioned topic has one, with index 0.
type Partition struct {
	Topic string
	Index int
}

func (p Partition) String() string { return fmt.Sprintf("partition %d of %s", p.Index, p.Topic) }

// Compare orders partitions by topic and index.
func (p Partition) Compare(q Partition) int {
	return cmp.Or(strings.Compare(p.Topic, q.Topic), cmp.Compare(p.Index, q.Index))
}

func (p *Partition) write(w *wire.Writer) { w.Text(p.Topic); w.Len(p.Index) }
func (p *Partition) read(r *wire.Reader)  { *p = Partition{r.Text(), readNumber(r)} }

// A Position is an entry of a partition: one message, or one batch. Entry -1 is just before a ledger's first.
type Position struct{ Ledger, Entry int64 }

// Origin is the position before every entry.
var Origin = Position{-1, -1}

// After reports whether p comes after q.
func (p Position) After(q Position) bool {
	return p.Ledger > q.Ledger || p.Ledger == q.Ledger && p.Entry > q.Entry
}

// Compare orders positions.
func (p Position) Compare(q Position) int {
	return cmp.Or(cmp.Compare(p.Ledger, q.Ledger), cmp.Compare(p.Entry, q.Entry))
}

// Max returns the later of two positions.
func (p Position) Max(q Position) Position {
	if p.After(q) {
		return p
	}
	return q
}

// Before returns the position just before an entry.
func (p Position) Before() Position { return Position{p.Ledger, p.Entry - 1} }

// String returns Pulsar's own spelling, LEDGER:ENTRY.
func (p Position) String() string { return fmt.Sprintf("%d:%d", p.Ledger, p.Entry) }

// UnmarshalText reads what String writes.
func (p *Position) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text), "%d:%d", &p.Ledger, &p.Entry)
	return err
}

func (p *Position) write(w *wire.Writer) { w.Int(p.Ledger); w.Int(p.Entry) }
func (p *Position) read(r *wire.Reader)  { *p = Position{r.Int(), r.Int()} }
