package live

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// The pauses before something that has failed is tried again.
const (
	firstPause   = 100 * time.Millisecond
	longestPause = 10 * time.Second
)

// Sleep waits for a time. It reports false if the context ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Persist calls a function again and again until the context ends. It reports each failure, and pauses ever longer after them.
func Persist(ctx context.Context, report func(error), do func() error) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		err := do()
		if ctx.Err() != nil {
			return
		}
		report(err)
		if time.Since(began) > longestPause {
			pause = firstPause
		}
		if !Sleep(ctx, pause) {
			return
		}
	}
}

// A Condition is what is wrong with one connector now. It serves any number of goroutines.
type Condition struct {
	Name string
	Log  *slog.Logger

	mu      sync.Mutex
	problem string
}

// Report sets the problem, or clears it, and logs that if it is news.
func (c *Condition) Report(problem error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case problem == nil && c.problem != "":
		c.problem = ""
		c.Log.Info("it works again", "of", c.Name)
	case problem != nil && problem.Error() != c.problem:
		c.problem = problem.Error()
		c.Log.Warn(c.problem, "of", c.Name)
	}
}

// Problem is empty if there is none.
func (c *Condition) Problem() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.problem
}
