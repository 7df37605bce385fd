package replay

import (
	"context"
	"fmt"
	"io"

	"cep/compiler/network"
	"cep/runtime/internal/console/story"
	"cep/runtime/internal/live/files"
	"cep/stdlib"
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
	rule, err := files.FindRule(net, q.Rule)
	if err != nil {
		return nil, exported(err)
	}
	if q.Key != nil && len(net.Rules[rule].Key) == 0 {
		return nil, UsageError("rule " + q.Rule + " has no key, so leave out --key")
	}
	options := o.internal()
	listener := story.NewListener(net, stdlib.Standard(), story.Question{Rule: rule, Key: q.Key, At: q.At}, options.Place)
	summary, err := files.Trace(ctx, net, options, listener)
	if err != nil {
		return nil, err
	}
	told := listener.Story(summary.Stopped())
	if q.Page != nil {
		if err := told.WriteHTML(q.Page); err != nil {
			return nil, err
		}
	}
	if o.Results != nil {
		if err := told.WriteText(o.Results); err != nil {
			return (*Summary)(summary), fmt.Errorf("printing results: %w", err)
		}
	}
	return (*Summary)(summary), nil
}
