package server

import (
	"context"
	"sync"

	"cep/runtime/internal/live"
)

// A follower is a source, and what is wrong with it.
type follower struct {
	Source
	live.Condition
}

// reading is the goroutines that follow the sources. They stop for a deploy, which may change how rows are read.
type reading struct {
	mu    sync.Mutex
	ctx   context.Context // of the server's run
	stop  context.CancelFunc
	tasks sync.WaitGroup
}

func (s *Server) follow(ctx context.Context) {
	r := &s.reading
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ctx = ctx
	go s.reloadOnRequest(ctx) // which needs nothing but the loop, and so is not waited for
	s.resume()
}

// resume follows each source from its place, unless the server is stopped for good.
func (s *Server) resume() {
	r := &s.reading
	ctx, stop := context.WithCancel(r.ctx)
	r.stop = stop
	if s.IsStopped() {
		return
	}
	for _, f := range s.followers {
		r.tasks.Go(func() {
			live.Persist(ctx, f.Report, func() error {
				intake, err := s.loop.Intake(ctx, f.SourceID, f.Report)
				if err != nil {
					return err
				}
				return f.Follow(ctx, intake)
			})
		})
	}
}

func (s *Server) unfollow() {
	r := &s.reading
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stop()
	r.tasks.Wait()
}

// withoutSources calls a function while none is followed. Only one such runs at a time, and only once the loop does.
func (s *Server) withoutSources(do func() error) error {
	r := &s.reading
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stop()
	r.tasks.Wait()
	defer s.resume()
	return do()
}
