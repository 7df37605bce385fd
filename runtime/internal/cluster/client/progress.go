package client

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// noteInterval is how often a command says what it is at.
const noteInterval = 5 * time.Second

// A progress keeps a long command from working in silence. It is safe for concurrent use.
type progress struct {
	notes io.Writer

	mu    sync.Mutex
	noted time.Time
}

func newProgress(notes io.Writer) *progress { return &progress{notes: notes, noted: time.Now()} }

// note writes a line if one is due.
func (p *progress) note(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.noted) >= noteInterval {
		fmt.Fprintf(p.notes, "cep: "+format+"\n", args...)
		p.noted = time.Now()
	}
}
