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
	env     eval.Env      // with the event at hand
	fields  []value.Value // of that
	hits    []Hit
	keys    keys.Builder
	sieving sieve.Scratch
}

// NewRouter returns a router for the program.
func (p *Program) NewRouter() *Router {
	return &Router{program: p, hits: make([]Hit, 0, 8)} // a line of the cache, which no other thread's router shares
}

// Route appends the event's hits to arena, and sets e.Hits to them. An event with none is needed by no rule.
func (r *Router) Route(e *Event, arena []Hit) []Hit {
	r.Match(e)
	arena = append(arena, e.Hits...)
	e.Hits = arena[len(arena)-len(e.Hits) : len(arena) : len(arena)]
	return arena
}

// Match is Route for a caller that needs the hits only until the router's next call.
func (r *Router) Match(e *Event) {
	r.fields, r.env.This = e.Fields, value.OfRecord(e.Fields)
	r.hits = r.hits[:0]
	r.program.types[e.Type].alphas.match(r)
	if r.env.DivisionsByZero > 0 {
		r.Counts.DivisionsByZero += r.env.DivisionsByZero
		r.env.DivisionsByZero = 0
	}
	if len(r.hits) == 1 {
		// One hit with one string for a key is by far the commonest, and needs nothing more.
		if key := r.program.inputs[r.hits[0].input].key; len(key) == 1 && e.Fields[key[0]].Kind() == value.String {
			r.hits[0].hash = keys.Hash(e.Fields[key[0]].Str())
			e.Hits = r.hits
			return
		}
	}
	if len(r.hits) > 0 {
		r.hashKeys(e)
	}
	e.Hits = r.hits
}

// hashKeys puts the hits in order, gives each the hash of its key, and drops those whose key is missing.
func (r *Router) hashKeys(e *Event) {
	slices.SortFunc(r.hits, func(a, b Hit) int { return int(a.input - b.input) })
	var hash uint32
	left, hashedAs, lacking, missedBy := 0, int32(-1), -1, -1
	for _, hit := range r.hits {
		in := &r.program.inputs[hit.input]
		if in.keying != hashedAs {
			hashedAs, lacking = in.keying, lackingKey(e.Fields, in.key)
			if lacking < 0 {
				r.keys.Reset()
				hash = keys.Hash(r.keys.Of(e.Fields, in.key))
			}
		}
		if lacking < 0 {
			r.hits[left] = Hit{hit.input, hash}
			left++
		} else if in.rule != missedBy && in.sources != 0 {
			r.Counts.MissingKeys++
			r.Counts.Keyless.add(Lack{in.rule, e.Type, lacking})
			missedBy = in.rule
		}
	}
	r.hits = r.hits[:left]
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
	if cause != "" {
		r.env.Fault = ""
	}
	return cause
}
