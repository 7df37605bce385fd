package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/cluster/task"
)

const (
	// deployPatience is how long a deploy waits before it says what for.
	deployPatience = 3 * time.Second
	// switchPatience is how long it then waits for the clock to reach the time of the switch.
	switchPatience = 2 * time.Second
	// leaderTimeout is how long a deploy waits for word from any leader. It is well above a takeover.
	leaderTimeout = 15 * time.Second
	// lockTimeout is how long it waits for others to store their programs.
	lockTimeout = time.Minute
)

// DeployOptions say what a deploy may lose, and where it tells of that.
type DeployOptions struct {
	Reset []string // the rules, states and tables to empty on purpose
	// Approve is called after the list, also in a dry run, if anything else would be lost that holds state or may.
	// If it fails, nothing is changed. With none, the deploy goes on.
	Approve func() error
	DryRun  bool // stop after the list

	Out, Notes io.Writer // for the list, and for progress
}

// Deploy changes the program of a running application to another, given as a .cepx file, and returns once that is
// active. It first lists what becomes of the state.
func Deploy(ctx context.Context, program []byte, t Target, o DeployOptions) error {
	next, err := application.Load(program)
	if err != nil {
		return err
	}
	return deploy(ctx, next.Program.Net.Name, t, o, func(*deployment) (*application.Version, error) { return next, nil })
}

// A deployment is one try at a deploy, on the application as it was read.
type deployment struct {
	DeployOptions
	client *broker.Client
	app    *application.Application
	// versions has the version that runs, and then those whose switch is fixed. The new one takes over from the last.
	versions []int
}

// A chooser returns the program to deploy.
type chooser func(*deployment) (*application.Version, error)

var (
	errOvertaken     = errors.New("another deploy has come first")
	errStoppedDeploy = fmt.Errorf("%w, and takes no deploy: give the program to its successor", errStopped)
)

// deploy starts again whenever another deploy gets between its list and its own entry, since the list is then untrue.
func deploy(ctx context.Context, program string, t Target, o DeployOptions, choose chooser) error {
	client, name, err := t.Connect(ctx, program, nil)
	if err != nil {
		return err
	}
	defer client.Close()
	for {
		d := &deployment{DeployOptions: o, client: client}
		err := d.try(ctx, name, choose)
		if !errors.Is(err, errOvertaken) {
			return err
		}
		fmt.Fprintf(o.Notes, "cep: %v; comparing with that one\n", err)
	}
}

func (d *deployment) try(ctx context.Context, name application.Name, choose chooser) (err error) {
	if d.app, err = openApplication(ctx, d.client, name); err != nil {
		return err
	}
	if err := d.findVersions(ctx); err != nil {
		return err
	}
	next, err := choose(d)
	if err != nil {
		return err
	}
	if err := d.app.Check(next); err != nil {
		return err
	}
	for _, warning := range d.app.Unredirected(next.Program.Net.Program) {
		fmt.Fprintln(d.Notes, "cep: warning:", warning)
	}
	if err := d.review(ctx, next); err != nil || d.DryRun {
		return err
	}
	number, err := d.store(ctx, next)
	if err != nil {
		return err
	}
	return d.awaitSwitch(ctx, number)
}

func (d *deployment) awaitSwitch(ctx context.Context, number int) error {
	name := d.app.Name
	switchWaits, err := awaitActive(ctx, d.client, name, number, d.Notes)
	if errors.Is(err, errStoppedDeploy) {
		return err
	} else if errors.Is(err, errNoLeader) {
		err = cmp.Or(checkAnswers(ctx, d.client, name), err)
	}
	if err != nil {
		return fmt.Errorf("version %d is stored and will take over as soon as it can, but is not active yet: %w", number, err)
	}
	fmt.Fprintf(d.Notes, "cep: version %d of %s is active\n", number, name)
	if switchWaits != "" {
		fmt.Fprintln(d.Notes, "cep: the old rules still run on events from before its time; waiting for", switchWaits)
	}
	return nil
}

// store makes a program the next version, unless it is the latest already, and returns its number.
func (d *deployment) store(ctx context.Context, next *application.Version) (int, error) {
	lock, err := d.lock(ctx)
	if err != nil {
		return 0, err
	}
	defer lock.Close()
	app, err := openApplication(ctx, d.client, d.app.Name)
	if err != nil {
		return 0, err
	}
	if app.ID != d.app.ID || app.Latest() != d.app.Latest() {
		return 0, errOvertaken
	}
	if last, err := app.File(app.Latest()); err != nil || bytes.Equal(last, next.File) && len(d.Reset) == 0 {
		return app.Latest(), err
	}
	// A name that the program lacks has only excused a removal.
	next.Reset = next.Program.Owned(d.Reset)
	return app.Deploy(ctx, next)
}

// lock keeps other deploys out. It is never held while a question is open, or while the nodes are waited for.
func (d *deployment) lock(ctx context.Context) (*broker.Lock, error) {
	for start, progress := time.Now(), newProgress(d.Notes); ; task.Sleep(ctx, task.System, status.ReportGap) {
		lock, err := d.client.Lock(ctx, d.app.Name.Programs().Name, application.Owner)
		if !errors.Is(err, broker.ErrBusy) || time.Since(start) > lockTimeout {
			return lock, err
		}
		progress.note("waiting for another deploy to store its program")
	}
}

var errNoLeader = errors.New("no node leads the application; start one with `cep run --pulsar`")

// awaitActive listens to the leader until a version is active, and passes on what that waits for. The time of the
// switch is then fixed, but the clock may be far behind it. If so, it returns what the switch waits for.
func awaitActive(ctx context.Context, client *broker.Client, name application.Name, version int, notes io.Writer) (switchWaits string, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	silence := time.AfterFunc(leaderTimeout, func() { stop(errNoLeader) })
	defer silence.Stop()
	noted, active := time.Now(), time.Time{}
	err = Hear(ctx, client, name, func(r status.Report) bool {
		if r.Clock == nil {
			return true
		}
		silence.Reset(leaderTimeout)
		if r.Clock.Version >= version {
			active, switchWaits = cmp.Or(active, time.Now()), r.DeployWaiting
			return switchWaits != "" && time.Since(active) < switchPatience
		}
		if r.Clock.Stopped { // since the list was made
			stop(errStoppedDeploy)
		} else if time.Since(noted) > deployPatience {
			fmt.Fprintln(notes, "cep: waiting for", cmp.Or(r.DeployWaiting, r.Clock.Waiting, "the leader"))
			noted = time.Now()
		}
		return true
	})
	if !active.IsZero() {
		return switchWaits, nil
	}
	return "", err
}
