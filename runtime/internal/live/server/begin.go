package server

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"cep/compiler/network"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/statefile"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/driver"
	"cep/stdlib"
)

// givenNote holds the digest of the program that the server last took from its own files. If it is started with that one
// again, nobody has edited them, and so a restart does not undo what has been deployed since.
const givenNote = "given"

func digestOf(net *network.Network) []byte {
	digest := sha256.Sum256(network.Encode(net.Program))
	return digest[:]
}

func (s *Server) noteGiven(net *network.Network) { s.note(givenNote, digestOf(net)) }

// firstDriver returns that of a new server, which is empty or has the state of a file.
func (s *Server) firstDriver(ctx context.Context, net *network.Network) (*driver.Driver, error) {
	program, err := engine.Load(net, stdlib.Standard())
	if err != nil {
		return nil, err
	}
	d, err := driver.New(program, s.driverOptions())
	if err != nil {
		return nil, err
	}
	if s.options.Restore != "" {
		if err := s.restore(ctx, d); err != nil {
			d.Close()
			return nil, err
		}
	}
	s.noteGiven(net)
	s.admin.isNew = true
	return d, nil
}

func (s *Server) restore(ctx context.Context, d *driver.Driver) error {
	o := &s.options
	file, err := statefile.OpenPath(o.Restore)
	if _, ok := errors.AsType[statefile.PathError](err); ok {
		return live.UsageError(err.Error())
	} else if err != nil {
		return err
	}
	defer file.Close()
	o.Log.Info("restoring", "file", o.Restore)
	opened, err := statefile.Open(statefile.Interruptible(ctx, file))
	if err == nil {
		err = opened.CheckClock(o.Now().Add(o.MaxAhead).UnixNano())
	}
	if err != nil {
		return fmt.Errorf("restoring %s: %w", o.Restore, err)
	}
	carried, err := opened.For(d.Program, o.Edits)
	if _, ok := errors.AsType[statefile.NameError](err); ok {
		return live.UsageError(err.Error())
	} else if err != nil {
		return err
	}
	if err := d.Restore(carried, o.Now().UnixNano()); err != nil {
		return fmt.Errorf("restoring %s: %w", o.Restore, err)
	}
	for _, source := range o.Sources {
		if len(d.Places(source.SourceID)) == 0 {
			o.Log.Warn("the state file has no place in this source, so it starts where --from says", "source", source.String())
		}
	}
	return nil
}

// begin starts the driver that the folder has given, after a switch to the program if that has been edited.
func (s *Server) begin(ctx context.Context, net *network.Network) error {
	stopped, errStopped := s.journal.Note(stoppedNote)
	given, errGiven := s.journal.Note(givenNote)
	if err := cmp.Or(errStopped, errGiven); err != nil {
		return err
	}
	o, running := &s.options, s.loop.Driver
	if o.Restore != "" && !s.admin.isNew {
		o.Log.Info("ignoring --restore, since the server exists", "state", o.Folder)
	}
	isUnedited := bytes.Equal(given, digestOf(net))
	switch {
	case stopped != nil:
		s.halt()
		return nil
	case isSame(running.Program.Net, net):
		if !isUnedited {
			s.noteGiven(net)
		}
	case isUnedited:
		o.Log.Warn("going on with the deployed program, since the one that is given has not been edited since; SIGHUP switches to that",
			"version", running.Version)
		if err := s.checkChannels(running.Program.Net); err != nil {
			return err
		}
	default:
		return s.beginEdited(ctx, net)
	}
	if len(o.Edits.Reset) > 0 && !s.admin.isNew { // or a flag that is left in a unit would empty them at each restart
		o.Log.Warn("ignoring --reset, since the program has not been edited; `cep deploy --server URL --reset NAME` empties a part")
	}
	return s.start()
}

func (s *Server) beginEdited(ctx context.Context, net *network.Network) error {
	next, err := engine.Load(net, stdlib.Standard())
	if err != nil {
		return err
	}
	o := &s.options
	d := Deployment{Program: net, Reset: o.Edits.Reset, Lose: o.Lose, isGiven: true}
	done, err := s.review(next, d)
	if errors.Is(err, ErrWouldLose) {
		_ = engine.WriteLosses(cmp.Or(o.Edits.List, io.Discard), done.Changes, done.Held) // the refusal matters more
		return Refusal(fmt.Sprintf("the program is not the one in %s, and %v; keep it with @was, "+
			"or give up each part with --reset NAME, or all with --yes", o.Folder, err))
	} else if err != nil {
		return err
	}
	if err := s.switchTo(ctx, d, done.Edit, nil); err != nil {
		return err
	}
	s.logDeploy(d, done)
	return nil
}
