package engine

import (
	"errors"
	"fmt"
	"slices"

	"cep/compiler/network"
	"cep/internal/wire"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/timer"
)

// ErrOtherPlan is the error for state that was laid out by another plan of the same program.
var ErrOtherPlan = errors.New("it was stored by a release of cep that plans this program differently, " +
	"and this one would lose or misread it: go back to that release")

// Restore applies one record of a checkpoint that a shard of the same program and share has written. A shard is
// restored by the records of a full checkpoint, and then those of the later ones, in order.
// If any of the record has no place here, the error is [ErrOtherPlan].
func (s *Shard) Restore(record []byte) error {
	whole, err := s.restore(record)
	if err == nil && !whole {
		return fmt.Errorf("restoring a checkpoint: %w", ErrOtherPlan)
	}
	return err
}

// Adopt is Restore for a checkpoint that is shared out anew, or carried over to another program. It passes over the
// sessions of other shares, and of rules, states and tables that the program does not have.
// The caller must know that this release plans the checkpoint's program as its writer did: see [PlanDigest].
func (s *Shard) Adopt(record []byte) error {
	_, err := s.restore(record)
	return err
}

// restore reports whether every entry of the record had a place.
func (s *Shard) restore(record []byte) (whole bool, err error) {
	var fingerprint network.Fingerprint
	if len(record) < 2+len(fingerprint) {
		return false, fmt.Errorf("restoring a checkpoint: %w", wire.ErrDamaged)
	}
	if record[0] != checkpointVersion {
		return false, fmt.Errorf("the checkpoint has format %d, and this release reads format %d: use a later release", record[0], checkpointVersion)
	}
	entries := record[2+copy(fingerprint[:], record[2:]):]
	restorers := s.restorers(recordKind(record[1]), fingerprint)
	whole = len(restorers) > 0
	for _, restore := range restorers {
		in := wire.NewReader(entries)
		for in.More() {
			if !restore(in) {
				whole = false
			}
			s.spillIfFull()
		}
		if in.Err() != nil {
			return false, fmt.Errorf("restoring a checkpoint: %w", in.Err())
		}
	}
	return whole, s.err
}

// A restorer applies one entry of a record, and reports whether it had a place.
type restorer func(*wire.Reader) bool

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
		return []restorer{func(in *wire.Reader) bool { in.Fail(); return false }}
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
	var parts []value.Value
	return func(key string) bool {
		var valid bool
		parts, valid = keys.Parts(parts[:0], key, fields)
		return valid && s.ownsKey(plan, key, parts)
	}
}

func (k *sessions[T]) restorer(owns func(key string) bool) restorer {
	return func(in *wire.Reader) bool {
		key, op := value.Borrow(in.Bytes()).Str(), in.Index(opPatch+1)
		due, expires, data := timer.Never, timer.LongAgo, []byte(nil)
		if op != opGone {
			due, expires, data = in.Int(), in.Int(), in.Bytes()
		}
		if in.Err() != nil || !owns(key) {
			return false
		}
		hash := keys.Hash(key)
		if old := k.Find(key, hash); old != nil && op != opPatch {
			old.Flags &^= flagSaved // the checkpoints know that it has gone
			k.remove(old)
		}
		if op == opGone {
			return true
		}
		s, state := k.open(key, hash), wire.NewReader(data)
		k.form.Read(state, s.Key, s.State)
		if state.Err() != nil || state.More() {
			in.Fail()
		}
		s.Due = due
		s.Flags |= flagSaved | flagPatch
		k.note(s, expires)
		return true
	}
}

func (s *Shard) restoreStart(in *wire.Reader) bool {
	var fingerprint network.Fingerprint
	copy(fingerprint[:], in.Bytes())
	started := in.Int()
	index, known := s.program.owners[fingerprint]
	if known {
		s.started[index] = started
	}
	return known
}

func (s *Shard) restoreOrdinal(in *wire.Reader) bool {
	time, alike, count := in.Int(), in.Text(), in.Uint()
	for _, st := range s.stages {
		o := &st.ordinals
		o.turnTo(time)
		o.counts[alike] = max(o.counts[alike], count)
	}
	return true
}
