package health

import (
	"maps"
	"slices"
	"time"

	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/live/watermark"
)

// A channel is what a node has seen of how late one channel's events come.
type channel struct {
	disorder watermark.Disorder
	late     watermark.Recent
}

// AddTally counts what a part of the node has just seen.
func (r *Registry) AddTally(tally watermark.Tally) {
	if len(tally) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now().UnixNano()
	for name, seen := range tally {
		if r.channels[name] == nil {
			r.channels[name] = new(channel)
		}
		r.channels[name].disorder.Note(seen.Behind, now)
		r.channels[name].late.Add(seen.Late, now)
	}
}

// readChannels needs the lock.
func (r *Registry) readChannels() (seen []status.Lateness) {
	now := time.Now().UnixNano()
	for _, name := range slices.Sorted(maps.Keys(r.channels)) {
		c := r.channels[name]
		if one := (status.Lateness{Channel: name, Needed: c.disorder.Needed(now).Seconds(), Late: c.late.Count(now)}); one.Needed > 0 || one.Late > 0 {
			seen = append(seen, one)
		} else {
			delete(r.channels, name)
		}
	}
	return seen
}
