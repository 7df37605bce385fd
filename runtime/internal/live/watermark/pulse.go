package watermark

import (
	"time"

	"cep/runtime/internal/engine/order"
)

const (
	// Stall is for how long a steady source that has stopped is taken to have stalled.
	Stall = int64(30 * time.Second)
	// steadyAfter is how long events must keep coming to be steady, and steadyAgain how long after a stall.
	steadyAfter = int64(10 * time.Second)
	steadyAgain = int64(time.Second)
	// steadyGap is the longest pause among steady events. It leaves room for a sender that flushes each second.
	steadyGap = int64(2 * time.Second)
)

// A Pulse tells whether a source's events are steady. It is of a whole topic or pattern of files,
// since one of their parts may fall silent for any reason.
type Pulse struct {
	Heard  int64 // when it last gave an event
	Since  int64 // from when it had given them with no pause
	Steady bool
}

// NewPulse returns the pulse of a source that has given nothing.
func NewPulse() Pulse { return Pulse{Heard: order.Start, Since: order.Start} }

// Hear notes that events have come.
func (p *Pulse) Hear(now int64) {
	if now > order.Add(p.Heard, steadyGap) {
		p.Steady = p.IsSteady() && now < order.Add(p.Heard, Stall)
		p.Since = now
	}
	p.Heard = max(p.Heard, now)
	p.Steady = p.Steady || p.Heard >= order.Add(p.Since, steadyAfter)
}

// Overlook keeps a time in which nobody was listening from counting as a pause. The source is known to have been silent
// only up to silentUntil. Unless that was a pause already, the pulse is moved on as if its last event had just come.
func (p *Pulse) Overlook(silentUntil, now int64) {
	if pause := order.Add(p.Heard, steadyGap); p.Heard != order.Start && silentUntil <= pause && now > pause {
		p.Since, p.Heard = p.Since+now-p.Heard, now
	}
}

// IsSteady reports whether a silence from Heard on is more likely a stall than the end.
func (p *Pulse) IsSteady() bool { return p.Steady && p.Heard >= order.Add(p.Since, steadyAgain) }

// StalledUntil returns when a silence from Heard on no longer counts as a stall.
func (p *Pulse) StalledUntil() int64 { return order.Add(p.Heard, Stall) }

// Stop returns the time at which a source that has stalled holds the clock. That is just past its own newest time, so that
// the events which it gave take effect. If all sources fell silent with it, it is just past the newest time of all.
// Heard is when any source last gave an event.
func (p *Pulse) Stop(own, all, heard, idle int64) int64 {
	if heard < order.Add(p.Heard, idle) {
		return order.Add(all, 1)
	}
	return order.Add(own, 1)
}
