package health

import (
	"cep/compiler/network"
	"cep/runtime/internal/cluster/slot"
	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/engine"
)

// A Gauge is what one slot or one consumer has done and holds.
type Gauge struct {
	Counts    status.Counts // in this process
	HeldBytes int64

	// Only a slot has these.
	fired  map[string]int64 // in this process, by rule
	totals *slot.Counts
	rules  []*network.Rule
	usage  []engine.Usage // one for each rule
}

// SlotGauge reads a slot, on the goroutine that runs it.
func SlotGauge(s *slot.Slot) Gauge {
	done := s.Done()
	g := Gauge{Counts: countsOf(&done), HeldBytes: s.Status().HeldBytes, fired: done.Firings, totals: new(s.Totals())}
	if program := s.Program(); program != nil {
		g.rules, g.usage = program.Net.Rules, s.Usage()
	}
	return g
}

func countsOf(c *slot.Counts) status.Counts {
	return status.Counts{
		Results: c.Results, Late: c.Late, Malformed: c.Rejected, Ahead: c.Ahead, Stranded: c.Stranded, Undeliverable: c.Refused,
		Faults: c.Faults, Repeats: c.Repeats, MissingKeys: c.MissingKeys, DivisionsByZero: c.DivisionsByZero, CutShort: c.CutShort,
	}
}

// SetGauge puts up a gauge in place of the last with that key.
func (r *Registry) SetGauge(key any, g Gauge) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.gauges[key] = g
}

// Retire takes down a gauge, and keeps what it has counted in this process, so that no counter falls.
func (r *Registry) Retire(key any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.retired.addDone(r.gauges[key])
	delete(r.gauges, key)
}

func (g *Gauge) addDone(other Gauge) {
	g.Counts.Add(other.Counts)
	if g.fired == nil {
		g.fired = map[string]int64{}
	}
	for rule, firings := range other.fired {
		g.fired[rule] += firings
	}
}

// addUpGauges needs the lock.
func (r *Registry) addUpGauges(n *status.Node) {
	var done Gauge
	done.addDone(r.retired)
	n.Totals = new(status.Totals)
	places := map[string]int{}
	for _, g := range r.gauges {
		done.addDone(g)
		n.HeldBytes += g.HeldBytes
		if g.totals != nil {
			n.Totals.Slots++
			n.Totals.Counts.Add(countsOf(g.totals))
		}
		for i, u := range g.usage {
			name := g.rules[i].Name
			if _, ok := places[name]; !ok {
				places[name] = len(n.Rules)
				n.Rules = append(n.Rules, status.Rule{Name: name})
			}
			rule := &n.Rules[places[name]]
			rule.Firings += g.totals.Firings[name]
			rule.Sessions += int64(u.Sessions)
			rule.Spilled += int64(u.Spilled)
			rule.Waiting += int64(u.Waiting)
			rule.Bytes += u.Bytes
		}
	}
	n.Counts, n.Fired = done.Counts, done.fired
}
