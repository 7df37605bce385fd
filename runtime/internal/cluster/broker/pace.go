package broker

import (
	"context"
	"time"
)

type turnsKey struct{}

// Paced returns a context under which [Client.Audit], [Client.Glance] and [Client.Expiry] wait for a turn
// before each question to the admin API. Those who share the channel share its rate. A repair does not wait.
func Paced(ctx context.Context, turns <-chan time.Time) context.Context {
	return context.WithValue(ctx, turnsKey{}, turns)
}

func unpaced(ctx context.Context) context.Context { return Paced(ctx, nil) }

// awaitTurn returns early if the context ends, which then fails the question that follows.
func awaitTurn(ctx context.Context) {
	if turns, _ := ctx.Value(turnsKey{}).(<-chan time.Time); turns != nil {
		select {
		case <-turns:
		case <-ctx.Done():
		}
	}
}
