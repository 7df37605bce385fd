package engine

import (
	"slices"

	"cep/compiler/network"
	"cep/internal/wire"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/timer"
)

// A restorer applies one entry of a record.
type restorer func(*wire.Reader)

// restorers returns one restorer for each part of the shard to which a record applies.
func (s *Shard) restorers(kind recordKind, fingerprint network.Fingerprint) []restorer {
	net := s.program.Net
	switch kind {
	case ruleRecord, commonRecord:
		if index, ok := s.program.owners[fingerprint]; ok && s.share.hasZone(net.Plans[index].Zone) {
			return s.rule(index).restorers(kind)
		}
	case stateRecord:
		state := slices.Index(net.StatePrints, fingerprint)
		if user := slices.IndexFunc(net.Plans, func(p *network.RulePlan) bool { return slices.Contains(p.States, state) }); user >= 0 {
			plan := net.Plans[user]
			v := s.stages[plan.Stage].variable(state)
			return []restorer{v.entries.restorer(s.ownership(plan, v.Key))}
		}
	case tableRecord:
		return s.tableRestorers(slices.Index(net.TablePrints, fingerprint))
	case startsRecord:
		return []restorer{s.restoreStart}
	case ordinalsRecord:
		return []restorer{s.restoreOrdinal}
	default:
		return []restorer{(*wire.Reader).Fail}
	}
	return nil
}

func (r *rule) restorers(kind recordKind) []restorer {
	r.stage.stale = true
	switch {
	case kind == ruleRecord:
		return []restorer{r.sessions.restorer(r.stage.shard.ownership(r.plan, r.Key))}
	case len(r.shared) > 0:
		return []restorer{r.common.restorer(ownsAll)}
	}
	return nil
}

func (s *Shard) tableRestorers(table int) (all []restorer) {
	for _, in := range s.program.inputs {
		if in.table == table && table >= 0 && s.share.hasZone(in.Zone) {
			all = append(all, s.stages[in.Stage].table(table).rows.restorer(ownsAll))
		}
	}
	return all
}

func ownsAll(string) bool { return true }

// ownership returns a test of whether a key of a rule, or of a state that it uses, is in the shard's share.
func (s *Shard) ownership(plan *network.RulePlan, fields []value.Field) func(key string) bool {
	var builder keys.Builder
	var parts []value.Value
	return func(key string) bool {
		var valid bool
		address := Address{Zone: plan.Zone}
		if parts, valid = keys.Parts(parts[:0], key, fields); valid && !plan.Pinned {
			address.Hash = builder.Route(parts, keys.All(len(parts)))
		}
		return valid && s.share.Owns(address)
	}
}

func (k *sessions[T]) restorer(owns func(key string) bool) restorer {
	return func(in *wire.Reader) {
		key, op := value.Borrow(in.Bytes()).Str(), in.Index(opPatch+1)
		due, expires, data := timer.Never, timer.LongAgo, []byte(nil)
		if op != opGone {
			due, expires, data = in.Int(), in.Int(), in.Bytes()
		}
		if in.Err() != nil || !owns(key) {
			return
		}
		hash := keys.Hash(key)
		if old := k.Find(key, hash); old != nil && op != opPatch {
			old.Flags &^= flagSaved // the checkpoints know that it has gone
			k.remove(old)
		}
		if op == opGone {
			return
		}
		s, state := k.open(key, hash), wire.NewReader(data)
		if k.form.Read(state, s.Key, s.State); state.Err() != nil {
			in.Fail()
		}
		s.Due = due
		s.Flags |= flagSaved | flagPatch
		k.note(s, expires)
	}
}

func (s *Shard) restoreStart(in *wire.Reader) {
	var fingerprint network.Fingerprint
	copy(fingerprint[:], in.Bytes())
	started := in.Int()
	if index, ok := s.program.owners[fingerprint]; ok {
		s.started[index] = started
	}
}

func (s *Shard) restoreOrdinal(in *wire.Reader) {
	time, alike, count := in.Int(), in.Text(), in.Uint()
	for _, st := range s.stages {
		o := &st.ordinals
		o.turnTo(time)
		o.counts[alike] = max(o.counts[alike], count)
	}
}
