package engine

import (
	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/keys"
)

// Keys are shared out in one of two ways. The slots of a cluster must agree with each other and with the broker,
// so they go by Pulsar's hash of a key's text. The threads of one process go by the hash that finds the key's session,
// which has been worked out anyway. Either way, the first shard has the rules that are pinned or have no key.

// An Address is where in a cluster a hit is to be run.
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
	AllZones     bool // as in one process, whose shards are threads and not slots
}

// ShardOf returns which of count equal ranges holds a hash.
func ShardOf(hash uint16, count int) int { return int(hash) * count >> 16 }

// threadOf returns which of count threads has the key of a session's hash. It stirs the bits first,
// since the keys of one thread must still spread over all of an index.
func threadOf(hash uint32, count int) int { return ShardOf(uint16(hash*0x9e37_79b1>>16), count) }

// Shards returns which of the count shards of a process run a hit: those from one, and before another.
func (p *Program) Shards(hit Hit, count int) (from, to int) {
	return p.inputs[hit.input].shards(hit.hash, count)
}

func (in *input) shards(hash uint32, count int) (from, to int) {
	if in.Everywhere {
		return 0, count
	}
	from = in.shard(hash, count)
	return from, from + 1
}

// shard returns which of count shards runs a hit of an input that is not everywhere.
func (in *input) shard(hash uint32, count int) int {
	if !in.hashed || len(in.key) == 0 {
		return 0
	}
	return threadOf(hash, count)
}

// Stage returns the stage that runs a hit.
func (p *Program) Stage(hit Hit) int { return p.inputs[hit.input].Stage }

// IsEverywhere reports whether a hit feeds a table or a replicated window.
func (p *Program) IsEverywhere(hit Hit) bool { return p.inputs[hit.input].Everywhere }

// FeedsTable reports whether a hit is for a table, which takes its event even if that is late.
func (p *Program) FeedsTable(hit Hit) bool { return p.inputs[hit.input].table >= 0 }

// Owns reports whether the address is in a slot's share.
func (s Share) Owns(a Address) bool {
	return s.hasZone(a.Zone) && (a.Everywhere || ShardOf(a.Hash, s.Count) == s.Index)
}

func (s Share) hasZone(zone string) bool { return s.AllZones || s.Zone == zone }

// isFirst reports whether the share is the one that speaks for all, where each keeps a copy of the same thing.
func (s Share) isFirst() bool { return s.Index == 0 }

// owns reports whether one of an event's hits is the shard's to run.
func (s *Shard) owns(e *Event, hit Hit) bool {
	if !s.share.AllZones {
		return s.share.Owns(s.router.Address(e, hit))
	}
	from, to := s.program.Shards(hit, s.share.Count)
	return from <= s.share.Index && s.share.Index < to
}

// ownsKey reports whether a key of a rule, or of a state that it uses, is the shard's. It takes the key in both forms.
func (s *Shard) ownsKey(plan *network.RulePlan, key string, parts []value.Value) bool {
	switch {
	case plan.Pinned || len(parts) == 0:
		return s.share.hasZone(plan.Zone) && s.share.isFirst()
	case s.share.AllZones:
		return threadOf(keys.Hash(key), s.share.Count) == s.share.Index
	}
	return s.share.Owns(Address{Zone: plan.Zone, Hash: s.router.keys.Route(parts, keys.All(len(parts)))})
}

// packing is a shard's room for events that it is given one by one, as a slot's are.
type packing struct {
	buffer *Buffer
	batch  Batch
	hits   []Hit
}

// pack returns the events that a stage of the shard wants, as a batch with one queue.
func (s *Shard) pack(stage int, events []Event) Batch {
	p := &s.packing
	if p.buffer == nil {
		p.buffer = s.program.NewBuffer(1)
	}
	p.buffer.Reset()
	for _, e := range events {
		p.hits = p.hits[:0]
		for _, hit := range e.Hits {
			if s.program.Stage(hit) == stage && s.owns(&e, hit) {
				p.hits = append(p.hits, hit)
			}
		}
		e.Hits = p.hits
		if len(e.Hits) > 0 {
			p.buffer.Add(&e)
		}
	}
	p.batch = p.batch[:0].With(p.buffer.Since(0))
	return p.batch
}
