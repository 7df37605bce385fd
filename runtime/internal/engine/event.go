package engine

import (
	"cmp"

	"cep/lang/value"
)

// An Event is one input of a shard. Its strings may borrow a buffer until Run returns: the engine copies what it keeps.
type Event struct {
	Time   int64
	Pos    Position
	Type   int
	Fields []value.Value // one for each field of the type; those that nothing reads may be missing
	Hits   []Hit         // set by Router.Route
	Late   bool          // it is behind the clock, so only tables take it
}

// A Position is an event's place in the input. It orders events of equal time.
type Position struct {
	Channel uint16
	Part    uint16 // the file or the partition
	Index   uint32 // within a batch
	Ledger  uint64
	Entry   uint64 // in a file, the row
}

// Compare orders positions by channel, then file or partition, then place.
func (p Position) Compare(q Position) int {
	switch {
	case p.Channel != q.Channel:
		return cmp.Compare(p.Channel, q.Channel)
	case p.Part != q.Part:
		return cmp.Compare(p.Part, q.Part)
	case p.Ledger != q.Ledger:
		return cmp.Compare(p.Ledger, q.Ledger)
	case p.Entry != q.Entry:
		return cmp.Compare(p.Entry, q.Entry)
	}
	return cmp.Compare(p.Index, q.Index)
}

// Compare orders events as they take effect.
func (e *Event) Compare(f *Event) int {
	if e.Time != f.Time {
		return cmp.Compare(e.Time, f.Time)
	}
	return e.Pos.Compare(f.Pos)
}

// A Hit says that one input of the network wants an event. Program.Address tells where that input runs.
type Hit struct {
	input int32
	hash  uint16
}

// Bits returns the hit as a number, for a caller that sorts events on disk. It means something only to the same Program.
func (h Hit) Bits() uint64 { return uint64(h.input)<<16 | uint64(h.hash) }

// HitOf is the inverse of Bits.
func HitOf(bits uint64) Hit { return Hit{input: int32(bits >> 16), hash: uint16(bits)} }

// An Address is where a hit is to be run.
type Address struct {
	Stage      int
	Zone       string
	Hash       uint16 // the low bits of Pulsar's hash of the key's text
	Everywhere bool   // by every shard of the zone: it feeds a table or a replicated window
}

// A Share is the part of the work that one shard does: one of Count equal ranges of hashes, in a zone.
type Share struct {
	Index, Count int
	Zone         string
	AllZones     bool // as in a file run
}

// ShardOf returns which of count equal ranges holds a hash.
func ShardOf(hash uint16, count int) int { return int(hash) * count >> 16 }

// Owns reports whether the address is in the share.
func (s Share) Owns(a Address) bool { return s.hasZone(a.Zone) && (a.Everywhere || s.hasHash(a.Hash)) }

func (s Share) hasZone(zone string) bool { return s.AllZones || s.Zone == zone }
func (s Share) hasHash(hash uint16) bool { return ShardOf(hash, s.Count) == s.Index }

// isFirst reports whether the share is the one that speaks for all, where each keeps a copy of the same thing.
func (s Share) isFirst() bool { return s.Index == 0 }
