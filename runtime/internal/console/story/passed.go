package story

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cep/internal/phrase"
	"cep/lang/value"
	"cep/runtime/internal/engine"
)

// An offer is an event as it comes to one key. Sources may take their keys from different fields, so it can make several.
type offer struct {
	key     key
	misfits []misfit // one for each source of its type, with no parts if it fits
}

// account counts an event, and tells why the trigger had no use for it if it had none.
func (l *Listener) account(e *engine.Event) {
	if !l.Reads(e.Type) {
		return
	}
	h := cmp.Or(l.heard[l.idOf(e)], &hearing{})
	if e.Late && h.entered == nil { // only a table has taken it, and it is told as rejected
		return
	}
	offers, name := l.offersOf(e, h), l.net.Types[e.Type].Name
	if offers == nil {
		return
	}
	l.offered[name]++
	if h.usedBy != nil || h.entered != nil {
		l.taken[name]++
	}
	for _, o := range offers {
		if o.key == noKey && h.entered != nil { // a replicated window has it, for every key
			continue
		}
		l.countEvent(o.key)
		if !slices.Contains(h.usedBy, o.key) {
			l.tellPassed(e, h, o)
		}
	}
}

// offersOf returns an event's offers to the keys that the question is about.
func (l *Listener) offersOf(e *engine.Event, h *hearing) (offers []offer) {
	for i, source := range l.rule.Sources {
		if source.Type != e.Type {
			continue
		}
		parts := pick(e.Fields, source.Key)
		if !source.Shared && !l.asked(parts) {
			continue
		}
		k, m := keyOf(parts), l.testAlone(i, e)
		if source.Shared && len(l.rule.Key) > 0 {
			k = noKey
		}
		if at := slices.IndexFunc(h.misfits, func(m misfit) bool { return m.source == i }); at >= 0 {
			m = h.misfits[at]
		}
		at := slices.IndexFunc(offers, func(o offer) bool { return o.key == k })
		if at < 0 {
			at, offers = len(offers), append(offers, offer{key: k})
		}
		offers[at].misfits = append(offers[at].misfits, m)
	}
	return offers
}

func (l *Listener) tellPassed(event *engine.Event, h *hearing, o offer) {
	e := l.begin(o.key, "event", event.Time)
	e.Outcome, e.miss = Passed, noMiss
	var nearest *misfit
	for i, m := range o.misfits {
		if slices.Contains(h.entered, m.source) {
			e.Outcome = Stored
		} else if miss := cmp.Or(m.miss, farMiss); (l.isTrigger(m.source) || l.rule.Every != nil) && miss < e.miss {
			e.miss, nearest = miss, &o.misfits[i]
		}
	}
	if l.wants(e) {
		e.add(Line{Time: event.Time, Event: l.event(event)})
		for _, m := range o.misfits {
			e.say(event.Time, "%s", l.whyNot(event, h, m))
		}
		if nearest != nil && nearest.parts != nil {
			e.gist = e.Lines[0].Event.Text + " (" + e.Lines[0].Event.Place + "): " + l.explainMisfit(*nearest)
		}
	}
	l.keep(e)
}

// whyNot says what one source made of an event that the trigger had no use for.
func (l *Listener) whyNot(e *engine.Event, h *hearing, m misfit) string {
	source, name := l.rule.Sources[m.source], l.sourceName(m.source)
	if i := slices.IndexFunc(pick(e.Fields, source.Key), value.Value.IsMissing); i >= 0 {
		return fmt.Sprintf("%s does not see it, since its key `%s` is missing", name, l.rule.Key[i].Name)
	}
	tests := l.otherTests(m.source)
	switch {
	case m.parts != nil:
		return l.explainMisfit(m)
	case slices.Contains(h.entered, m.source):
		return "it entered " + name
	case source.Window != nil || l.rule.Sequence.IsInstant() && len(tests) > 0:
		return fmt.Sprintf("it does not fit %s, which needs %s", name, strings.Join(tests, " and "))
	case len(tests) > 0:
		return fmt.Sprintf("no attempt was ready for %s with %s", name, strings.Join(tests, " and "))
	}
	return "no attempt was ready for " + name
}

// otherTests spells what else a source asks of an event, where no note tells which part failed.
func (l *Listener) otherTests(index int) (tests []string) {
	source := l.rule.Sources[index]
	if source.Window != nil {
		for _, part := range l.net.Plans[l.index].Sources[index].Entry {
			tests = append(tests, "`"+l.spell(part)+"`")
		}
		return tests
	}
	tests = l.deferredTests(index)
	if gap := source.Gap; gap != nil {
		tests = append(tests, fmt.Sprintf("`gap %s..%s`", phrase.Duration(gap.Min), phrase.Duration(gap.Max)))
	}
	return tests
}
