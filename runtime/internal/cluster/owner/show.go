package owner

import (
	"cep/runtime/internal/cluster/health"
	"cep/runtime/internal/cluster/status"
)

// show puts up the slot's figures.
func (o *owner) show() {
	s := o.slot.Status()
	g := health.Gauge{HeldBytes: s.HeldBytes, Counts: status.Counts{
		Results: s.Results - o.sink.refused, Late: s.Late, Malformed: s.Rejected + o.sink.refused, Faults: s.Faults, Repeats: s.Repeats,
		MissingKeys: s.MissingKeys, DivisionsByZero: s.DivisionsByZero, CutShort: s.CutShort,
	}}
	if program := o.slot.Program(); program != nil {
		g.Rules, g.Usage = program.Net.Rules, o.slot.Usage()
	}
	o.Node.Health.SetGauge(o, g)
}
