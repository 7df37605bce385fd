package engine

import (
	"errors"
	"slices"

	"cep/internal/wire"
	"cep/runtime/internal/engine/internal/timer"
)

// Save writes the shard's whole state as records for [Shard.Adopt], and leaves its checkpoints as they are.
// What every shard has a copy of is written by one, so the records of all shards together have each session once.
// Every stage must have run to the same time. The records are good only during each call.
func (s *Shard) Save(write func(record []byte) error) error {
	c := &checkpointWriter{write: write}
	s.writeStarts(c)
	s.writeOrdinals(c)
	c.flush()
	if c.err != nil {
		return c.err
	}
	return s.saveSome(func(*owner) bool { return true }, write)
}

// HasBegun reports whether any rule has its `started`, by [Shard.Begin] or from a record.
func (s *Shard) HasBegun() bool {
	return slices.ContainsFunc(s.started, func(t int64) bool { return t != timer.Never })
}

func (s *Shard) saveSome(wanted func(*owner) bool, write func(record []byte) error) error {
	c := &checkpointWriter{write: write}
	for _, k := range s.sets {
		if k.Len() > 0 && wanted(&k.owner) && s.speaksFor(k) {
			k.writeAll(c)
		}
	}
	c.flush()
	return errors.Join(s.err, c.err)
}

// speaksFor reports whether a set is the one copy of its sessions that counts. Of a table's, that is the last stage's
// in the first shard, since only that has what pinned rules emit for each other.
func (s *Shard) speaksFor(k *sessions) bool {
	switch k.owner.kind {
	case commonRecord:
		return s.share.isFirst()
	case tableRecord:
		isLater := func(other *sessions) bool {
			return other.owner.fingerprint == k.owner.fingerprint && other.stage.index > k.stage.index
		}
		return s.share.isFirst() && s.share.hasZone(slices.Min(s.program.zonesOfTable(k.owner.fingerprint))) && !slices.ContainsFunc(s.sets, isLater)
	}
	return true
}

// SessionsIn returns how many sessions of rules, states and tables a record of [Shard.Save] has.
func SessionsIn(record []byte) (count int) {
	h, entries, err := readHeader(record)
	if err != nil || h.kind != ruleRecord && h.kind != stateRecord && h.kind != tableRecord {
		return 0
	}
	for in := wire.NewReader(entries); in.More(); count++ {
		readEntry(in)
	}
	return count
}
