package application

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/record"
)

// An application that starts from a state file, or in the middle of its input, has state before it exists. Its creator
//
//  1. opens the fence of every state topic, the clock's first, so that one node at a time gets further;
//  2. appends an entry that announces it, and reads that back;
//  3. fills the state topics;
//  4. appends the entry that creates the application, which counts only if no other announcement has come between.
//
// So a creator that is killed leaves no application, and the next one starts over. One that is frozen loses its fences,
// and its last entry is passed over. So is that of a node which would create an empty application on top of the state.

// A Creation says how an application is to start.
type Creation struct {
	Slots     int
	First     *Version
	Redirects Redirects

	// Fill is nil for an application that starts from nothing. It is called once all topics and subscriptions exist.
	Fill     func(context.Context, *Fences) error
	Restored bool // it writes the slots' state too
}

// Create opens an application, and first creates it if there is none.
// While another node is doing so, it fails with [broker.ErrBusy].
func Create(ctx context.Context, client *broker.Client, name Name, c Creation) (*Application, error) {
	var namesake error
	if c.Fill != nil || len(c.Redirects) > 0 { // It is asked first, or the nodes that it finds might be the application's own.
		namesake = name.CheckNoNamesake(ctx, client, name.Inputs(c.First.Program.Net.Program))
	}
	a, err := Open(ctx, client, name)
	begun := errors.Is(err, ErrUnfinished)
	if !begun && !errors.Is(err, ErrNotFound) {
		return a, err
	}
	if errors.Is(namesake, ErrNamesake) {
		return nil, fmt.Errorf("%w, which this one would share: choose another --name", namesake)
	} else if namesake != nil {
		return nil, namesake
	}
	e := entryOf(c.First)
	e.id, e.slots, e.restored, e.redirects = strings.ToLower(rand.Text()[:16]), c.Slots, c.Restored, c.Redirects
	if err := errors.Join(checkZones(c.Slots, e.zones), e.checkSize()); err != nil {
		return nil, err
	}
	a = newApplication(client, name)
	if begun { // A node that waits for its turn is not to set up every topic again and again.
		fence, err := client.OpenFence(ctx, name.Clock().State.Name)
		if err != nil {
			return nil, err
		}
		fence.Close()
		if c.Fill == nil { // The other has finished or stopped, and this one cannot take its place.
			return Open(ctx, client, name)
		}
	}
	if err := a.setUp(ctx, &c); err != nil {
		return nil, err
	}
	if c.Fill == nil {
		err = a.append(ctx, &e)
	} else {
		err = a.createFenced(ctx, &c, &e)
	}
	if err == nil && a.Latest() == 0 {
		err = fmt.Errorf("another node has taken over the creation of %q: %w", name, broker.ErrBusy)
	}
	return a, err
}

func (a *Application) setUp(ctx context.Context, c *Creation) error {
	// This one goes alone, since it may have to create the namespace.
	if _, err := a.client.Ensure(ctx, a.Name.Programs()); err != nil {
		return err
	}
	if err := refuseReplication(ctx, a.client, a.Name); err != nil {
		return err
	}
	seats := a.Name.OfSeats(record.SlotsOf(c.Slots, c.First.Program))
	return Ensure(ctx, a.client, slices.Concat(seats, a.Name.shared(c.First, c.Redirects)))
}

// refuseReplication keeps a new application out of a namespace that is geo-replicated. Another cluster's replicator
// would keep owners from their exclusive producers. It would also bring that cluster's records and, since the
// subscriptions are marked as replicated, its acknowledgements.
func refuseReplication(ctx context.Context, client *broker.Client, name Name) error {
	remote, err := client.ReplicatedTo(ctx, name.Programs().Name)
	if remote != "" {
		return fmt.Errorf("the namespace is geo-replicated to %s, and an application's own topics must stay in one cluster: "+
			"give a --namespace that is not replicated, and name the inputs and outputs in full, as TENANT/NAMESPACE/TOPIC", remote)
	}
	return err
}

// createFenced takes the four steps. If another node gets in before it, it ends early and with no error.
func (a *Application) createFenced(ctx context.Context, c *Creation, e *entry) error {
	fences := &Fences{Slots: map[record.SlotID]*broker.Producer{}, all: map[string]*broker.Producer{}}
	defer fences.close()
	if err := fences.open(ctx, a, c); err != nil {
		return err
	}
	if ours, err := a.announce(ctx, e); !ours {
		return err
	}
	if len(a.announced) > 1 {
		if err := fences.discardState(ctx, a.client); err != nil {
			return err
		}
	}
	if err := c.Fill(ctx, fences); err != nil {
		return err
	}
	for _, fence := range fences.all {
		if err := fence.Flush(ctx); err != nil {
			return err
		}
	}
	return a.append(ctx, e)
}

// announce reports whether it is now this node's turn to fill the state topics.
func (a *Application) announce(ctx context.Context, e *entry) (bool, error) {
	if err := a.refresh(ctx); err != nil || a.Latest() > 0 {
		return false, err
	}
	// What an earlier attempt has written must all be replaced.
	leavesState := func(earlier entry) bool {
		return earlier.restored && (!e.restored || len(union(slices.Clone(e.zones), earlier.zones)) > len(e.zones))
	}
	if slices.ContainsFunc(a.announced, leavesState) {
		return false, fmt.Errorf("a node began to create the application %q, and stopped before it had finished: %s", a.Name, a.wayOn())
	}
	err := a.append(ctx, &entry{id: e.id, slots: e.slots, zones: e.zones, restored: e.restored})
	return err == nil && a.Latest() == 0 && a.announcedLast(e.id), err
}

func (a *Application) announcedLast(id string) bool { return a.announced[len(a.announced)-1].id == id }

// wayOn says what to do about an application that was announced, and never created.
func (a *Application) wayOn() string {
	flag := "--from"
	if slices.ContainsFunc(a.announced, func(e entry) bool { return e.restored }) {
		flag = "--restore"
	}
	return fmt.Sprintf("start one with the same program and %s again, or give that up with `cep remove --name %s`", flag, a.Name)
}
