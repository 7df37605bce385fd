// Package health is where the parts of a node put up how they are, for the log and for its reports.
package health

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"cep/runtime/internal/cluster/clock"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/status"
)

// repeatInterval is how often a problem that lasts, or a stream of rejected input, is logged.
const repeatInterval = 10 * time.Second

// A Registry is safe for concurrent use. No part waits for another to answer, so a blocked slot can still be reported.
type Registry struct {
	log *slog.Logger

	mu       sync.Mutex
	unready  [unreadyReasons]string
	problems map[any]string
	warnings []string
	logged   map[string]time.Time // when each text last was
	owns     map[record.SlotID]bool
	clock    *ClockView
	gauges   map[any]Gauge
	channels map[string]*channel
	retired  Gauge // what those that are gone have counted
}

// The reasons for which a node takes no seats.
const (
	Leaving = iota
	Pulsar
	Disk
	unreadyReasons
)

// A ClockView is what the leader knows.
type ClockView struct {
	clock.Status
	Slots []record.SlotID
}

// NewRegistry returns one that logs problems as they come.
func NewRegistry(log *slog.Logger) *Registry {
	return &Registry{
		log: log, problems: map[any]string{}, logged: map[string]time.Time{}, owns: map[record.SlotID]bool{}, gauges: map[any]Gauge{},
		channels: map[string]*channel{},
	}
}

// Trouble puts up a problem, until its key is resolved. What comes of the context's end is no problem.
func (r *Registry) Trouble(ctx context.Context, key any, err error) {
	if ctx.Err() != nil {
		return
	}
	r.mu.Lock()
	r.problems[key] = err.Error()
	due := r.due(err.Error())
	r.mu.Unlock()
	if due {
		r.log.Warn(err.Error())
	}
}

// SetWarnings replaces what the node advises against. Unlike a problem, that holds nothing back.
func (r *Registry) SetWarnings(warnings []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.warnings = warnings
}

// IsTroubled reports whether a problem is up.
func (r *Registry) IsTroubled(key any) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.problems[key] != ""
}

// Resolve takes problems down.
func (r *Registry) Resolve(keys ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, key := range keys {
		delete(r.problems, key)
	}
}

// Rejected logs a dead letter, unless one of its kind has lately been.
func (r *Registry) Rejected(properties map[string]string) {
	r.mu.Lock()
	due := r.due(properties["reason"])
	r.mu.Unlock()
	if !due {
		return
	}
	var attrs []any
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		attrs = append(attrs, name, properties[name])
	}
	r.log.Warn("rejected input; `cep tail --rejected` shows all of it", attrs...)
}

// due reports whether it is time to log a text.
func (r *Registry) due(text string) bool {
	maps.DeleteFunc(r.logged, func(_ string, at time.Time) bool { return time.Since(at) > repeatInterval })
	if _, lately := r.logged[text]; lately {
		return false
	}
	r.logged[text] = time.Now()
	return true
}

// SetNotReady gives the words for a reason, or none once it has passed, and reports whether that is news.
func (r *Registry) SetNotReady(reason int, words string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	was := r.unready[reason]
	r.unready[reason] = words
	return was != words
}

// NotReady returns why the node takes no seats, or nothing.
func (r *Registry) NotReady() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return cmp.Or(r.unready[:]...)
}

// SetPart says whether the node stands by for a seat, holds it, or neither. The clock's seat has no slot.
func (r *Registry) SetPart(slot *record.SlotID, standsBy, holds bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case slot == nil:
		r.clock = nil
	case standsBy || holds:
		r.owns[*slot] = holds
	default:
		delete(r.owns, *slot)
	}
}

// SetClock puts up what the leader knows.
func (r *Registry) SetClock(c *ClockView) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clock = c
}

// Leading returns the clock's view if the node leads.
func (r *Registry) Leading() *ClockView {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.clock
}

// Read fills in what the Registry knows of the node.
func (r *Registry) Read(n *status.Node) {
	r.mu.Lock()
	defer r.mu.Unlock()
	n.NotReady = cmp.Or(r.unready[:]...)
	n.Problems, n.Warnings = slices.Compact(slices.Sorted(maps.Values(r.problems))), r.warnings
	for _, id := range slices.SortedFunc(maps.Keys(r.owns), record.SlotID.Compare) {
		if r.owns[id] {
			n.Owns = append(n.Owns, status.SlotID(id))
		} else {
			n.StandsBy = append(n.StandsBy, status.SlotID(id))
		}
	}
	n.Lateness = r.readChannels()
	r.addUpGauges(n)
}
