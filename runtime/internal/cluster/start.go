package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/client"
	"cep/runtime/internal/cluster/clock"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/task"
	"cep/runtime/internal/engine"
)

const (
	// creationPoll is how often a node looks whether another has finished creating the application.
	creationPoll = 500 * time.Millisecond
	// progressInterval is how often a start that takes long says so.
	progressInterval = 10 * time.Second
)

// A starter opens a node's application, or creates it as the options say.
type starter struct {
	*node
	name      application.Name
	given     *application.Version
	from      from
	redirects application.Redirects
	state     *stateFile // nil unless it is creating the application from one
}

// newStarter checks the options as far as that needs no broker.
func newStarter(n *node, given *application.Version) (s *starter, err error) {
	s = &starter{node: n, given: given}
	if s.from, err = parseFrom(n.options.From); err != nil {
		return nil, client.Usage(err)
	}
	s.redirects, err = application.NewRedirects(given.Program.Net.Program, n.options.To)
	return s, client.Usage(err)
}

func (s *starter) open(ctx context.Context, name application.Name) (*application.Application, error) {
	s.name = name
	app, err := application.Open(ctx, s.client, name)
	switch {
	case errors.Is(err, application.ErrNotFound), errors.Is(err, application.ErrUnfinished):
		app, err = s.create(ctx)
	case err == nil:
		err = s.passOver(ctx, app)
	}
	if err != nil {
		return nil, err
	}
	return app, s.compareRedirects(app)
}

func (s *starter) create(ctx context.Context) (app *application.Application, err error) {
	c := application.Creation{Slots: cmp.Or(s.options.Slots, defaultSlots), First: s.given, Redirects: s.redirects, Restored: s.options.Restore != ""}
	if err := errors.Join(s.redirects.Check(s.client, s.name, s.given.Program.Net.Program), s.from.check()); err != nil {
		return nil, client.Usage(err)
	}
	if c.Restored {
		if s.state, err = s.openState(ctx); err != nil {
			return nil, err
		}
		defer s.state.close()
	}
	if c.Restored || s.from.given {
		c.Fill = func(ctx context.Context, to *application.Fences) error { return s.fill(ctx, c.Slots, to) }
	}
	if app, err = s.createInTurn(ctx, c); err != nil {
		return nil, err
	}
	if c.Restored && !app.Restored {
		return nil, fmt.Errorf("a node without --restore has just created the application %q, with no state: "+
			"stop its nodes and run `cep remove --name %[1]s`, or choose another --name", s.name)
	}
	if err := s.releaseHolds(ctx); err != nil {
		s.log.Warn("an earlier application of this name may still keep the input from being deleted", "subscription", s.name.Hold(), "cause", err.Error())
	}
	return app, nil
}

// releaseHolds deletes the subscriptions that kept the input for this application, if its predecessor had its name.
func (s *starter) releaseHolds(ctx context.Context) error {
	for _, topic := range s.name.Inputs(s.given.Program.Net.Program) {
		partitions, err := s.client.Partitions(ctx, topic.Name)
		if err != nil {
			return err
		}
		for _, partition := range partitions {
			if err := s.client.Unsubscribe(ctx, partition, s.name.Hold()); err != nil {
				return err
			}
		}
	}
	return nil
}

// createInTurn waits while another node is creating the application.
func (s *starter) createInTurn(ctx context.Context, c application.Creation) (*application.Application, error) {
	var noted time.Time
	for {
		app, err := application.Create(ctx, s.client, s.name, c)
		if !errors.Is(err, broker.ErrBusy) {
			return app, err
		}
		if time.Since(noted) > progressInterval {
			s.log.Info("waiting for another node, which is creating the application", "application", s.name)
			noted = time.Now()
		}
		if !task.Sleep(ctx, task.System, creationPoll) {
			return nil, context.Cause(ctx)
		}
	}
}

// fill moves the subscriptions, and writes the first state of the slots and the clock.
func (s *starter) fill(ctx context.Context, slots int, to *application.Fences) error {
	starts, err := s.subscribe(ctx)
	if err != nil {
		return err
	}
	firstState := func(past *clock.Past) (*record.ClockState, error) {
		o := clock.Options{Slots: slots, Version: 1, Timing: s.options.timing(), Programs: func(int) (*engine.Program, error) { return s.given.Program, nil }}
		return clock.Seed(o, starts, past, time.Now().UnixNano())
	}
	var state *record.ClockState
	if s.state == nil {
		state, err = firstState(nil)
	} else {
		state, err = s.restore(ctx, slots, to.Slots, firstState)
	}
	if err == nil {
		_, err = to.Clock.Append(ctx, record.Encode(state))
	}
	return err
}

// passOver tells of the options that an application which exists has no use for.
func (s *starter) passOver(ctx context.Context, app *application.Application) error {
	// If the clock's state cannot be read, the running node tells why.
	stopped, saved, _ := client.Stopped(ctx, s.client, s.name)
	successor := fmt.Sprintf("`cep export --stop` has stopped the application %q for good: a successor needs another --name, or `cep remove --name %[1]s` first", s.name)
	switch restores := s.options.Restore != ""; {
	case saved && restores:
		return errors.New(successor)
	case stopped:
		s.log.Warn(successor)
	case restores && app.Restored:
		s.log.Info("ignoring --restore, since the application exists")
	case restores:
		s.log.Warn("ignoring --restore, since the application exists; it was not created from a state file")
	}
	if s.from.given {
		s.log.Info("ignoring --from, since the application exists")
	}
	return nil
}

// compareRedirects refuses to run if results would go elsewhere than the node was told.
func (s *starter) compareRedirects(app *application.Application) error {
	for _, r := range s.redirects {
		if topic := cmp.Or(app.Redirects.TopicOf(r.Channel), r.Declared); s.client.Qualify(topic) != s.client.Qualify(r.Topic) {
			return client.Usagef("--to %s=%s: the application %q exists, and publishes that channel to %q, as was fixed when it was created; "+
				"for a shadow run, choose another --name", r.Channel, r.Topic, s.name, topic)
		}
	}
	for _, r := range app.Redirects {
		s.log.Info("an output is redirected", "channel", r.Channel, "topic", r.Topic)
		for _, in := range s.name.Inputs(s.given.Program.Net.Program) {
			if s.client.Qualify(in.Name) == s.client.Qualify(r.Declared) {
				s.log.Warn("the program still reads the topic that an output is redirected from, so it no longer gets its own results there", "channel", r.Channel, "topic", in.Name)
			}
		}
	}
	return nil
}
