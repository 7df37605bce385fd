package console

import (
	"context"
	"slices"
	"sync"
	"time"

	"cep/runtime/internal/cluster/status"
)

const (
	// historySpan is how far back the plots go.
	historySpan = time.Hour
	// leastInterval is the time between samples, unless there are so many rules that maxSamples would not cover the span.
	leastInterval = 10 * time.Second
	// maxSamples is for all rules together. Each takes 16 bytes.
	maxSamples = 360_000
	// looksPerSample is how often it looks for rules that it has no count of, as after a start or a deploy.
	// What they fire before that is in no plot.
	looksPerSample = 10
)

// A history is the last hour of each rule's figures, as this process has seen them.
type history struct {
	began time.Time

	mu       sync.Mutex
	interval time.Duration
	tracks   map[string]*track
}

// A track is one rule's history.
type track struct {
	samples []sample
	fired   int64 // the count of firings at the last sample that had a true one, or -1
}

// A sample is small, since there are many. A plot needs no more than seven digits.
type sample struct {
	second                   int32 // since the history began
	firings, sessions, bytes float32
}

func newHistory(first status.Cluster) *history {
	h := &history{began: first.Time, tracks: map[string]*track{}}
	h.add(0, first)
	return h
}

// keep takes samples until the context ends. Each counts for the time at which it was due, so that every bar has as many.
func (h *history) keep(ctx context.Context, look func() status.Cluster) {
	for began := time.Now(); ; {
		due := time.Since(began).Truncate(h.interval) + h.interval // only this goroutine changes the interval
		for time.Since(began) < due {
			select {
			case <-ctx.Done():
				return
			case <-time.After(min(due-time.Since(began), h.interval/looksPerSample)):
				h.startCounting(look())
			}
		}
		h.add(due, look())
	}
}

// startCounting notes the firings so far of each rule whose count it lacks.
func (h *history) startCounting(c status.Cluster) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, rule := range c.Rules {
		if t := h.trackOf(rule.Name); t.fired < 0 && !c.Unsettled {
			t.fired = rule.Firings
		}
	}
}

// trackOf needs the lock.
func (h *history) trackOf(rule string) *track {
	if h.tracks[rule] == nil {
		h.tracks[rule] = &track{fired: -1}
	}
	return h.tracks[rule]
}

func (h *history) add(age time.Duration, c status.Cluster) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, rule := range c.Rules {
		t := h.trackOf(rule.Name)
		t.samples = append(t.samples, t.next(age, rule, c.Unsettled))
		if !c.Unsettled {
			t.fired = rule.Firings
		}
	}
	for name, t := range h.tracks {
		t.samples = slices.DeleteFunc(t.samples, func(s sample) bool { return s.age() <= age-historySpan })
		if len(t.samples) == 0 {
			delete(h.tracks, name)
		}
	}
	h.interval = leastInterval
	for int(historySpan/h.interval)*len(c.Rules) > maxSamples {
		h.interval += leastInterval
	}
}

// next returns the sample that follows the last. While a slot changes hands its firings are counted twice or not at all,
// so they are left to the first sample after that.
func (t *track) next(age time.Duration, rule status.Rule, isUnsettled bool) sample {
	s := sample{second: int32((age + time.Second - 1) / time.Second), sessions: float32(rule.Sessions), bytes: float32(rule.Bytes)}
	if t.fired >= 0 && !isUnsettled {
		s.firings = float32(max(0, rule.Firings-t.fired))
	}
	return s
}

func (s sample) age() time.Duration { return time.Duration(s.second) * time.Second }

// chart draws a rule's history up to a moment, with its figures then, which may be nil.
func (h *history) chart(name string, now status.Cluster, figures *status.Rule) chart {
	h.mu.Lock()
	defer h.mu.Unlock()
	t, age := h.tracks[name], max(0, now.Time.Sub(h.began))
	if t == nil {
		t = &track{fired: -1}
	}
	c := newChart(h.began, age, h.interval)
	for _, s := range t.samples {
		c.add(s)
	}
	if figures != nil {
		c.add(t.next(age, *figures, now.Unsettled))
	}
	return c
}
