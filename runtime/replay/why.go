package replay

import (
	"context"
	"io"
	"slices"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/story"
)

// A Question asks for a rule's story.
type Question struct {
	Rule string
	Key  *string   // nil for every key
	At   *int64    // only what was under way at this time, in nanoseconds since 1970; nil for all
	Page io.Writer // if set, it gets the story as HTML too
}

// Why runs the program as Run does, and prints a rule's story in place of the results.
func Why(ctx context.Context, net *network.Network, o Options, q Question) (*Summary, error) {
	var names []string
	for _, rule := range net.Rules {
		names = append(names, rule.Name)
	}
	rule := slices.Index(names, q.Rule)
	if rule < 0 {
		return nil, usagef("there is no rule %q; the program has %s", q.Rule, someOf(names))
	}
	if q.Key != nil && len(net.Rules[rule].Key) == 0 {
		return nil, usagef("rule %s has no key, so leave out --key", q.Rule)
	}
	text := o.Results
	o.Results, o.Threads = nil, 1
	j, err := newJob(net, o)
	if err != nil {
		return nil, err
	}
	defer j.progress.erase()

	place := func(pos engine.Position) string { return j.Inputs[pos.Part].place(pos) }
	j.listener = story.NewListener(net, j.library, story.Question{Rule: rule, Key: q.Key, At: q.At}, place)
	j.keep = func(w *worker, _ *codec.Row, e *engine.Event) []value.Value {
		if len(e.Hits) == 0 && len(w.types[e.Type].ID) == 0 && !j.listener.Reads(e.Type) {
			return nil
		}
		return e.Fields
	}
	summary, err := j.run(ctx)
	if err != nil {
		return nil, err
	}
	summary.usage = nil // the story tells what still waits
	told := j.listener.Story(summary.stopped)
	if q.Page != nil {
		if err := told.WriteHTML(q.Page); err != nil {
			return nil, err
		}
	}
	return summary, outputError(told.WriteText(j.progress.around(text)))
}
