package check

import (
	"cmp"
	"time"

	"cep/compiler/network"
	"cep/internal/phrase"
	"cep/lang/diag"
)

// spans returns the window at whose ends the rule fires, or nil if it has no such trigger.
func (r *rule) spans() *network.Window {
	if !r.out.OnWindow() {
		return r.out.Every
	}
	if w := r.out.Sources[0].Window; w.Kind == network.Tumbling || w.Kind == network.Hopping {
		return w
	}
	return nil
}

// warnOfNextSpan tells of a tumbling `with` that starts a new span just as the rule fires, and so is read empty.
func (r *rule) warnOfNextSpan(with *source) {
	trigger, w := r.spans(), with.out.Window
	if trigger == nil || w.Kind != network.Tumbling || !sharesEdges(trigger, w) {
		return
	}
	// A report that is due several times in a span, such as today's total at each hour, means the span that is open.
	if r.out.Every != nil && trigger.Size%w.Size != 0 {
		return
	}
	d := r.report(diag.NextSpan, with.decl.Window.Kind, "when the rule fires at the end of one of these spans, this holds the next, which has only just begun")
	switch typ := with.event.out; {
	case w.Size > trigger.Size || zoneOf(w) != "":
		d.Helpf("give it `offset %s`, so that its span ends just after the rule has fired", phrase.Duration(w.Offset+1))
	case typ.Untimed:
		d.Helpf("write `over sliding(%s)` for the time that has just ended", phrase.Duration(w.Size))
	default:
		d.Helpf("write `over sliding(%s)` for the time that has just ended; to count an event on an edge exactly as `tumbling` does, "+
			"write `%s(%s < now) over sliding(%[1]s + 1ns)`", phrase.Duration(w.Size), typ.Name, typ.Record.Fields[typ.Time].Name)
	}
}

// sharesEdges reports whether some end of a trigger's spans is also an edge of a tumbling window.
// Ends every 10m and edges every 15m meet if their offsets differ by a multiple of 5m, the greatest common divisor.
func sharesEdges(trigger, w *network.Window) bool {
	step, rest := cmp.Or(trigger.Step, trigger.Size), w.Size
	for rest > 0 { // Euclid's algorithm
		step, rest = rest, step%rest
	}
	if zoneOf(trigger) != zoneOf(w) && step > int64(time.Hour) {
		return false // zones are mostly whole hours apart
	}
	return (trigger.Offset+trigger.Size%step-w.Offset)%step == 0
}

// zoneOf returns the zone of a window's edges, with one name for UTC.
func zoneOf(w *network.Window) string {
	if w.Zone == "UTC" || w.Zone == "Etc/UTC" {
		return ""
	}
	return w.Zone
}

// warnOfSpanBehind tells of a tumbling trigger whose events are all emitted at the ends of spans. Each falls in the
// span after the one that it sums up.
func (r *rule) warnOfSpanBehind() {
	w := r.spans()
	if w == nil || w.Kind != network.Tumbling || !r.out.OnWindow() || r.sources[0].event.emitters == nil {
		return
	}
	trigger, same, shorter := r.sources[0], true, true
	for _, emitter := range trigger.event.emitters {
		part := emitter.spans()
		if part == nil || part.Kind != network.Tumbling || w.Size%part.Size != 0 || !sharesEdges(part, w) {
			return
		}
		same = same && part.Size == w.Size && zoneOf(part) == zoneOf(w)
		// What `every` emits may be a sample of that instant, which does belong to the span that starts then.
		shorter = shorter && part.Size < w.Size && emitter.out.OnWindow()
	}
	at, emitter, name := trigger.decl.Window.Kind, trigger.event.emitters[0].name.Text, trigger.decl.Type.Text
	if same {
		r.report(diag.SpanBehind, at, "the rule `%s` emits each %s at the end of its span, so here it falls in the next", emitter, name).
			Helpf("write `over session(0s)`, which holds all the events of one instant")
	} else if shorter {
		r.report(diag.SpanBehind, at, "the rule `%s` emits each %s at the end of its span, so here the last of a span falls in the next", emitter, name).
			Helpf("give it `offset %s`, so that its span ends just after that one has come", phrase.Duration(w.Offset+1))
	}
}

// warnOfEarlyTurn tells of an `every` that reads a window just before the clock adds that instant's events to it.
func (r *rule) warnOfEarlyTurn(with *source) {
	every, w := r.out.Every, with.out.Window
	// A window that holds such an event until the next firing, in place of the newer one, is only a turn behind.
	if every == nil || w.Kind == network.Last || w.Kind == network.Latest && w.Size > every.Size {
		return
	}
	if feeder := r.laterFeeder(with.event, nil, map[route]bool{}); feeder != nil {
		r.report(diag.EarlyTurn, with.decl.Type, "this rule takes its turn before `%s`, so it misses each %s that comes at the instant when it fires",
			feeder.name.Text, with.decl.Type.Text).
			Helpf("write it after `%s` with no higher `priority`, or give `%[1]s` a higher one", feeder.name.Text)
	}
}

// A route is a type whose events lead to the rule, and whether a rule with a later turn lies on their way.
type route struct {
	event  *event
	isLate bool
}

// laterFeeder returns a rule whose turn is after r's, and by which events of a type come at instants when r fires.
// Between that type and r, later is such a rule or nil.
func (r *rule) laterFeeder(e *event, later *rule, seen map[route]bool) *rule {
	if seen[route{e, later != nil}] {
		return nil
	}
	seen[route{e, later != nil}] = true
	for _, emitter := range e.emitters {
		out, last := emitter.out, later
		if out.HasClockFirings() && cmp.Or(cmp.Compare(r.out.Priority, out.Priority), emitter.position-r.position) > 0 {
			last = emitter
		}
		if ends := emitter.spans(); ends != nil && last != nil && sharesEdges(ends, r.out.Every) {
			return last
		}
		if out.HasClockFirings() && (!out.OnWindow() || !out.Sources[0].Window.IsInstant()) {
			continue // it emits at times of its own
		}
		for _, src := range emitter.sources {
			if src.step == nil {
				continue
			}
			if found := r.laterFeeder(src.event, last, seen); found != nil {
				return found
			}
		}
	}
	return nil
}

func (r *rule) warnOfShortTTL() {
	if every, ttl := r.out.Every, r.out.TTL; every != nil && len(r.out.Key) > 0 && ttl != network.Forever && ttl < every.Size {
		r.report(diag.ShortTTL, r.single["ttl"], "this is shorter than the period of `every`, so a key can be forgotten before the rule has fired for it").
			Helpf("write `ttl %s` or longer", phrase.Duration(every.Size))
	}
}
