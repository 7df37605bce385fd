package feed

import (
	"slices"
	"sync"
	"time"

	"cep/runtime/internal/cluster/record"
)

// Light input makes many frames of a few events each, and a broker is as slow to store a small message as a large one.
// So the frames of a small flush are carried: they go in its report, and from there in the clock's next step.
// The round then costs two messages whatever the number of slots, and has one write less in a row.

// tickAge is how long after a tick the clock is taken to be running. Frames wait for a step in the clock's state, and
// nodes that came and went while it stood would else each add theirs.
const tickAge = int64(time.Second)

// An allowance is how many bytes of frames a node may yet have carried.
type allowance struct {
	mu       sync.Mutex
	left     int
	reported []carriedReport
}

// A carriedReport is where a report with frames is stored, and their size.
type carriedReport struct {
	report record.Position
	bytes  int
}

// spend reports whether frames may be carried. None is during a deploy, since the slots of a zone that it adds may
// start from any step.
func (a *allowance) spend(bytes int, last *record.Tick, now int64) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if bytes > a.left || len(last.Versions) > 1 || now > last.Real+tickAge {
		return false
	}
	a.left -= bytes
	return true
}

// note says where the report with some frames is. One that failed is at Origin, and so counts until the next step.
func (a *allowance) note(c carriedReport) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.reported = append(a.reported, c)
}

// regain takes back what the clock has put in steps.
func (a *allowance) regain(state *record.ClockState) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.reported = slices.DeleteFunc(a.reported, func(c carriedReport) bool {
		if len(state.Frames) > 0 || c.report.After(state.Log) {
			return false
		}
		a.left += c.bytes
		return true
	})
}
