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
func (r *Router) Route(e *Event, arena []Hit) []Hit {
	start := len(arena)
	r.env.This = value.OfRecord(e.Fields)
	arena = r.program.types[e.Type].alphas.match(arena, e.Fields, r)
	r.Counts.DivisionsByZero += r.env.DivisionsByZero
	r.env.DivisionsByZero = 0
	if len(arena) == start {
		e.Hits = nil
		return arena
	}
	if len(arena) > start+1 {
		slices.SortFunc(arena[start:], func(a, b Hit) int { return int(a.input - b.input) })
	}
	arena = arena[:start+r.hashKeys(arena[start:], e)]
	e.Hits = arena[start:len(arena):len(arena)]
	return arena
}

// hashKeys gives each hit the hash of its key, and drops those whose key is missing. It returns how many are left.
func (r *Router) hashKeys(hits []Hit, e *Event) int {
	fields := e.Fields
	var hash uint32
	left, hashedAs, lacking, missedBy := 0, int32(-1), -1, -1
	for _, hit := range hits {
		in := &r.program.inputs[hit.input]
		if in.keying != hashedAs {
			hash, lacking = r.hashKey(fields, in.key)
			hashedAs = in.keying
		}
		if lacking < 0 {
			hits[left] = Hit{hit.input, hash}
			left++
		} else if in.rule != missedBy && in.sources != 0 {
			r.Counts.MissingKeys++
			r.Counts.Keyless.add(Lack{in.rule, e.Type, lacking})
			missedBy = in.rule
		}
	}
	return left
}

// hashKey returns the hash of a key, or else the first of its fields that has no value.
func (r *Router) hashKey(fields []value.Value, key []int) (hash uint32, lacking int) {
	if len(key) == 1 && fields[key[0]].Kind() == value.String {
		return uint32(keys.Hash(fields[key[0]].Str())), -1
	}
	if lacking := lackingKey(fields, key); lacking >= 0 {
		return 0, lacking
	}
	r.keys.Reset()
	return uint32(keys.Hash(r.keys.Of(fields, key))), -1
}

// Address returns where in a cluster one of an event's hits is to be run.
func (r *Router) Address(e *Event, hit Hit) Address {
	in := &r.program.inputs[hit.input]
	address := in.Address
	if in.hashed {
		address.Hash = r.keys.Route(e.Fields, in.key)
	}
	return address
}

// Fault returns the cause of an overflow that Route has met since the last call, or "".
func (r *Router) Fault() string {
	cause := r.env.Fault
	r.env.Fault = ""
	return cause
}
