package engine

import (
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/sequence"
	"cep/runtime/internal/engine/internal/window"
)

// State returns a state variable of the key at hand.
func (r *rule) State(index int) value.Value {
	return r.stage.variable(index).get(r.key, r.hash, r.env.Now)
}

// Row returns a table's row.
func (r *rule) Row(table int, key []value.Value) value.Value {
	return r.stage.table(table).row(key, r.env.Now)
}

// Aggregate works out one of the rule's aggregates for the key at hand.
func (r *rule) Aggregate(n int) value.Value {
	reader := &r.readers[n]
	if reader.Spec == nil {
		return r.overRepetition(reader)
	}
	return reader.Read(r.windowAtHand(reader.Source))
}

func (r *rule) windowAtHand(source int) *window.Window {
	if !r.Sources[source].Shared {
		return &r.state.windows[r.windowOf[source]]
	}
	s := r.common.find("", noKey)
	if s == nil {
		return new(window.Window)
	}
	w := &s.State.windows[r.windowOf[source]]
	r.window(source).Slide(w, r.env.Now)
	return w
}

func (r *rule) overRepetition(reader *window.Reader) value.Value {
	events := r.matcher.Collection(reader.Source)
	switch {
	case reader.Kind == window.Count:
		return value.OfInt(int64(events.Len()))
	case reader.Kind == window.Fold:
		return r.fold(reader, events)
	case events.Len() == 0:
		return value.Value{}
	}
	end := 0
	if reader.Kind == window.Last || reader.Kind == window.End {
		end = events.Len() - 1
	}
	event, time := events.At(end)
	if reader.Kind == window.First || reader.Kind == window.Last {
		return event
	}
	return value.OfTime(time)
}

func (r *rule) fold(reader *window.Reader, events sequence.Collection) value.Value {
	acc, outerItem := reader.Scratch(), r.env.Item
	for i := range events.Len() {
		r.env.Item, _ = events.At(i)
		if v := reader.Argument(&r.env); !v.IsMissing() {
			acc.Add(v)
		}
	}
	r.env.Item = outerItem
	return window.Result(acc, &r.env)
}

// sequenceTrigger tells a prior window the events of the attempt that is firing.
type sequenceTrigger struct{ *sequence.Matcher }

func (sequenceTrigger) Covers(int) bool { return false }

// windowTrigger tells a prior window the events of the trigger's window. A `when` has none.
type windowTrigger struct{ *rule }

func (t windowTrigger) Serials() (first, last int64) {
	if t.When != nil {
		return 1, 0
	}
	return t.windows[0].Serials(&t.state.windows[0], t.env.Now)
}

func (t windowTrigger) Has(serial int64) bool {
	return t.windows[0].Has(&t.state.windows[0], t.env.Now, serial)
}
func (t windowTrigger) Covers(source int) bool { return t.window(source).covered }
