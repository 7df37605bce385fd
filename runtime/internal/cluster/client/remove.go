package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
)

// RemoveOptions say what [Remove] deletes, and where it tells of that.
type RemoveOptions struct {
	// KeepSubscriptions leaves those on the inputs, so that a new application of the same name goes on from there.
	KeepSubscriptions bool
	DryRun            bool // stop after the list
	// Approve is called after the list, unless that is empty. If it fails, nothing is deleted.
	Approve func() error

	Out, Notes io.Writer // for the list, and for warnings
}

// ErrRunning is the error for an application that cannot be removed, since it has nodes.
var ErrRunning = errors.New("stop its nodes first")

// Remove lists and deletes an application's own topics, and its subscriptions on its inputs. The program may be nil.
// If the target has no name, the application is the program's, or else the only one in the namespace.
func Remove(ctx context.Context, program *network.Network, t Target, o RemoveOptions) error {
	if program == nil {
		program = &network.Network{Program: new(network.Program)}
	}
	client, name, err := t.Connect(ctx, program.Name, nil)
	if err != nil {
		return err
	}
	defer client.Close()
	r := &removal{RemoveOptions: o, client: client, Footprint: application.Footprint{Name: name}}
	if err := r.findFootprint(ctx, program); err != nil {
		return err
	}
	if len(r.Topics)+len(r.Subscriptions) == 0 {
		fmt.Fprintf(o.Notes, "cep: the namespace has nothing of an application %q to remove\n", name)
		return nil
	}
	if err := r.list(); err != nil {
		return err
	}
	if err := r.refuseIfRunning(ctx); err != nil || o.DryRun {
		return err
	}
	if o.Approve != nil {
		if err := o.Approve(); err != nil {
			return err
		}
	}
	return r.carryOut(ctx)
}

type removal struct {
	RemoveOptions
	application.Footprint
	client  *broker.Client
	stopped bool // by `cep export --stop`
}

func (r *removal) findFootprint(ctx context.Context, program *network.Network) (err error) {
	if w, err := watchClock(ctx, r.client, r.Name, r.Notes); err == nil { // else it is broken, which is no obstacle
		r.stopped = w.stopped()
		w.close()
	}
	if r.Topics, err = r.Name.OwnTopics(ctx, r.client); err != nil || r.KeepSubscriptions {
		return err
	}
	inputs := r.Name.Inputs(program.Program)
	if r.Subscriptions, err = r.Name.Subscriptions(ctx, r.client, inputs); err != nil {
		return err
	}
	for _, s := range r.LeaveDoubtful(r.client, inputs) {
		fmt.Fprintf(r.Notes, "cep: leaving the subscription %s on %s, which may be that of an application in another namespace: check --namespace; "+
			"if it is left over, run `pulsar-admin topics unsubscribe %[2]s --subscription %[1]s`\n", s.Name, s.Topic)
	}
	return nil
}

func (r *removal) list() error {
	var list strings.Builder
	for _, topic := range r.Topics {
		fmt.Fprintf(&list, "topic         %s\n", r.client.Qualify(topic))
	}
	for _, s := range r.Subscriptions {
		fmt.Fprintf(&list, "subscription  %s on %s", s.Name, s.Topic)
		if s.Unread > 0 {
			fmt.Fprintf(&list, " (unread entries: %d)", s.Unread)
		}
		list.WriteByte('\n')
	}
	if _, err := io.WriteString(r.Out, list.String()); err != nil {
		return err
	}
	if r.stopped && len(r.Subscriptions) > 0 {
		fmt.Fprintf(r.Notes, "cep: warning: %s was stopped by `cep export --stop`, and its subscriptions keep the input that has come since. "+
			"Unless its successor has started, do that first, or give --keep-subscriptions\n", r.Name)
	}
	return nil
}

// refuseIfRunning names the nodes that report.
func (r *removal) refuseIfRunning(ctx context.Context) error {
	if !slices.Contains(r.Topics, r.Name.Status().Name) {
		return nil
	}
	heard, err := hearAll(ctx, r.client, r.Name)
	if err != nil || len(heard) == 0 {
		return err
	}
	return r.running(slices.Sorted(maps.Keys(heard)))
}

func (r *removal) running(nodes []string) error {
	return fmt.Errorf("%s is running, so nothing was deleted; %w: %s", r.Name, ErrRunning, strings.Join(nodes, ", "))
}

// refuseIfConnected also finds a node that is frozen, that is still restoring, or that has started while the question was open.
func (r *removal) refuseIfConnected(ctx context.Context) error {
	for _, topic := range []broker.Topic{r.Name.Status(), r.Name.Clock().State} {
		if nodes, err := r.client.Writers(ctx, topic.Name); err != nil {
			return err
		} else if len(nodes) > 0 {
			return r.running(nodes)
		}
	}
	var inputs []broker.Topic
	for _, s := range r.Subscriptions {
		inputs = append(inputs, r.Name.Input(s.Topic))
	}
	err := r.Name.CheckNoNamesake(ctx, r.client, inputs)
	if errors.Is(err, application.ErrNamesake) {
		return fmt.Errorf("%w, so nothing was deleted: give --keep-subscriptions", err)
	}
	return err
}

func (r *removal) carryOut(ctx context.Context) error {
	if err := r.refuseIfConnected(ctx); err != nil {
		return err
	}
	if err := r.Remove(ctx, r.client); err != nil {
		return fmt.Errorf("%w; run `cep remove --name %s` again to delete the rest", err, r.Name)
	}
	left, err := r.Name.OwnTopics(ctx, r.client)
	if err != nil {
		return err
	}
	if len(left) > 0 {
		return fmt.Errorf("%s has been made again, by a node or a command such as `cep tail --rejected`; stop that, and run `cep remove --name %s` again",
			left[0], r.Name)
	}
	fmt.Fprintf(r.Notes, "cep: %s is removed\n", r.Name)
	return nil
}
