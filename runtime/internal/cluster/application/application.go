// Package application keeps what all nodes of an application must agree on: its id, its number of slots,
// the programs that have been deployed, and the names of its topics.
//
// The agreement is a topic that is only ever appended to. Its first entry creates the application and holds
// version 1 of the program. Nodes that start together each append such an entry and read the topic back, and all
// but the first are passed over, so there is no race to lose. Each deploy appends the next version. Whoever appends
// an entry has first made the topics that it needs. An application that does not start from nothing takes more
// care to create: see create.go.
package application

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"cep/compiler"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/member"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
	"cep/stdlib"
)

// MaxSlots bounds the slots of an application, those of all zones together. The clock takes the last seat.
const MaxSlots = member.MaxSeats - 1

// keepLoaded is how many versions stay loaded, of those before the one last asked for and before the latest.
const keepLoaded = 4

var (
	// ErrNotFound is the error for an application that no node has created.
	ErrNotFound = errors.New("no such application")
	// ErrUnfinished is wrapped by the error for one that a node has only begun to create.
	ErrUnfinished = errors.New("a node has begun to create it, and has not finished")
)

// A Version is a program that is, or is about to be, deployed.
type Version struct {
	File    []byte // .cepx
	Program *engine.Program
	Reset   []string // the rules, states and tables that its deploy empties on purpose
}

// Load opens a .cepx file.
func Load(file []byte) (*Version, error) {
	net, err := compiler.Load(file)
	if err != nil {
		return nil, err
	}
	program, err := engine.Load(net, stdlib.Standard())
	return &Version{File: file, Program: program}, err
}

// An Application is a view of the agreement, which [Application.Watch] keeps up to date.
// It is safe for concurrent use.
type Application struct {
	Name  Name
	ID    string // random, so that a later application of the same name is not taken for this one
	Slots int    // in each zone, and among the common ones

	Restored  bool // it started from a state file
	Redirects Redirects

	client *broker.Client

	mu      sync.Mutex
	read    broker.Position
	entries []entry // version 1 first
	loaded  map[int]*Version

	announced []entry // the attempts to create it, in order
}

func newApplication(client *broker.Client, name Name) *Application {
	return &Application{Name: name, client: client, read: broker.Earliest, loaded: map[int]*Version{}}
}

// Open reads an application, or fails with [ErrNotFound] or [ErrUnfinished].
func Open(ctx context.Context, client *broker.Client, name Name) (*Application, error) {
	a := newApplication(client, name)
	// State is written only once the topic of programs has an entry, so it is looked for first.
	hasRun, err := a.hasEntries(ctx, name.Clock().State)
	if err == nil && !hasRun {
		hasRun, err = a.hasEntries(ctx, name.Slot(record.SlotID{}).State)
	}
	if err != nil {
		return nil, err
	}
	switch err := a.refresh(ctx); {
	case err != nil && !errors.Is(err, broker.ErrNotFound):
		return nil, err
	case a.Latest() > 0:
		return a, nil
	case len(a.announced) > 0:
		return nil, fmt.Errorf("the application %q does not exist yet: %w; if that node has stopped, %s", name, ErrUnfinished, a.wayOn())
	case hasRun:
		// A new application of that name would take over the old one's checkpoints.
		return nil, fmt.Errorf("the application %q has state, but %s has lost its programs, to a TTL, a quota, subscription expiry or deletion; %s",
			name, name.Programs().Name, name.WayOut())
	}
	return nil, ErrNotFound
}

func (a *Application) hasEntries(ctx context.Context, t broker.Topic) (bool, error) {
	cursor, err := a.client.Cursor(ctx, t.Name, "")
	if errors.Is(err, broker.ErrNotFound) {
		return false, nil
	}
	return cursor.Last.Entry >= 0, err
}

// Check returns why a program cannot be deployed, if it cannot.
func (a *Application) Check(v *Version) error {
	if err := a.checkRedirects(v.Program.Net.Program); err != nil {
		return err
	}
	return checkZones(a.Slots, union(a.Zones(), v.Program.Zones()))
}

