package engine

import (
	"fmt"
	"math"
	"slices"

	"cep/internal/wire"
	"cep/runtime/internal/engine/internal/keys"
)

// Stored sessions can be looked at without a running shard: a scratch shard reads one, brings it up to a time, and
// lets it go again. That is how they are carried over to another program, counted and shown.

// newScratch returns a shard that stands at a time, and never runs.
func (p *Program) newScratch(time int64) *Shard {
	s := p.NewShard(Share{Count: 1, AllZones: true}, Options{IndexFrom: math.MaxInt})
	s.standAt(time)
	return s
}

func (s *Shard) standAt(time int64) {
	for _, st := range s.stages {
		st.cause.time = time
	}
}

// setOf returns the set of a scratch shard that reads a record's sessions, or nil.
func (s *Shard) setOf(h header) *sessions {
	net := s.program.Net
	rule, isRule := s.program.owners[h.fingerprint]
	state, table := slices.Index(net.StatePrints, h.fingerprint), slices.Index(net.TablePrints, h.fingerprint)
	switch {
	case h.kind == ruleRecord && isRule:
		return &s.rule(rule).sessions
	case h.kind == commonRecord && isRule && s.rule(rule).common != nil:
		return &s.rule(rule).common.sessions
	case h.kind == stateRecord && state >= 0:
		return &s.stages[0].variable(state).sessions
	case h.kind == tableRecord && table >= 0:
		return &s.stages[0].table(table).rows
	}
	return nil
}

// visit calls f with each session of a record that still matters at the scratch shard's time, as it stands then.
// A rule is turned to the session meanwhile. The record must hold whole sessions, as those of a full checkpoint do.
func (s *Shard) visit(h header, entries []byte, f func(session) error) error {
	return s.visitSome(h, entries, ownsAll, f)
}

// visitSome is visit for the keys that pass a test. It does not read the others' parts.
func (s *Shard) visitSome(h header, entries []byte, wanted func(key string) bool, f func(session) error) error {
	k := s.setOf(h)
	if k == nil {
		return fmt.Errorf("reading sessions: %w", ErrOtherPlan)
	}
	readers := k.readers(h.version)
	for in := wire.NewReader(entries); in.More(); {
		e := readEntry(in)
		if _, isKey := keys.Parts(nil, e.key, k.owner.key); in.Err() != nil || e.op != opWhole || !isKey {
			return fmt.Errorf("reading sessions: %w", wire.ErrDamaged)
		}
		if e.expires < k.stage.cause.time || !wanted(e.key) {
			continue
		}
		if err := s.visitEntry(k, h, e, readers, f); err != nil {
			return err
		}
	}
	return nil
}

func (s *Shard) visitEntry(k *sessions, h header, e storedEntry, readers []partReader, f func(session) error) error {
	one := k.add(e.key, keys.Hash(e.key))
	defer k.remove(one)
	if !readSession(e.state, one, readers) {
		return fmt.Errorf("reading sessions: %w", wire.ErrDamaged)
	}
	*one.times() = times{e.due, e.expires}
	switch h.kind {
	case ruleRecord:
		k.rule.turnTo(one)
		k.rule.catchUp()
		if k.rule.hasAttempts() {
			k.rule.matcher.DropEnded(one.Row)
		}
	case commonRecord:
		s.rule(s.program.owners[h.fingerprint]).common.slide(one, k.stage.cause.time)
	}
	return f(one)
}

// turnTo makes a session the one at hand.
func (r *rule) turnTo(s session) {
	r.enter(s.key(), s.Hash)
	r.session = s.Row
}

// catchUp brings the windows and the `when` of the session at hand up to the present.
func (r *rule) catchUp() {
	if when, ok := r.operator.(whenOperator); ok {
		when.catchUp()
	} else {
		r.age()
	}
}
