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

// A board is where a node's goroutines put up how they are, for the log and for the reporter.
// None of them waits for another to answer, so a blocked slot can still be reported.
type board struct {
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

func newBoard(log *slog.Logger) *board {
	return &board{log: log, problems: map[any]string{}, logged: map[string]time.Time{}, owns: map[record.SlotID]bool{}, gauges: map[any]gauge{}}
}

// trouble puts up a problem, until its key is resolved. What comes of the context's end is no problem.
func (b *board) trouble(ctx context.Context, key any, err error) {
	if ctx.Err() != nil {
		return
	}
	b.mu.Lock()
	b.problems[key] = err.Error()
	due := b.due(err.Error())
	b.mu.Unlock()
	if due {
		b.log.Warn(err.Error())
	}
}

func (b *board) resolve(keys ...any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, key := range keys {
		delete(b.problems, key)
	}
}

// rejected logs a dead letter, unless one of its kind has lately been.
func (b *board) rejected(properties map[string]string) {
	b.mu.Lock()
	due := b.due(properties["reason"])
	b.mu.Unlock()
	if !due {
		return
	}
	var attrs []any
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		attrs = append(attrs, name, properties[name])
	}
	b.log.Warn("rejected input; `cep tail --rejected` shows all of it", attrs...)
}

// due reports whether it is time to log a text.
func (b *board) due(text string) bool {
	maps.DeleteFunc(b.logged, func(_ string, at time.Time) bool { return time.Since(at) > repeatInterval })
	if _, lately := b.logged[text]; lately {
		return false
	}
	b.logged[text] = time.Now()
	return true
}

// setNotReady gives the words for a reason, or none once it has passed, and reports whether that is news.
func (b *board) setNotReady(reason int, words string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	was := b.unready[reason]
	b.unready[reason] = words
	return was != words
}

// notReady returns why the node takes no seats, or nothing.
func (b *board) notReady() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return cmp.Or(b.unready[:]...)
}

// setPart says whether the node stands by for a seat, holds it, or neither.
func (b *board) setPart(s seat, standsBy, holds bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case s.slot == nil:
		b.clock = nil
	case standsBy || holds:
		b.owns[*s.slot] = holds
	default:
		delete(b.owns, *s.slot)
	}
}

func (b *board) setClock(c *clockView) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.clock = c
}

// leading returns the clock's view if the node leads.
func (b *board) leading() *clockView {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.clock
}

func (b *board) setGauge(key any, g gauge) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.gauges[key] = g
}

// retire takes down a gauge, and keeps its counts.
func (b *board) retire(key any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.retired.Add(b.gauges[key].counts)
	delete(b.gauges, key)
}

// read fills in what the board knows of the node.
func (b *board) read(n *status.Node) {
	b.mu.Lock()
	defer b.mu.Unlock()
	n.NotReady, n.Counts = cmp.Or(b.unready[:]...), b.retired
	n.Problems = slices.Compact(slices.Sorted(maps.Values(b.problems)))
	for _, id := range slices.SortedFunc(maps.Keys(b.owns), record.SlotID.Compare) {
		if b.owns[id] {
			n.Owns = append(n.Owns, status.SlotID(id))
		} else {
			n.StandsBy = append(n.StandsBy, status.SlotID(id))
		}
	}
	places := map[string]int{}
	for _, g := range b.gauges {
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
