package console

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// mostBars is how many a plot has once it spans the whole history.
	mostBars = 60
	// leastSpan is that of a young process's plots, which then grow to the history's.
	leastSpan = 5 * time.Minute
)

// A chart is one rule's history, in bars of equal width. The last is the one that is still filling.
type chart struct {
	Bars  []bar
	Width time.Duration
	first int // the number of the first bar. Bar n has the samples up to n widths after the history began
}

// A bar has the sum of its samples' firings, and the most of their sessions and bytes.
type bar struct {
	End                      time.Time
	IsSampled                bool
	Firings, Sessions, Bytes int64
}

func newChart(began time.Time, age, interval time.Duration) chart {
	span := min(max(age, leastSpan), historySpan)
	c := chart{Width: interval * time.Duration(timesIn(span/mostBars, interval))}
	c.Bars = make([]bar, timesIn(span, c.Width))
	c.first = timesIn(age, c.Width) - len(c.Bars) + 1
	for i := range c.Bars {
		c.Bars[i].End = began.Add(min(age, time.Duration(c.first+i)*c.Width))
	}
	return c
}

// timesIn divides, and rounds up.
func timesIn(whole, part time.Duration) int { return int((whole + part - 1) / part) }

func (c chart) add(s sample) {
	if i := timesIn(s.age(), c.Width) - c.first; i >= 0 && i < len(c.Bars) {
		b := &c.Bars[i]
		b.IsSampled, b.Firings = true, b.Firings+int64(s.firings)
		b.Sessions, b.Bytes = max(b.Sessions, int64(s.sessions)), max(b.Bytes, int64(s.bytes))
	}
}

func (c chart) Span() time.Duration { return time.Duration(len(c.Bars)) * c.Width }

// Sampled returns the bars that have figures, newest first.
func (c chart) Sampled() []bar {
	bars := slices.DeleteFunc(slices.Clone(c.Bars), func(b bar) bool { return !b.IsSampled })
	slices.Reverse(bars)
	return bars
}

// A plot is one of a chart's figures as a path of SVG, in a box that is one unit wide for each bar, and 100 high.
type plot struct {
	Bars      int
	Path      string
	Sum, Most int64
}

// Firings are counts, so their bars stand apart. The others are levels, and run together.
func (c chart) Firings() plot  { return c.plot(0.75, func(b bar) int64 { return b.Firings }) }
func (c chart) Sessions() plot { return c.plot(1, func(b bar) int64 { return b.Sessions }) }
func (c chart) Memory() plot   { return c.plot(1, func(b bar) int64 { return b.Bytes }) }

func (c chart) plot(width float64, figure func(bar) int64) plot {
	const lowest = 4 // so that a single firing shows beside a thousand
	p := plot{Bars: len(c.Bars)}
	for _, b := range c.Bars {
		p.Sum, p.Most = p.Sum+figure(b), max(p.Most, figure(b))
	}
	var path strings.Builder
	for i, b := range c.Bars {
		if n := figure(b); n > 0 {
			fmt.Fprintf(&path, "M%d 100v-%dh%gV100z", i, max(lowest, 100*n/p.Most), width)
		}
	}
	p.Path = path.String()
	return p
}
