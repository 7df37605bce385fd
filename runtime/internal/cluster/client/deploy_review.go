package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
)

// findVersions asks the clock which versions will have run before the new one. A version that is stored, but whose switch
// is not fixed, is replaced by the next deploy and never runs. One that has only just been stored is given a moment.
func (d *deployment) findVersions(ctx context.Context) error {
	latest := d.app.Latest()
	d.versions = []int{latest}
	w, err := watchClock(ctx, d.client, d.app.Name, d.Notes)
	if errors.Is(err, broker.ErrNotFound) { // The nodes tell whether that is a loss.
		return nil
	} else if err != nil {
		return err
	}
	defer w.close()
	start := time.Now()
	err = w.await(ctx, "the last deploy", func() bool {
		if w.state != nil {
			d.versions = fixedVersions(w.state)
		}
		return w.stopped() || d.base() >= latest || time.Since(start) > deployPatience
	})
	switch {
	case err != nil:
		return err
	case w.stopped():
		return errStoppedDeploy
	case d.base() < latest:
		fmt.Fprintf(d.Notes, "cep: version %d has not taken over, so this compares with version %d\n", latest, d.base())
	case d.base() > latest:
		return errOvertaken
	}
	return nil
}

func fixedVersions(state *record.ClockState) (versions []int) {
	for _, v := range state.Versions {
		if v.From != record.Never {
			versions = append(versions, v.Number)
		}
	}
	return versions
}

// base returns the version from which the new one takes over.
func (d *deployment) base() int { return d.versions[len(d.versions)-1] }

// review lists what becomes of the state, and has what is lost approved.
func (d *deployment) review(ctx context.Context, next *application.Version) error {
	base, err := d.app.Version(ctx, d.base())
	if err != nil {
		return err
	}
	// Slots also empty what a version that is replaced has asked for.
	reset := next.Program.Owned(d.app.Resets(d.base(), d.app.Latest()))
	edit, err := engine.NewEdit(base.Program, next.Program, engine.EditOptions{Reset: append(reset, d.Reset...), InPlace: true})
	if err != nil {
		return Usage(err)
	}
	held, unknown := d.count(ctx, base.Program, edit.Losers())
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := engine.WriteChanges(d.Out, edit.Changes, held); err != nil {
		return err
	}
	if unknown != nil {
		fmt.Fprintf(d.Notes, "cep: what these parts hold is unknown, so each counts as holding something: %v\n", unknown)
	}
	if d.Approve != nil && engine.NeedsApproval(edit.Changes, held) {
		return d.Approve()
	}
	return nil
}

// count returns what some owners of the base hold. Until the base runs, slots know them by their earlier names.
func (d *deployment) count(ctx context.Context, base *engine.Program, owners []engine.Owner) (engine.Holdings, error) {
	lineage, err := d.app.Lineage(d.versions[0], d.versions[1:])
	if err != nil {
		return nil, err
	}
	// The switch may come at any moment, so both names are asked for.
	asked, later := slices.Clone(owners), map[engine.Owner]engine.Owner{}
	for _, o := range owners {
		if origin, found := lineage.Origin(o); found && origin != o {
			asked, later[origin] = append(asked, origin), o
		}
	}
	counted, err := census(ctx, d.client, d.app, asked, d.Notes)
	if err != nil {
		return nil, err
	}
	held := engine.Holdings{}
	for part, holding := range counted {
		held.Add(part, holding)
		if owner, renamed := later[part.Owner]; renamed {
			part.Owner = owner
			held.Add(part, holding)
		}
		if base.LacksPart(part) { // It may be a window, whose new name no lineage follows.
			return nil, fmt.Errorf("version %d has yet to take over, and renames or drops the %s of %s", d.base(), part.Part, part.Owner)
		}
	}
	return held, nil
}
