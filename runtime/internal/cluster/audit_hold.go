package cluster

import (
	"context"
	"fmt"
)

// holdWarnings tells of input that is kept for a successor although the application runs on. An export leaves it so
// if it is killed just before it gives the order to stop.
func (a *auditor) holdWarnings(ctx context.Context) (warnings []string, err error) {
	inputs, _, _ := a.lists(ctx)
	for _, t := range inputs {
		held, err := a.client.HasHold(ctx, t.Name, a.app.Name.Hold())
		if err != nil {
			return nil, err
		}
		if view := a.registry.Leading(); held && view != nil && !view.Stopped {
			warnings = append(warnings, fmt.Sprintf("a `cep export --stop` has not got as far as the stop, and its subscription keeps all input from being deleted; "+
				"run it again, or run `pulsar-admin topics unsubscribe %s --subscription %s`", a.client.Qualify(t.Name), a.app.Name.Hold()))
		}
	}
	return warnings, nil
}
