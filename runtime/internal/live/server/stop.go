package server

import (
	"context"
	"time"

	"cep/runtime/internal/live"
	"cep/runtime/internal/live/driver"
)

const (
	// stoppedNote is in the journal of a server that is stopped for good.
	stoppedNote = "stopped"
	// deliveryPatience is how long a stop waits for the destinations to take the last results.
	deliveryPatience = 3 * time.Second
)

// A halt is the error for what a server that is stopped for good will not do. It says what to do instead.
type halt string

func (h halt) Error() string {
	return "the server has been stopped for good by `cep export --stop`: " + string(h)
}
func (halt) Unwrap() error { return driver.ErrStopped }

// IsStopped reports whether the server is stopped for good.
func (s *Server) IsStopped() bool { return s.admin.stopped.Load() }

// Stop halts the server for good: it takes no more input and its clock stands, so each export gives the same state.
// It goes on delivering, and returns how many results each destination has yet to get through after a short wait.
func (s *Server) Stop(ctx context.Context) (undelivered map[string]uint64, err error) {
	err = s.doDurably(ctx, func() error {
		s.note(stoppedNote, []byte{1})
		s.halt()
		return nil
	})
	if err != nil {
		return nil, err
	}
	s.unfollow()
	deadline := time.Now().Add(deliveryPatience)
	for undelivered = s.undelivered(); len(undelivered) > 0 && time.Now().Before(deadline); undelivered = s.undelivered() {
		if !live.Sleep(ctx, 10*time.Millisecond) {
			return nil, ctx.Err()
		}
	}
	return undelivered, nil
}

func (s *Server) halt() {
	s.loop.Halt(halt("send events to its successor"))
	if !s.admin.stopped.Swap(true) {
		s.options.Log.Warn("stopped for good by `cep export --stop`: it takes no input, and only delivers the results that it has")
	}
}

func (s *Server) undelivered() map[string]uint64 {
	ends, _ := s.journal.Ends()
	left := map[string]uint64{}
	for _, outbox := range s.outboxes {
		if seq, _ := outbox.Progress(); seq < ends.Result {
			left[outbox.Name] = ends.Result - seq
		}
	}
	return left
}
