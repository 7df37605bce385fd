package status

import (
	"fmt"
	"slices"
	"time"

	"cep/internal/phrase"
)

// A Channel says how well an input channel's lateness fits its events.
type Channel struct {
	Name     string  `json:"name"`
	Lateness float64 `json:"lateness_seconds"`
	Needed   float64 `json:"needed_lateness_seconds"` // to admit all of the last hour's events, rounded up
	Late     int64   `json:"late_last_minute"`
	Passive  bool    `json:"passive,omitempty"` // its late events are no problem
	// Stalled is set if its steady input has stopped: it is for how much longer the clock waits for that to return.
	Stalled float64 `json:"stalled_wait_seconds,omitempty"`
}

// A Lateness is one node's share of a [Channel]'s figures.
type Lateness struct {
	Channel string  `json:"channel"`
	Needed  float64 `json:"needed_lateness_seconds"`
	Late    int64   `json:"late_last_minute"`
}

// addUpLateness gives the cluster a clock of its own, whose channels have the figures of all nodes.
func (c *Cluster) addUpLateness() {
	if c.Clock == nil {
		return
	}
	c.Clock = new(*c.Clock)
	channels := slices.Clone(c.Clock.Channels)
	for _, n := range c.Nodes {
		for _, seen := range n.Lateness {
			if i := slices.IndexFunc(channels, func(c Channel) bool { return c.Name == seen.Channel }); i >= 0 {
				channels[i].Needed, channels[i].Late = max(channels[i].Needed, seen.Needed), channels[i].Late+seen.Late
			}
		}
	}
	c.Clock.Channels = channels
}

// Problem returns what an operator is to be told of a channel, or "".
func (c *Channel) Problem() string {
	if c.Late == 0 || c.Passive {
		return ""
	}
	count := phrase.Count(c.Late, "late event")
	cure := "its rejected input says why"
	if c.Needed > c.Lateness {
		cure = fmt.Sprintf("its lateness is %s, and %s would have admitted all of the last hour's", SecondsText(c.Lateness), SecondsText(c.Needed))
	}
	return fmt.Sprintf("channel %s had %s in the last minute, which can make an absence fire falsely: %s", c.Name, count, cure)
}

// StalledWait says what a clock waits for whose steady input has stopped, in words that follow "waiting for".
func StalledWait(input string, left time.Duration) string {
	return fmt.Sprintf("%s, whose steady events have stopped: it counts as stalled for another %v, and then as idle", input, max(left.Round(time.Second), time.Second))
}

// SecondsText spells a channel's lateness as a program would.
func SecondsText(seconds float64) string {
	return phrase.Duration(int64(time.Duration(min(seconds, maxSeconds) * float64(time.Second)).Round(time.Microsecond)))
}

// maxSeconds is about the longest that a duration holds.
const maxSeconds = 9e9
