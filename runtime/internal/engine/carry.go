package engine

import (
	"errors"
	"fmt"

	"cep/compiler/network"
	"cep/internal/wire"
	"cep/runtime/internal/engine/internal/row"
	"cep/runtime/internal/engine/internal/timer"
)

// A Switch is an edit at one time. It turns the old program's records into the next one's, a session at a time,
// so it needs memory only for the largest. It serves one goroutine at a time.
//
// Sessions age lazily, so each is first brought up to the time under the old rule: what had gone must not return under
// a longer bound. Its parts are then carried over, and aged again under the new rule. A deadline that a shorter bound
// has put in the past comes at the time of the switch.
type Switch struct {
	edit      *Edit
	at        int64
	old, next *Shard
	past      *Shard // of the next program too, for Warm
}

// At returns the switch at a time, before which everything has happened.
func (e *Edit) At(time int64) *Switch {
	return &Switch{edit: e, at: time, old: e.Old.newScratch(time), next: e.Next.newScratch(time)}
}

// Carry takes a record of a full checkpoint or of [Shard.Save], and writes what the next program keeps of it,
// as records for [Shard.Adopt]. Those are good only during each call.
func (x *Switch) Carry(record []byte, write func(record []byte) error) error {
	h, entries, err := readHeader(record)
	switch {
	case err != nil:
		return err
	case h.kind == ordinalsRecord:
		return write(record)
	}
	c := &checkpointWriter{write: write}
	if h.kind == startsRecord {
		err = x.carryStarts(c, h, entries)
	} else if to, carry := x.destination(h); to != nil && to.owner.fingerprint == h.fingerprint {
		return write(record)
	} else if to != nil {
		to.begin(c)
		err = x.old.visit(h, entries, func(from session) error { return to.writeCarried(c, from, carry) })
		x.startCommon(c, h)
	}
	c.flush()
	return errors.Join(err, c.err)
}

// startCommon follows the sessions of a rule that gets its first window on a replicated channel. The serials of its
// common session must be above theirs, or a prior window would not know a trigger's own events.
func (x *Switch) startCommon(c *checkpointWriter, h header) {
	e := x.edit.rules[h.fingerprint]
	if h.kind != ruleRecord || len(e.old.shared) > 0 || len(e.next.shared) == 0 {
		return
	}
	r := x.next.rule(e.next.index)
	k := &r.common.sessions
	s := k.add("", noKey)
	defer k.remove(s)
	*r.common.lastSerial.In(s.Row) = r.serial
	k.begin(c)
	c.writeEntry("", opWhole, timer.Never, timer.Never, k.encode(s, false))
}

// A carrier fills a blank session of the next program from an old one, and returns its times.
type carrier func(from, to session) (due, expires int64, err error)

// destination returns the set that goes on from a record's sessions, or nil.
func (x *Switch) destination(h header) (*sessions, carrier) {
	r, v, t := x.edit.rules[h.fingerprint], x.edit.states[h.fingerprint], x.edit.tables[h.fingerprint]
	switch {
	case h.kind == ruleRecord && r != nil:
		return &x.next.rule(r.next.index).sessions, x.ruleCarrier(r)
	case h.kind == commonRecord && r != nil && len(r.next.shared) > 0:
		return &x.next.rule(r.next.index).common.sessions, x.commonCarrier(r)
	case h.kind == stateRecord && v != nil:
		return &x.next.stages[0].variable(v.next).sessions, x.stateCarrier(v)
	case h.kind == tableRecord && t != nil:
		return &x.next.stages[0].table(t.next).rows, x.tableCarrier(t)
	}
	return nil, nil
}

// writeCarried writes the session that an old one becomes, unless nothing in it matters any more.
func (k *sessions) writeCarried(c *checkpointWriter, from session, carry carrier) error {
	s := k.add(from.key(), from.Hash)
	defer k.remove(s)
	due, expires, err := carry(from, s)
	if err == nil && expires >= k.stage.cause.time {
		c.writeEntry(s.key(), opWhole, due, expires, k.encode(s, false))
	}
	return err
}

func (x *Switch) carryStarts(c *checkpointWriter, h header, entries []byte) error {
	c.begin(startsRecord, network.Fingerprint{}, "")
	in := wire.NewReader(entries)
	for in.More() {
		fingerprint, started := readStart(in, h.version)
		r := x.edit.rules[fingerprint]
		if r == nil || len(r.next.Key) == 0 && r.next.Every != nil && r.old.Every == nil {
			continue // it starts as a new rule does, which is what gives a global `every` its session
		}
		if r.restarts {
			started = x.at
		}
		x.next.started[r.next.index] = started
		c.writeStart(r.next, started)
	}
	if in.Err() != nil {
		return fmt.Errorf("restoring a checkpoint: %w", in.Err())
	}
	return nil
}

