package cluster

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"cep/compiler/network"
	"cep/runtime/internal/cluster/clock"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/engine"
)

// repeatInterval is how often a problem that lasts, or a stream of rejected input, is logged.
const repeatInterval = 10 * time.Second

// A registry is where a node's goroutines put up how they are, for the log and for the reporter.
// None of them waits for another to answer, so a blocked slot can still be reported.
type registry struct {
	log *slog.Logger

	mu       sync.Mutex
	unready  [unreadyReasons]string
	problems map[any]string
	logged   map[string]time.Time // when each text last was
	owns     map[record.SlotID]bool
	clock    *clockView
	gauges   map[any]gauge
	retired  status.Counts // those of gauges that are gone
}

// The reasons for which a node takes no seats.
const (
	unreadyLeaving = iota
	unreadyPulsar
	unreadyDisk
	unreadyReasons
)

// A gauge is what one slot or one consumer has done and holds.
type gauge struct {
	counts    status.Counts
	heldBytes int64
	rules     []*network.Rule
	usage     []engine.Usage // one for each rule
}

// A clockView is what the leader knows.
type clockView struct {
	clock.Status
	slots  []record.SlotID
	inputs []string
}

func newRegistry(log *slog.Logger) *registry {
	return &registry{log: log, problems: map[any]string{}, logged: map[string]time.Time{}, owns: map[record.SlotID]bool{}, gauges: map[any]gauge{}}
}

// trouble puts up a problem, until its key is resolved. What comes of the context's end is no problem.
func (r *registry) trouble(ctx context.Context, key any, err error) {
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

func (r *registry) isTroubled(key any) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.problems[key] != ""
}

func (r *registry) resolve(keys ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, key := range keys {
		delete(r.problems, key)
	}
}

// rejected logs a dead letter, unless one of its kind has lately been.
func (r *registry) rejected(properties map[string]string) {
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
func (r *registry) due(text string) bool {
	maps.DeleteFunc(r.logged, func(_ string, at time.Time) bool { return time.Since(at) > repeatInterval })
	if _, lately := r.logged[text]; lately {
		return false
	}
	r.logged[text] = time.Now()
	return true
}

// setNotReady gives the words for a reason, or none once it has passed, and reports whether that is news.
func (r *registry) setNotReady(reason int, words string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	was := r.unready[reason]
	r.unready[reason] = words
	return was != words
}

// notReady returns why the node takes no seats, or nothing.
func (r *registry) notReady() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return cmp.Or(r.unready[:]...)
}

// setPart says whether the node stands by for a seat, holds it, or neither.
func (r *registry) setPart(s seat, standsBy, holds bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case s.slot == nil:
		r.clock = nil
	case standsBy || holds:
		r.owns[*s.slot] = holds
	default:
		delete(r.owns, *s.slot)
	}
}

func (r *registry) setClock(c *clockView) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clock = c
}

// leading returns the clock's view if the node leads.
func (r *registry) leading() *clockView {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.clock
}

func (r *registry) setGauge(key any, g gauge) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.gauges[key] = g
}

// retire takes down a gauge, and keeps its counts.
func (r *registry) retire(key any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.retired.Add(r.gauges[key].counts)
	delete(r.gauges, key)
}

// read fills in what the registry knows of the node.
func (r *registry) read(n *status.Node) {
	r.mu.Lock()
	defer r.mu.Unlock()
	n.NotReady, n.Counts = cmp.Or(r.unready[:]...), r.retired
	n.Problems = slices.Compact(slices.Sorted(maps.Values(r.problems)))
	for _, id := range slices.SortedFunc(maps.Keys(r.owns), record.SlotID.Compare) {
		if r.owns[id] {
			n.Owns = append(n.Owns, status.SlotID(id))
		} else {
			n.StandsBy = append(n.StandsBy, status.SlotID(id))
		}
	}
	places := map[string]int{}
	for _, g := range r.gauges {
		n.Counts.Add(g.counts)
		n.HeldBytes += g.heldBytes
		for i, u := range g.usage {
			name := g.rules[i].Name
			if _, ok := places[name]; !ok {
				places[name] = len(n.Rules)
				n.Rules = append(n.Rules, status.Rule{Name: name})
			}
			rule := &n.Rules[places[name]]
			rule.Firings += u.Firings
			rule.Sessions += int64(u.Sessions)
			rule.Spilled += int64(u.Spilled)
			rule.Waiting += int64(u.Waiting)
			rule.Bytes += u.Bytes
		}
	}
}
