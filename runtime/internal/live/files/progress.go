package files

import (
	"fmt"
	"io"
	"time"

	"cep/internal/phrase"
)

const (
	progressDelay = time.Second // a shorter run shows none
	progressPace  = 200 * time.Millisecond
)

// progress is the line at the bottom of a terminal that says how far the files have been read.
type progress struct {
	terminal io.Writer // nil if there is none, or if some input has no known end
	total    int64
	next     time.Time
	shown    bool
}

func newProgress(terminal io.Writer, inputs []Input) *progress {
	p := &progress{terminal: terminal, next: time.Now().Add(progressDelay)}
	for _, in := range inputs {
		p.total += in.size
		if !in.regular {
			p.terminal = nil
		}
	}
	return p
}

func (p *progress) enabled() bool { return p.terminal != nil }

func (p *progress) due() bool { return p.enabled() && time.Now().After(p.next) }

func (p *progress) show(rows, bytes int64) {
	fmt.Fprintf(p.terminal, "\r%d%% read, %s\x1b[K", min(100, 100*bytes/max(1, p.total)), phrase.Count(rows, "row"))
	p.shown, p.next = true, time.Now().Add(progressPace)
}

func (p *progress) erase() {
	if p.shown {
		fmt.Fprint(p.terminal, "\r\x1b[K")
		p.shown = false
	}
}

// around returns a writer that takes the line away before it writes to w, which may be the same terminal.
func (p *progress) around(w io.Writer) io.Writer { return erasing{w, p} }

type erasing struct {
	io.Writer
	progress *progress
}

func (e erasing) Write(text []byte) (int, error) {
	e.progress.erase()
	return e.Writer.Write(text)
}
