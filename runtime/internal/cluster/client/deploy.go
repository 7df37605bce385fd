package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"

	"cep/compiler/network"
	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/status"
)

const (
	// deployPatience is how long a deploy waits before it says what for.
	deployPatience = 3 * time.Second
	// switchPatience is how long it then waits for the clock to reach the time of the switch.
	switchPatience = 2 * time.Second
	// leaderTimeout is how long a deploy waits for word from any leader. It is well above a takeover.
	leaderTimeout = 15 * time.Second
)

// Deploy changes the program of a running application to another, given as a .cepx file, and returns once that is
// active. It first writes to out which rules keep their state, and with dryRun stops there. Progress goes to notes.
func Deploy(ctx context.Context, program []byte, t Target, dryRun bool, out, notes io.Writer) error {
	next, err := application.Load(program)
	if err != nil {
		return err
	}
	client, name, err := t.Connect(ctx, next.Program.Net.Name, nil)
	if err != nil {
		return err
	}
	defer client.Close()
	app, err := openApplication(ctx, client, name)
	if err != nil {
		return err
	}
	number := app.Latest()
	last, err := app.Version(ctx, number)
	if err != nil {
		return err
	}
	if err := app.Check(next); err != nil {
		return err
	}
	if err := writeChanges(out, last.Program.Net, next.Program.Net); err != nil || dryRun {
		return err
	}
	if !bytes.Equal(last.File, next.File) {
		if number, err = app.Deploy(ctx, next); err != nil {
			return err
		}
	}
	switchWaits, err := awaitActive(ctx, client, name, number, notes)
	if errors.Is(err, errNoLeader) {
		err = cmp.Or(checkAnswers(ctx, client, name), err)
	}
	if err != nil {
		return fmt.Errorf("version %d is stored and will take over as soon as it can, but is not active yet: %w", number, err)
	}
	fmt.Fprintf(notes, "cep: version %d of %s is active\n", number, name)
	if switchWaits != "" {
		fmt.Fprintln(notes, "cep: the old rules still run on events from before its time; waiting for", switchWaits)
	}
	return nil
}

// A part is a rule, a state or a table: something that keeps state under a fingerprint of its meaning.
type part struct {
	title       string
	fingerprint network.Fingerprint
}

func partsOf(net *network.Network) []part {
	var parts []part
	for i, rule := range net.Rules {
		parts = append(parts, part{"rule " + rule.Name, net.Plans[i].Fingerprint})
	}
	for i, state := range net.States {
		parts = append(parts, part{"state " + state.Name, net.StatePrints[i]})
	}
	for i, table := range net.Tables {
		// A table that no rule reads is not filled.
		if !table.Fixed && slices.ContainsFunc(net.Plans, func(p *network.RulePlan) bool { return slices.Contains(p.Tables, i) }) {
			parts = append(parts, part{"table " + table.Name, net.TablePrints[i]})
		}
	}
	return parts
}

// writeChanges says what becomes of the state of each part of two programs.
func writeChanges(out io.Writer, last, next *network.Network) error {
	old := partsOf(last)
	titles, fingerprints := map[string]bool{}, map[network.Fingerprint]bool{}
	for _, p := range old {
		titles[p.title], fingerprints[p.fingerprint] = true, true
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, p := range partsOf(next) {
		fate := "starts empty: it is new"
		if fingerprints[p.fingerprint] {
			fate = "keeps its state"
		} else if titles[p.title] {
			fate = "starts empty: it, or what feeds it, has changed"
		}
		fmt.Fprintf(w, "%s\t%s\n", p.title, fate)
		delete(titles, p.title)
	}
	for _, p := range slices.DeleteFunc(old, func(p part) bool { return !titles[p.title] }) {
		fmt.Fprintf(w, "%s\tis removed\n", p.title)
	}
	return w.Flush()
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
		if time.Since(noted) > deployPatience {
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
