package story

import (
	"slices"

	"cep/compiler/network"
	"cep/internal/escape"
	"cep/internal/spell"
	"cep/lang/value"
	"cep/runtime/internal/live/decode"
)

// A feeder is a type of event that can change what the rule does.
type feeder struct {
	typ int
	key []int // its fields that give the rule's key, or nil if one of its events may bear on any key
}

// feedersOf returns the types that a rule reads, by its sources and its tables, and those that lead to them or to its
// states through other rules. A key is taken to be the rule's own if its parts have the same names.
func feedersOf(net *network.Network, rule int) (feeders []feeder) {
	own := partNames(net.Rules[rule])
	add := func(typ int, key []int, names []string) {
		if !slices.Equal(names, own) {
			key = nil
		}
		feeders = append(feeders, feeder{typ, key})
	}
	var states []int
	for rules, next := []int{rule}, 0; next < len(rules); next++ {
		r, plan := net.Rules[rules[next]], net.Plans[rules[next]]
		for _, source := range r.Sources {
			add(source.Type, source.Key, partNames(r))
		}
		for _, index := range plan.Tables {
			table := net.Tables[index]
			add(table.Type, table.Key, spell.FieldNames(net.Types[table.Type], table.Key))
		}
		states = append(states, plan.States...)
		feeds := func(a network.Action) bool {
			return slices.Contains(states, a.State) || slices.ContainsFunc(feeders, func(f feeder) bool { return f.typ == a.Type })
		}
		for i, other := range net.Rules {
			if !slices.Contains(rules, i) && slices.ContainsFunc(other.AllActions(), feeds) {
				rules = append(rules, i)
			}
		}
	}
	return feeders
}

func partNames(r *network.Rule) []string {
	names := make([]string, len(r.Key))
	for i, part := range r.Key {
		names[i] = part.Name
	}
	return names
}

var rejectedSubjects = map[string]string{
	decode.Late: "late row", decode.Malformed: "malformed row", decode.Ahead: "row too far ahead", decode.Lost: "lost rows",
}

// Rejected takes a row that the rules did not get. It is told to each key that it could have changed something for.
func (l *Listener) Rejected(place string, p decode.Problem) {
	keys := l.keysOf(p)
	if keys == nil {
		return
	}
	l.rejected++
	time := int64(never)
	if p.Event != nil {
		if stamp := p.Event.Fields[l.net.Types[p.Event.Type].Time]; !stamp.IsMissing() {
			time = stamp.Int()
		}
	}
	for _, k := range keys {
		e := l.begin(k, rejectedSubjects[p.Reason], time)
		e.Outcome = Rejected
		if l.wants(e) {
			e.add(Line{Time: time, Event: &Event{Time: time, Place: shown(place), Text: l.showRejected(p)}})
			e.say(time, "%s", escape.Line(p.Cause))
		}
		l.keep(e)
	}
}

// showRejected spells a malformed row as it came, since its fields would not show what is wrong with it.
func (l *Listener) showRejected(p decode.Problem) string {
	if p.Event == nil || p.Reason == decode.Malformed {
		return shown(string(p.Text))
	}
	return l.show(p.Event.Type, p.Event.Fields)
}

// keysOf returns the keys that a rejected row bears on, of those that the question is about.
func (l *Listener) keysOf(p decode.Problem) (keys []key) {
	for _, f := range l.feeders {
		if !l.mayBeOf(p, f.typ) {
			continue
		}
		k := noKey
		if len(l.rule.Key) == 0 {
			k = key{}
		} else if p.Event != nil && f.key != nil {
			parts := pick(p.Event.Fields, f.key)
			if isRead := !slices.ContainsFunc(parts, value.Value.IsMissing); isRead && !l.asked(parts) {
				continue
			}
			k = keyOf(parts)
		}
		if !slices.Contains(keys, k) {
			keys = append(keys, k)
		}
	}
	return keys
}

// mayBeOf reports whether a rejected row is of a type, or could be for all that is known.
func (l *Listener) mayBeOf(p decode.Problem, typ int) bool {
	switch {
	case p.Event != nil:
		return p.Event.Type == typ
	case p.Reason == decode.Late: // it was read, and no rule wanted it
		return false
	}
	return p.Reason == decode.Lost || slices.Contains(l.net.Channels[p.Pos.Channel].Types, typ)
}