func checkZones(slots int, zones []string) error {
	for _, zone := range zones {
		if len(zone) > member.MaxZone {
			return fmt.Errorf("the name of the zone %.20q… is longer than %d bytes", zone, member.MaxZone)
		}
	}
	if total := slots * (1 + len(zones)); total > MaxSlots {
		return fmt.Errorf("%d slots, and as many for each of %d zones, make %d, and the limit is %d: create the application with fewer --slots",
			slots, len(zones), total, MaxSlots)
	}
	return nil
}

// Deploy records a program as the next version, and returns its number. The leader then switches to it.
func (a *Application) Deploy(ctx context.Context, v *Version) (int, error) {
	if err := a.Check(v); err != nil {
		return 0, err
	}
	// The topics of seats that exist are left alone. One that has been deleted must not come back empty.
	setUp := append(a.Zones(), "")
	added := slices.DeleteFunc(record.SlotsOf(a.Slots, v.Program), func(id record.SlotID) bool { return slices.Contains(setUp, id.Zone) })
	e := entryOf(v)
	if err := e.checkSize(); err != nil {
		return 0, err
	}
	if err := Ensure(ctx, a.client, slices.Concat(a.Name.ofSlots(added), a.Name.shared(v, a.Redirects))); err != nil {
		return 0, err
	}
	err := a.append(ctx, &e)
	return a.Latest(), err
}

// append stores an entry, and reads the topic up to it.
func (a *Application) append(ctx context.Context, e *entry) error {
	producer, err := a.client.OpenAppender(ctx, a.Name.Programs().Name)
	if err != nil {
		return err
	}
	defer producer.Close()
	receipt, err := producer.Send(ctx, broker.Outgoing{Payload: e.encode(), Properties: map[string]string{planProperty: e.plan}})
	if err != nil {
		return err
	}
	at, err := receipt.Wait(ctx)
	if err != nil {
		return err
	}
	return a.readUntil(ctx, func() bool { return a.position().Compare(at) >= 0 })
}

// Latest returns the number of the newest version that has been read.
func (a *Application) Latest() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.entries)
}

// Version returns a version that has been deployed, reading the topic if it is not known yet.
// Its Program has the outputs as they are redirected.
func (a *Application) Version(ctx context.Context, number int) (*Version, error) {
	if err := a.readUntil(ctx, func() bool { return a.Latest() >= number }); err != nil {
		return nil, fmt.Errorf("cannot read version %d of the program: %w", number, err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if number < 1 {
		return nil, fmt.Errorf("%s holds no version %d", a.Name.Programs().Name, number)
	}
	if a.loaded[number] == nil {
		v, err := a.entries[number-1].version()
		if err != nil {
			return nil, fmt.Errorf("cannot load version %d of the program: %w", number, err)
		}
		v.Program.Net.Channels = a.Redirects.channels(v.Program.Net.Program) // the plan does not rest on their topics
		a.loaded[number] = v
		for old := range a.loaded {
			if old < number-keepLoaded || old > number && old < len(a.entries)-keepLoaded {
				delete(a.loaded, old)
			}
		}
	}
	return a.loaded[number], nil
}

// Programs returns Version in the form that slots and the clock take.
func (a *Application) Programs(ctx context.Context) record.Programs {
	return func(number int) (*engine.Program, error) {
		v, err := a.Version(ctx, number)
		if err != nil {
			return nil, err
		}
		return v.Program, nil
	}
}

// Resets returns what is emptied on purpose on the way from one version to a later one, both of which have been read.
// It includes what the versions between ask for, since a deploy may be replaced before it runs.
func (a *Application) Resets(from, to int) (names []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, e := range a.entries[from:to] {
		names = union(names, e.reset)
	}
	return names
}

// Zones returns every zone that a version has named, in the order in which they came. A zone keeps its place.
func (a *Application) Zones() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	var zones []string
	for _, e := range a.entries {
		zones = union(zones, e.zones)
	}
	return zones
}

func union(list, more []string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
