package server

import (
	"context"
	"errors"
	"time"

	"cep/compiler/network"
	"cep/runtime/internal/engine/store"
	"cep/runtime/internal/live/deliver"
	"cep/runtime/internal/live/driver"
	"cep/runtime/internal/live/journal"
)

// statusPatience is how long the status waits for the loop, which a deploy or a slow disk may hold. It then tells what it last saw.
const statusPatience = 250 * time.Millisecond

// A Status is how a server stands.
type Status struct {
	*driver.Status
	Release  string
	Journal  journal.Usage
	Cache    store.Stats
	Stored   uint64 // the last result that is on disk
	Outboxes []*deliver.Outbox
	Refusing error    // why it takes no input just now
	Problems []string // of its sources, and of a reload
}

// Status never waits for long.
func (s *Server) Status() Status {
	ctx, cancel := context.WithTimeout(context.Background(), statusPatience)
	defer cancel()
	go func() {
		defer cancel()
		_ = s.loop.Do(ctx, func() error { // if it fails, the last that was seen must do
			s.look()
			return nil
		})
	}()
	<-ctx.Done()
	ends, _ := s.journal.Ends()
	status := Status{
		Status: s.seen.Load(), Release: s.options.Release, Journal: s.journal.Usage(), Cache: s.disk.Stats(),
		Stored: ends.Result, Outboxes: s.outboxes, Refusing: s.Refusing(),
	}
	if problem := s.ReloadProblem(); problem != "" {
		status.Problems = append(status.Problems, problem)
	}
	for _, f := range s.followers {
		if problem := f.Problem(); problem != "" {
			status.Problems = append(status.Problems, f.Name+": "+problem)
		}
	}
	return status
}

// Running returns the program that ran when the status was last asked for.
func (s *Server) Running() *network.Network { return s.seen.Load().Program }

// Recompile returns the program as the server's own files have it now, and changes nothing.
func (s *Server) Recompile() (*network.Network, error) {
	if s.options.Recompile == nil {
		return nil, errors.New("the server has no files of a program")
	}
	return s.options.Recompile()
}

// Ended is closed once the server stores nothing more.
func (s *Server) Ended() <-chan struct{} { return s.committer.ended }

// look is for the loop's goroutine.
func (s *Server) look() { s.seen.Store(new(s.loop.Status())) }