func (x *Switch) ruleCarrier(e *ruleEdit) carrier {
	old, next := x.old.rule(e.old.index), x.next.rule(e.next.index)
	return func(from, to session) (due, expires int64, err error) {
		next.turnTo(to)
		next.carryTimes(old)
		changed := next.carryWindows(e, old, from.Row, to.Row, false)
		if e.attempts != nil {
			if err := next.matcher.Carry(to.Row, e.attempts, old.matcher, from.Row); err != nil {
				return 0, 0, fmt.Errorf("carrying over the attempts of rule %s: %w", next.Name, err)
			}
		}
		if old.When != nil && next.When != nil {
			t := next.truth.In(to.Row)
			*t = *old.truth.In(from.Row)
			hasLasted := next.When.For < old.When.For && t.holds && !t.fired && timer.After(t.since, next.When.For) < x.at
			t.untested = t.untested || changed || hasLasted
		}
		next.catchUp()
		// An `every` fires for each key that has a session. A session with nothing in it is an accident of the old rule,
		// which may or may not have let it go yet, unless that was an `every` too and still knew the key.
		isKnown := old.Every != nil && (len(old.Key) == 0 || x.at <= old.forgets())
		if next.Every != nil && !isKnown && !next.sessions.holds(to) {
			return timer.Never, timer.LongAgo, nil
		}
		due, expires = next.timesFrom(x.at)
		return due, expires, nil
	}
}

// carryTimes gives the session at hand the serial, the ttl and the throttle of the old rule's.
func (r *rule) carryTimes(old *rule) {
	now := r.env.Now
	serial := old.serial
	if len(old.shared) > 0 {
		serial = *old.lastSerial.In(old.session)
	}
	r.serial = max(r.serial, serial)
	if len(r.shared) > 0 {
		*r.lastSerial.In(r.session) = serial
	}
	switch {
	case r.TTL == network.Forever || now > old.forgets():
	case old.TTL == network.Forever: // it has not noted the key's last event
		r.renew()
	default:
		*r.lastEvent.In(r.session) = *old.lastEvent.In(old.session)
	}
	if r.Throttle > 0 && old.Throttle > 0 {
		if until := old.quietUntil.In(old.session).get(); until > now {
			r.quietUntil.In(r.session).set(timer.After(timer.Before(until, old.Throttle), r.Throttle))
		}
	}
}

// carryWindows fills the keyed or the shared windows that are kept, and reports whether any had no room for all its rows.
func (r *rule) carryWindows(e *ruleEdit, old *rule, from, to row.Row, shared bool) (lost bool) {
	for _, w := range e.windows {
		if r.Sources[w.next].Shared == shared {
			before, after := old.windowOf(w.old), r.windowOf(w.next)
			lost = after.Carry(after.in(to), w.Carrier, before.Part, before.in(from), &r.env) || lost
		}
	}
	return lost
}

// timesFrom returns the times of the session at hand when the firings of an instant are still to come.
func (r *rule) timesFrom(instant int64) (due, expires int64) {
	r.env.Now = timer.Before(instant, 1)
	if every, ok := r.operator.(*everyOperator); ok {
		every.done = r.env.Now
		if r.env.Started == timer.Never {
			r.env.Started = r.env.Now
		}
	}
	due, expires = r.outlook()
	if !r.byClock || due == timer.Never {
		return timer.Never, expires
	}
	return max(due, instant), max(expires, instant)
}

func (x *Switch) commonCarrier(e *ruleEdit) carrier {
	old, next := x.old.rule(e.old.index), x.next.rule(e.next.index)
	return func(from, to session) (due, expires int64, err error) {
		next.enter("", noKey)
		*next.common.lastSerial.In(to.Row) = *old.common.lastSerial.In(from.Row)
		next.carryWindows(e, old, from.Row, to.Row, true)
		return timer.Never, timer.Never, nil
	}
}

func (x *Switch) stateCarrier(e *stateEdit) carrier {
	old, next := x.old.stages[0].variable(e.old), x.next.stages[0].variable(e.next)
	return func(from, to session) (due, expires int64, err error) {
		next.sessions.heap.Replace(to.Row, &next.cell, e.convert(old.sessions.heap.Get(from.Row, &old.cell)))
		renewed := x.at
		if old.TTL != network.Forever {
			renewed = timer.Before(from.times().expires, old.TTL)
		}
		return timer.Never, timer.After(renewed, next.TTL), nil
	}
}

func (x *Switch) tableCarrier(e *tableEdit) carrier {
	old, next := x.old.stages[0].table(e.old), x.next.stages[0].table(e.next)
	return func(from, to session) (due, expires int64, err error) {
		stored := old.entry.In(from.Row)
		next.entry.In(to.Row).time = stored.time
		if heap := old.rows.heap; stored.event != 0 {
			next.put(to.Row, stored.time, e.events.Event(heap, heap.Row(stored.event), stored.time, nil))
		}
		next.putOrder(to.Row, old.orderOf(from.Row))
		return timer.Never, timer.After(stored.time, next.TTL), nil
	}
}
