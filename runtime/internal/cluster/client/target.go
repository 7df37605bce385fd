// Package client has the commands that work on an application from outside its nodes, such as [Tail], [Deploy]
// and [Remove].
package client

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
)

// A Target is an application on a Pulsar cluster.
type Target struct {
	Broker broker.Options
	Name   string // of the application, by default that of the program
}

// A UsageError blames the options, and not the broker.
type UsageError struct{ error }

// Usage makes an error a [UsageError].
func Usage(err error) error {
	if err == nil {
		return nil
	}
	return UsageError{err}
}

// Usagef words a [UsageError].
func Usagef(format string, args ...any) error { return Usage(fmt.Errorf(format, args...)) }

// Connect reaches the broker and settles the application's name. With neither a name nor a program's to go by,
// it is the namespace's only application.
func (t Target) Connect(ctx context.Context, program string, log *slog.Logger) (*broker.Client, application.Name, error) {
	name, err := t.name(program)
	if err != nil {
		return nil, "", Usage(err)
	}
	t.Broker.Log = log
	client, err := broker.Connect(ctx, t.Broker)
	if errors.Is(err, broker.ErrOptions) {
		err = Usage(err)
	}
	if err == nil && name == "" {
		if name, err = onlyApplication(ctx, client); err != nil {
			client.Close()
		}
	}
	return client, name, err
}

func (t Target) name(program string) (application.Name, error) {
	switch {
	case t.Name != "":
		return application.ParseName(t.Name)
	case program != "":
		return application.NameOf(program)
	}
	return "", nil
}

func onlyApplication(ctx context.Context, client *broker.Client) (application.Name, error) {
	topics, err := client.Topics(ctx)
	if err != nil {
		return "", fmt.Errorf("%w; check --namespace, or give --name, which needs no list", err)
	}
	switch names := application.NamesIn(topics); len(names) {
	case 0:
		return "", errors.New("the namespace has no application: check --namespace, or start one with `cep run --pulsar`")
	case 1:
		return names[0], nil
	default:
		return "", Usagef("the namespace has several applications: choose with --name from %s", listSome(names))
	}
}

// open is [Target.Connect] for an application that must exist. The caller closes the client.
func (t Target) open(ctx context.Context, program string) (*broker.Client, *application.Application, error) {
	client, name, err := t.Connect(ctx, program, nil)
	if err != nil {
		return nil, nil, err
	}
	app, err := openApplication(ctx, client, name)
	if err != nil {
		client.Close()
		return nil, nil, err
	}
	return client, app, nil
}

// openApplication reads an application that must exist.
func openApplication(ctx context.Context, client *broker.Client, name application.Name) (*application.Application, error) {
	app, err := application.Open(ctx, client, name)
	if !errors.Is(err, application.ErrNotFound) {
		return app, err
	}
	cure := "check --name and --namespace, or start it with `cep run --pulsar`"
	if topics, err := client.Topics(ctx); err == nil && len(application.NamesIn(topics)) > 0 {
		cure = "choose with --name from " + listSome(application.NamesIn(topics))
	}
	return nil, fmt.Errorf("the namespace has no application %q: %s", name, cure)
}
