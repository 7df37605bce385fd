package files

import (
	"context"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/live/decode"
)

// A Tracer is told what the rules do.
type Tracer interface {
	// Reads reports whether it wants the events of a type, even those that no rule needs.
	Reads(typ int) bool
	Hear(engine.Note)
	// Ran is given the events whose notes it has just heard.
	Ran([]engine.Event)
	// Rejected is given a row that is not used, which may be long before or after the events around it.
	Rejected(place string, p decode.Problem)
}

// Trace runs the program as Run does, but on one thread, and for a tracer in place of the results.
func Trace(ctx context.Context, net *network.Network, o Options, t Tracer) (*Summary, error) {
	o.Results, o.Threads, o.Save = nil, 1, nil
	j, err := newJob(net, o)
	if err != nil {
		return nil, err
	}
	defer j.progress.erase()
	j.tracer = t
	j.keep = func(_ *decode.Decoder, _ *codec.Row, e *engine.Event) []value.Value {
		if len(e.Hits) == 0 && len(net.Types[e.Type].ID) == 0 && !t.Reads(e.Type) {
			return nil
		}
		return e.Fields
	}
	summary, err := j.run(ctx)
	if err != nil {
		return nil, err
	}
	summary.usage = nil // the tracer knows what still waits
	return summary, nil
}

// Place names the file and line of an event.
func (o Options) Place(pos engine.Position) string { return o.inputAt(pos).place(pos) }

// FindRule returns the place in the program of the rule that a user has named.
func FindRule(net *network.Network, name string) (int, error) {
	var names []string
	for i, rule := range net.Rules {
		if rule.Name == name {
			return i, nil
		}
		names = append(names, rule.Name)
	}
	return 0, usagef("there is no rule %q; the program has %s", name, someOf(names))
}
