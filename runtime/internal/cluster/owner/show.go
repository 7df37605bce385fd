package owner

import "cep/runtime/internal/cluster/health"

// show puts up the slot's figures.
func (o *owner) show() {
	o.countRefused()
	o.Node.Health.AddTally(o.slot.TakeLate())
	o.Node.Health.SetGauge(o, health.SlotGauge(o.slot))
}

// countRefused tells the slot what only its sink knows.
func (o *owner) countRefused() {
	o.slot.CountRefused(o.sink.refused)
	o.sink.refused = 0
}
