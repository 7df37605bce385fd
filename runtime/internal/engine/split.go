package engine

import (
	"fmt"
	"slices"

	"cep/compiler/network"
	"cep/internal/wire"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/keys"
)

// A Splitter shares a program's records out among the slots of a cluster, as records for [Shard.Restore].
// It gives each what [Shard.Adopt] would take, but reads every record once, and holds no state.
type Splitter struct {
	Begun bool // a record has given some rule its `started`

	program *Program
	zones   []string
	pieces  [][]byte // of the record at hand, for each slot
	keys    keys.Builder
	parts   []value.Value
}

// NewSplitter returns one for so many slots in each zone.
func (p *Program) NewSplitter(slots int) *Splitter {
	return &Splitter{program: p, zones: append(p.Zones(), ""), pieces: make([][]byte, slots)}
}

// Split takes a record of whole sessions. Those that it writes are good only during each call.
func (x *Splitter) Split(record []byte, write func(Share, []byte) error) error {
	h, entries, err := readHeader(record)
	if err != nil {
		return err
	}
	net := x.program.Net
	switch h.kind {
	case ruleRecord, commonRecord:
		index, known := x.program.owners[h.fingerprint]
		if known && h.kind == ruleRecord {
			return x.byKey(record, entries, net.Plans[index], net.Rules[index].Key, write)
		} else if known {
			return x.toAll(record, []string{net.Plans[index].Zone}, write)
		}
	case stateRecord:
		state := slices.Index(net.StatePrints, h.fingerprint)
		if plan := x.program.planOfState(state); plan != nil {
			return x.byKey(record, entries, plan, net.States[state].Key, write)
		}
	case tableRecord:
		return x.toAll(record, x.program.zonesOfTable(h.fingerprint), write)
	case startsRecord, ordinalsRecord:
		x.Begun = x.Begun || h.kind == startsRecord
		return x.toAll(record, x.zones, write)
	}
	return nil
}

func (x *Splitter) toAll(record []byte, zones []string, write func(Share, []byte) error) error {
	for _, zone := range slices.Compact(slices.Sorted(slices.Values(zones))) {
		for i := range x.pieces {
			if err := write(Share{Index: i, Count: len(x.pieces), Zone: zone}, record); err != nil {
				return err
			}
		}
	}
	return nil
}

func (x *Splitter) byKey(record, entries []byte, plan *network.RulePlan, key []value.Field, write func(Share, []byte) error) error {
	header := record[:len(record)-len(entries)]
	for i := range x.pieces {
		x.pieces[i] = nil // or every slot would keep the room of its largest session
	}
	for len(entries) > 0 {
		in := wire.NewReader(entries)
		e := readEntry(in)
		parts, isKey := keys.Parts(x.parts[:0], e.key, key)
		x.parts = parts
		if in.Err() != nil || e.op != opWhole || !isKey {
			return fmt.Errorf("sharing out sessions: %w", wire.ErrDamaged)
		}
		slot, rest := 0, in.Rest()
		if !plan.Pinned && len(key) > 0 {
			slot = ShardOf(x.keys.Route(x.parts, keys.All(len(key))), len(x.pieces))
		}
		if x.pieces[slot] == nil {
			x.pieces[slot] = slices.Clone(header)
		}
		x.pieces[slot], entries = append(x.pieces[slot], entries[:len(entries)-len(rest)]...), rest
	}
	for i, piece := range x.pieces {
		if piece == nil {
			continue
		}
		if err := write(Share{Index: i, Count: len(x.pieces), Zone: plan.Zone}, piece); err != nil {
			return err
		}
	}
	return nil
}
