package engine

import (
	"slices"

	"cep/compiler/eval"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/sieve"
)

// A Router takes events through the alpha nodes. It serves one goroutine, and allocates nothing.
type Router struct {
	Counts Counts

	program *Program
	env     eval.Env
	keys    keys.Builder
	sieving sieve.Scratch
}

// NewRouter returns a router for the program.
func (p *Program) NewRouter() *Router { return &Router{program: p} }

// Route appends the event's hits to arena, and sets e.Hits to them. An event with none is needed by no rule.
func (r *Router) Route(e *Event, arena []Hit) []Hit { return r.routeEmitted(e, arena, -1) }

// routeEmitted is Route for an event that a stage has emitted. Hits in that stage get no hash, as they stay on its shard.
func (r *Router) routeEmitted(e *Event, arena []Hit, stage int) []Hit {
	start := len(arena)
	r.env.This = value.OfRecord(e.Fields)
	arena = r.program.types[e.Type].alphas.match(arena, &r.env, &r.sieving)
	r.Counts.DivisionsByZero += r.env.DivisionsByZero
	r.env.DivisionsByZero = 0
	if len(arena) == start {
		e.Hits = nil
		return arena
	}
	if len(arena) > start+1 {
		slices.SortFunc(arena[start:], func(a, b Hit) int { return int(a.input - b.input) })
	}
	arena = arena[:start+r.address(arena[start:], e, stage)]
	e.Hits = arena[start:len(arena):len(arena)]
	return arena
}

// address gives each hit the hash of its key, and drops those whose key is missing. It returns how many are left.
func (r *Router) address(hits []Hit, e *Event, stage int) int {
	fields := e.Fields
	var hash uint16
	left, hashedAs, missedBy := 0, int32(-1), -1
	for _, hit := range hits {
		in := &r.program.inputs[hit.input]
		if lacking := lackingKey(fields, in.key); lacking >= 0 {
			if in.rule != missedBy && in.sources != 0 {
				r.Counts.MissingKeys++
				r.Counts.Keyless.add(Lack{in.rule, e.Type, lacking})
				missedBy = in.rule
			}
			continue
		}
		if in.hashed && in.Stage != stage {
			if in.keying != hashedAs {
				hash, hashedAs = r.keys.Route(fields, in.key), in.keying
			}
			hit.hash = hash
		}
		hits[left] = hit
		left++
	}
	return left
}

// Fault returns the cause of an overflow that Route has met since the last call, or "".
func (r *Router) Fault() string {
	cause := r.env.Fault
	r.env.Fault = ""
	return cause
}
