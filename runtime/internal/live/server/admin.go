package server

import (
	"context"
	"fmt"
	"sync/atomic"

	"cep/compiler/network"
	"cep/runtime/internal/engine/inspect"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/driver"
	"cep/runtime/internal/live/journal"
)

// admin is what a server remembers of its operators' commands.
type admin struct {
	isNew   bool // this process has made the state
	stopped atomic.Bool
	reload  atomic.Pointer[string] // why the last one failed
	exports atomic.Int32           // that are being fetched
}

// doDurably calls a function on the loop's goroutine, and returns once all that it has seen or done is on disk.
func (s *Server) doDurably(ctx context.Context, do func() error) error {
	var stored <-chan struct{}
	err := s.loop.Do(ctx, func() error {
		err := do()
		if err == nil {
			stored = s.recorder.whenStored()
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.awaitStored(stored)
}

// awaitStored returns once the committer has closed a channel, or fails if it never will.
func (s *Server) awaitStored(stored <-chan struct{}) error {
	select {
	case <-stored:
		return nil
	case <-s.committer.ended:
	}
	select {
	case <-stored:
		return nil
	default:
		return driver.ErrStopped
	}
}

// fatal ends the loop if there is an error, and returns that. It is for those that may leave the driver and the journal apart.
func (s *Server) fatal(err error) error {
	if err != nil {
		s.loop.Fail(err)
	}
	return err
}

// checkRoom refuses what needs a full checkpoint, if the disk may not take one.
func (s *Server) checkRoom() error {
	if err := s.journal.NoRoom(); err != nil && !s.journal.HasRoomToTidy() {
		return fmt.Errorf("nothing was changed, since %w", err)
	}
	return nil
}

// note adds a note to the open batch.
func (s *Server) note(name string, contents []byte) {
	open := s.recorder.open
	put(&open.Notes, name, contents)
	open.bytes += len(name) + len(contents)
}

// Program returns the one that runs, and its version.
func (s *Server) Program(ctx context.Context) (net *network.Network, version int, err error) {
	err = s.loop.Do(ctx, func() error {
		net, version = s.loop.Driver.Program.Net, s.loop.Driver.Version
		return nil
	})
	return net, version, err
}

// Inspect reports what is kept for a key.
func (s *Server) Inspect(ctx context.Context, q inspect.Question) (report *inspect.Report, err error) {
	if err := q.Check(); err != nil {
		return nil, live.UsageError(err.Error())
	}
	err = s.doDurably(ctx, func() (err error) {
		report, err = s.loop.Driver.Inspect(q)
		return err
	})
	if err != nil {
		return nil, err
	}
	return report, nil
}

// Forget erases all that is kept for some keys, at one event time. It returns those for which it found nothing.
func (s *Server) Forget(ctx context.Context, keys []string) (unknown []string, err error) {
	err = s.doDurably(ctx, func() error {
		if s.IsStopped() {
			return halt("erase the key in its successor and in the state file, and delete this one's folder")
		}
		if err := s.checkRoom(); err != nil {
			return err
		}
		for _, key := range keys {
			report, err := s.loop.Driver.Inspect(inspect.Question{Key: &key, Limit: 1})
			if err != nil {
				return s.fatal(err)
			}
			if report.IsEmpty() {
				unknown = append(unknown, key)
			}
			if err := s.loop.Apply(&driver.Entry{Kind: driver.Forget, Key: key}); err != nil {
				return s.fatal(err)
			}
		}
		// From here on, nothing that recovery needs has the keys' bytes.
		return s.fatal(s.recorder.checkpoint(journal.Full))
	})
	return unknown, err
}
