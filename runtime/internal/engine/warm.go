package engine

import (
	"errors"
	"slices"

	"cep/compiler/network"
	"cep/runtime/internal/engine/internal/timer"
)

// Warm fills the parts that a switch has left empty, in a shard of the next program that has yet to run.
// It takes a record of [Shard.Save] from a run of that program over the past, up to the switch. Parts that were kept stay as they are.
func (x *Switch) Warm(s *Shard, record []byte) error {
	h, entries, err := readHeader(record)
	switch {
	case err != nil:
		return err
	case h.kind == ordinalsRecord: // those results were never published
		return nil
	case h.kind == startsRecord:
		return x.warmStarts(s, record)
	case h.kind == stateRecord || h.kind == tableRecord:
		if x.edit.keepsWhole(h) {
			return nil
		}
		return s.Adopt(record)
	}
	edit := x.edit.ruleTo(h.fingerprint)
	if edit == nil {
		return s.Adopt(record)
	}
	if edit.isUnchanged() {
		return nil
	}
	return x.warmRule(s, edit, h, entries)
}

// keepsWhole reports whether a record is of a state or a table of the next program that goes on from the old one's.
func (e *Edit) keepsWhole(h header) bool {
	for _, state := range e.states {
		if e.Next.Net.StatePrints[state.next] == h.fingerprint {
			return true
		}
	}
	for _, table := range e.tables {
		if e.Next.Net.TablePrints[table.next] == h.fingerprint {
			return true
		}
	}
	return false
}

// ruleTo returns the edit that leads to a rule of the next program, or nil if that keeps nothing.
func (e *Edit) ruleTo(fingerprint network.Fingerprint) *ruleEdit {
	for _, r := range e.rules {
		if r.next.plan.Fingerprint == fingerprint {
			return r
		}
	}
	return nil
}

// warmStarts gives the rules that are filled the time from which they have now seen events.
func (x *Switch) warmStarts(s *Shard, record []byte) error {
	past := x.edit.Next.newScratch(x.at)
	if err := past.Adopt(record); err != nil {
		return err
	}
	for i, rule := range x.edit.Next.rules {
		if edit := x.edit.ruleTo(rule.plan.Fingerprint); (edit == nil || edit.restarts) && past.started[i] != timer.Never {
			s.started[i], x.next.started[i] = past.started[i], past.started[i]
		}
	}
	return nil
}

// warmRule joins each session of the past with the one that the shard has for its key, if the key is the shard's.
func (x *Switch) warmRule(s *Shard, edit *ruleEdit, h header, entries []byte) error {
	if x.past == nil {
		x.past = x.edit.Next.newScratch(x.at)
	}
	fresh, err := edit.freshParts()
	if err != nil {
		return err
	}
	kept, to := s.setOf(h), x.next.setOf(h)
	past, next := x.past.rule(edit.next.index), x.next.rule(edit.next.index)
	join := func(from, joined session) (due, expires int64, err error) {
		if held, found := kept.find(from.key(), from.Hash); found && !readSession(kept.encode(held, false), joined, to.readers(checkpointVersion)) {
			return 0, 0, errors.New("a session cannot be read back")
		}
		if h.kind == commonRecord {
			next.enter("", noKey)
			serial := next.common.lastSerial.In(joined.Row)
			*serial = max(*serial, *past.common.lastSerial.In(from.Row))
			next.replaceWindows(fresh, past, from, joined, true)
			return timer.Never, timer.Never, nil
		}
		next.turnTo(joined)
		if err := next.replaceParts(fresh, edit.old, past, from, joined); err != nil {
			return 0, 0, err
		}
		due, expires = next.timesFrom(x.at)
		return due, expires, nil
	}
	owns := ownsAll // each shard has the common session
	if h.kind == ruleRecord {
		owns = s.ownership(next.plan, next.Key)
	}
	c := &checkpointWriter{write: s.Adopt}
	to.begin(c)
	err = x.past.visitSome(h, entries, owns, func(from session) error { return to.writeCarried(c, from, join) })
	c.flush()
	return errors.Join(err, c.err)
}

// freshParts returns the edit from the next rule to itself that carries just the windows and attempts which this one does not.
// A prior window knows the trigger's events by serials, which differ between two runs. With one, all go together.
func (r *ruleEdit) freshParts() (fresh *ruleEdit, err error) {
	fresh = &ruleEdit{old: r.next, next: r.next}
	all := r.restarts && slices.ContainsFunc(r.next.allWindows(), func(w windowCode) bool { return w.Kind == network.Prior })
	if r.next.hasAttempts() && (all || r.attempts == nil) {
		if fresh.attempts, err = r.next.pattern.CarrierFrom(r.next.pattern, func(int, int) error { return nil }); err != nil {
			return nil, err
		}
	}
	for _, w := range r.next.allWindows() {
		if all || !slices.ContainsFunc(r.windows, func(kept windowEdit) bool { return kept.next == w.source }) {
			carrier, err := w.CarrierFrom(w.Spec)
			if err != nil {
				return nil, err
			}
			fresh.windows = append(fresh.windows, windowEdit{w.source, w.source, carrier})
		}
	}
	return fresh, nil
}

// replaceParts gives the session at hand those parts of a session of the past that the old rule did not leave it.
func (r *rule) replaceParts(fresh *ruleEdit, old *ruleCode, past *rule, from, to session) error {
	r.serial = max(r.serial, past.serial)
	if len(r.shared) > 0 {
		*r.lastSerial.In(to.Row) = max(*r.lastSerial.In(to.Row), *past.lastSerial.In(from.Row))
	}
	if r.TTL != network.Forever {
		r.lastEvent.In(to.Row).set(max(r.lastEvent.In(to.Row).get(), past.lastEvent.In(from.Row).get()))
	}
	if r.Throttle > 0 && old.Throttle == 0 {
		*r.quietUntil.In(to.Row) = *past.quietUntil.In(from.Row)
	}
	if r.When != nil && old.When == nil {
		*r.truth.In(to.Row) = *past.truth.In(from.Row)
	}
	r.replaceWindows(fresh, past, from, to, false)
	if fresh.attempts == nil {
		return nil
	}
	r.matcher.Clear(to.Row)
	return r.matcher.Carry(to.Row, fresh.attempts, past.matcher, from.Row)
}

func (r *rule) replaceWindows(fresh *ruleEdit, past *rule, from, to session, shared bool) {
	for _, w := range fresh.windows {
		if r.Sources[w.next].Shared == shared {
			r.windowOf(w.next).release(to.Row)
		}
	}
	r.carryWindows(fresh, past, from.Row, to.Row, shared)
}
