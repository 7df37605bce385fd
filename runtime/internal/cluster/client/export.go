package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine/store"
)

// An export costs the nodes one checkpoint. The rest is the client's work:
//
//  1. It copies each slot's state topic to local disk (export_copy.go).
//  2. It gives the clock an order. Every slot writes a checkpoint at the end of the tick that has it.
//  3. It copies each topic on, up to that checkpoint.
//  4. It rebuilds one slot at a time from its copy, and writes it to the file (export_file.go).
//
// The topics are trimmed all the while, and nothing holds them back, so an export that is killed leaves no trace in
// them. The first step is what makes the third short enough for that.

// ExportOptions say how [Export] works.
type ExportOptions struct {
	Stop   bool   // the application is to halt for good, at the file's time
	Memory int64  // for one slot's sessions, beyond which they go to disk
	Data   string // the folder for those, and for the copies of the state topics
	Notes  io.Writer
}

// Exported says what an export has written.
type Exported struct {
	Application string
	Version     int
	Clock       time.Time // zero before the first event
	Sessions    int64
	Events      int64
	Bytes       int64
	Stopped     bool
}

type export struct {
	ExportOptions
	client  *broker.Client
	app     *application.Application
	clock   *clockWatch
	disk    *store.Store
	copies  map[record.SlotID]*topicCopy
	copied  atomic.Uint64 // bytes
	mayStop bool          // the clock may have taken its order to stop
}

// Export writes an application's state file. If the target has no name, the application is that of the program named,
// or else the only one in the namespace.
func Export(ctx context.Context, program string, t Target, out io.Writer, o ExportOptions) (Exported, error) {
	client, name, err := t.Connect(ctx, program, nil)
	if err != nil {
		return Exported{}, err
	}
	defer client.Close()
	client.LimitQueues(copyAhead)
	x := &export{ExportOptions: o, client: client, copies: map[record.SlotID]*topicCopy{}}
	if x.app, err = openApplication(ctx, client, name); err != nil {
		return Exported{}, err
	}
	if x.clock, err = watchClock(ctx, client, name, o.Notes); err != nil {
		return Exported{}, err
	}
	defer x.clock.close()
	x.disk = store.New(o.Data)
	defer x.disk.Close()
	defer x.dropCopies()

	done, err := x.run(ctx, out)
	switch {
	case err != nil && x.clock.stopped():
		err = fmt.Errorf("%w\n%s is stopped, and its state is safe on the broker: run the export again", err, name)
	case err != nil && x.mayStop:
		err = fmt.Errorf("%w\n%s may be stopped, or stop soon, as `cep status` will show; either way its state is safe on the broker: run the export again", err, name)
	}
	return done, err
}

func (x *export) run(ctx context.Context, out io.Writer) (Exported, error) {
	cut, err := x.cut(ctx)
	if err != nil {
		return Exported{}, err
	}
	if x.Stop {
		if err := x.hold(ctx); err != nil {
			return Exported{}, err
		}
	}
	slots, err := slotsOf(ctx, x.app, x.clock.running())
	if err != nil {
		return Exported{}, err
	}
	if err := x.copyThrough(ctx, slots, &cut.Step); err != nil {
		return Exported{}, err
	}
	return x.writeFile(ctx, cut, slots, out)
}

// cut returns a commit of the clock, at the end of whose tick every slot writes a checkpoint.
func (x *export) cut(ctx context.Context) (*record.ClockState, error) {
	for {
		version, err := x.prepare(ctx)
		if err != nil || x.clock.stopped() {
			return x.clock.state, err
		}
		switch err := x.order(ctx); {
		case errors.Is(err, errStopped): // by another export
			if err := x.clock.await(ctx, "the last tick", x.clock.stopped); err != nil {
				return nil, err
			}
		case errors.Is(err, errDeploying):
		case err != nil:
			return nil, err
		case x.clock.running() == version && !isSwitching(x.clock.state.Step.Tick.Versions):
			return x.clock.state, nil
		}
	}
}

// prepare waits until an order can be carried out, and copies the state topics of the version that then runs.
func (x *export) prepare(ctx context.Context) (version int, err error) {
	if err := x.clock.awaitNodes(ctx, x.app); err != nil && !errors.Is(err, errStopped) {
		return 0, err
	}
	if err := x.clock.await(ctx, "a deploy to reach its switch", func() bool { return x.clock.stopped() || !x.waitsForDeploy() }); err != nil {
		return 0, err
	}
	version = x.clock.running()
	slots, err := slotsOf(ctx, x.app, version)
	if err != nil {
		return 0, err
	}
	return version, x.copyPresent(ctx, slots)
}

// waitsForDeploy is false for a backup while a version is only announced, which may last as long as a zone has no node.
func (x *export) waitsForDeploy() bool {
	s := x.clock.state
	return isSwitching(s.Versions) || x.Stop && s.Wanted != x.clock.running()
}

func isSwitching(versions []record.Version) bool {
	return len(versions) > 1 && versions[1].From != record.Never
}

// order returns with the order's tick in the clock's state.
func (x *export) order(ctx context.Context) error {
	if !x.Stop {
		return x.clock.give(ctx, record.Order{Kind: record.Save})
	}
	err := x.hold(ctx)
	if err == nil {
		err = x.clock.give(ctx, record.Order{Kind: record.Stop})
		x.mayStop = !errors.Is(err, errDeploying) && !errors.Is(err, errManyOrders)
	}
	if !x.mayStop {
		_ = x.release(context.WithoutCancel(ctx)) // the leader warns of a hold that is left
	}
	return err
}

// hold has the broker keep the input for a successor. That includes the last entry that is covered, by which
// the successor can tell that nothing after it has gone.
func (x *export) hold(ctx context.Context) error {
	tick := &x.clock.state.Step.Tick
	inputs, err := x.clock.inputs(ctx, x.app)
	if err == nil {
		err = application.EachAtOnce(ctx, len(inputs), func(ctx context.Context, i int) error {
			return x.client.Hold(ctx, inputs[i].name, x.app.Name.Hold(), tick.CoveredOf(inputs[i].Partition))
		})
	}
	if err != nil {
		return fmt.Errorf("cannot keep the input for a successor: %w", err)
	}
	return nil
}

func (x *export) release(ctx context.Context) error {
	inputs, err := x.clock.inputs(ctx, x.app)
	if err != nil {
		return err
	}
	return application.EachAtOnce(ctx, len(inputs), func(ctx context.Context, i int) error {
		return x.client.Unsubscribe(ctx, inputs[i].name, x.app.Name.Hold())
	})
}
