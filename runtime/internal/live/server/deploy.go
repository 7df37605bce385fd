package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"cep/compiler/network"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/statefile"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/driver"
	"cep/runtime/internal/live/journal"
	"cep/stdlib"
)

// A Deployment is a program that is to take over, and what may be lost for it.
type Deployment struct {
	Program *network.Network
	Reset   []string // the rules, states and tables to empty on purpose
	Lose    bool     // go on even if other state is lost
	From    int      // if set, the version that must still run
	Warm    bool     // fill what starts empty from the journal
	DryRun  bool

	isGiven bool // it comes from the server's own files
}

// Deployed says what a deploy has done, or would do.
type Deployed struct {
	From, Version int // the same if nothing changes
	statefile.Forecast
	Notes []string // for whoever asked
}

// A Refusal says why a server has chosen to change nothing.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Why a deploy was not made that might be if it were asked for in another way.
var (
	ErrWouldLose = errors.New("state would be lost, so nothing was changed")
	ErrOvertaken = errors.New("another deploy has come first")
)

// Deploy switches to a program, and returns once that is on disk. With [ErrWouldLose] it also says what would be lost.
func (s *Server) Deploy(ctx context.Context, d Deployment) (done Deployed, err error) {
	next, err := engine.Load(d.Program, stdlib.Standard())
	if err != nil {
		return done, live.UsageError(err.Error())
	}
	review := func() (err error) {
		done, err = s.review(next, d)
		return err
	}
	// What is refused, or changes nothing, leaves the sources alone.
	err = s.doDurably(ctx, func() error {
		err := review()
		if err == nil && done.Version == done.From && d.isGiven {
			s.noteGiven(d.Program)
		}
		return err
	})
	if err == nil && d.Warm && done.Version == done.From {
		done.Notes = []string{"the program is the one that runs, so --warm has nothing to fill; name a part with --reset NAME to fill it afresh"}
	}
	if err != nil || d.DryRun || done.Version == done.From {
		return done, err
	}
	deploy := func(past *replay) error {
		return s.withoutSources(func() error {
			return s.doDurably(ctx, func() error {
				if err := review(); err != nil || done.Version == done.From {
					return err
				}
				return s.switchTo(ctx, d, done.Edit, past)
			})
		})
	}
	if d.Warm {
		var notes []string
		notes, err = s.warmUp(ctx, edition{next, d.Reset}, deploy)
		done.Notes = notes
	} else {
		err = deploy(nil)
	}
	if err == nil && done.Version != done.From {
		s.admin.reload.Store(nil)
		s.logDeploy(d, done)
	}
	return done, err
}

func (s *Server) logDeploy(d Deployment, done Deployed) {
	s.options.Log.Info("deployed", "program", d.Program.Name, "version", done.Version)
	if lost := done.Losses(); lost != "" {
		s.options.Log.Warn("the deploy has reset or dropped some parts", "parts", lost)
	}
}

// review works out what a deploy would do now, and fails if it must not be made. It is for the loop's goroutine.
func (s *Server) review(next *engine.Program, d Deployment) (Deployed, error) {
	running := s.loop.Driver
	done := Deployed{From: running.Version, Version: running.Version}
	switch {
	case s.IsStopped():
		return done, halt("give the program to its successor")
	case d.From != 0 && d.From != running.Version:
		return done, ErrOvertaken
	}
	if err := s.checkChannels(next.Net); err != nil {
		return done, err
	}
	edit, err := engine.NewEdit(running.Program, next, engine.EditOptions{Reset: d.Reset})
	if err != nil {
		return done, live.UsageError(err.Error())
	}
	if done.Forecast, err = running.Forecast(edit); err != nil {
		return done, err
	}
	if len(d.Reset) > 0 || !isSame(running.Program.Net, next.Net) {
		done.Version++
	}
	if done.NeedsApproval() && !d.Lose && !d.DryRun {
		return done, ErrWouldLose
	}
	return done, nil
}

func isSame(a, b *network.Network) bool {
	return bytes.Equal(network.Encode(a.Program), network.Encode(b.Program))
}

// checkChannels refuses a program that would leave a source or a destination with nothing to do.
func (s *Server) checkChannels(net *network.Network) error {
	const cure = "keep the channel, or start the server again with this program and without that"
	for _, source := range s.options.Sources {
		if driver.InboundChannel(net, source.Channel) < 0 {
			return Refusal(fmt.Sprintf("the server follows %s, and the program reads no channel %s: %s", source.SourceID, source.Channel, cure))
		}
	}
	for _, route := range s.options.Routes {
		for _, name := range append([]string{route.Channel}, route.Picked...) {
			isWritten := func(c *network.Channel) bool { return c.To != "" && c.Name == name }
			if name != "" && !slices.ContainsFunc(net.Channels, isWritten) {
				return Refusal(fmt.Sprintf("the server has --to %s=%s, and the program writes no channel %[1]s: %[3]s", name, route.Name, cure))
			}
		}
	}
	return nil
}

// switchTo puts the next driver in place of the one that runs. It is for the loop's goroutine, while no source is followed.
// If there is a past, it is warmed from that. The checkpoint counts only once it is whole, so a crash leaves the old program or the new.
func (s *Server) switchTo(ctx context.Context, d Deployment, edit *engine.Edit, past *replay) error {
	if err := s.checkRoom(); err != nil {
		return err
	}
	if past != nil {
		if err := s.lastLap(ctx, past); err != nil {
			return err
		}
	}
	old := s.loop.Driver
	next, err := old.Switch(edit)
	if err != nil {
		return err
	}
	if past != nil {
		if err := next.Warm(edit, past.Driver); err != nil {
			next.Close()
			return err
		}
	}
	s.loop.Driver = next
	old.Close()
	if err = s.recorder.checkpoint(journal.Switch); err == nil {
		err = s.start()
	}
	if d.isGiven { // after the checkpoint, or a crash in between would have the edit taken for one that was made
		s.noteGiven(d.Program)
	}
	return s.fatal(err)
}
