package client

import (
	"context"
	"fmt"
	"io"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/engine/inspect"
)

const (
	// maxInspections is how many questions an [Inspector] has under way. Others wait for their turn.
	maxInspections = 2
	// inspectionPatience is how long a page waits for a key's state. It is enough to learn that a slot has no owner.
	inspectionPatience = 2 * ownerPatience
)

var errSlowInspection = fmt.Errorf("no answer came within %v, since the broker or the nodes are busy; ask again, or use `cep inspect`, which waits longer", inspectionPatience)

// An Inspector is [Inspect] for a node's console. It serves any number of goroutines, and holds nothing between questions.
type Inspector struct {
	target Target
	app    *application.Application
	turns  chan struct{}
}

// NewInspector returns one for an application that is open.
func NewInspector(t Target, app *application.Application) *Inspector {
	return &Inspector{t, app, make(chan struct{}, maxInspections)}
}

// Inspect reports what is kept for a key. If some slots give no answer, the report comes with an error that names them.
func (i *Inspector) Inspect(ctx context.Context, q inspect.Question) (*inspect.Report, error) {
	if err := q.Check(); err != nil {
		return nil, Usage(err)
	}
	ctx, stop := context.WithTimeoutCause(ctx, inspectionPatience, errSlowInspection)
	defer stop()
	if err := put(ctx, i.turns, struct{}{}); err != nil {
		return nil, err
	}
	var report *inspect.Report
	var err error
	done := make(chan struct{})
	go func() { // Closing a connection to a frozen broker heeds no context.
		report, err = i.ask(ctx, q)
		<-i.turns
		close(done)
	}()
	select {
	case <-done:
		return report, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (i *Inspector) ask(ctx context.Context, q inspect.Question) (*inspect.Report, error) {
	name := i.app.Name
	connection, err := i.target.ConnectApart(ctx, name)
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	line, err := connection.OpenLine(ctx, name.Answers(), name.Questions())
	if err != nil {
		return nil, err
	}
	defer line.Close()
	return look(ctx, line, i.app, q, io.Discard)
}

// ConnectApart gives a node another connection, for questions and answers. A broker that has no non-persistent topics says
// that it is not ready, and Pulsar's client then drops the connection, with every lock and fence that is held through it.
func (t Target) ConnectApart(ctx context.Context, name application.Name) (*broker.Client, error) {
	t.Name, t.Broker.AdminOptional = string(name), true
	connection, _, err := t.Connect(ctx, "", nil)
	return connection, err
}
