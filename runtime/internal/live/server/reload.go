package server

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"cep/runtime/internal/live/driver"
)

// ReloadProblem says why the last reload failed. It is empty once a later one, or a deploy, has succeeded.
func (s *Server) ReloadProblem() string {
	if problem := s.admin.reload.Load(); problem != nil {
		return *problem
	}
	return ""
}

// reloadOnRequest reloads whenever that is asked for, until the context ends.
func (s *Server) reloadOnRequest(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.options.Reload:
		}
		switch err := s.reload(ctx); {
		case err == nil:
			s.admin.reload.Store(nil)
		case ctx.Err() != nil || errors.Is(err, driver.ErrStopped):
			s.options.Log.Warn("the program was not reloaded", "cause", err.Error())
		default:
			s.options.Log.Error("the program was not reloaded, and the old one runs on", "cause", err.Error())
			cause, _, _ := strings.Cut(err.Error(), "\n") // a problem is one line
			s.admin.reload.Store(new("the program was not reloaded, and the old one runs on: " + cause))
		}
	}
}

// reload switches to the program as its files have it now, unless that loses state.
func (s *Server) reload(ctx context.Context) error {
	net, err := s.options.Recompile()
	if err != nil {
		return err
	}
	done, err := s.Deploy(ctx, Deployment{Program: net, isGiven: true})
	if errors.Is(err, ErrWouldLose) {
		return fmt.Errorf("state would be lost (%s); keep it with @was, or give it up with `cep deploy --server`", done.Losses())
	}
	if err == nil && done.Version == done.From {
		s.options.Log.Info("reloaded, and the program is the same", "version", done.Version)
	}
	return err
}
