// Package sieve rules out, with one search of each text, the alpha nodes whose patterns an event cannot match.
//
// A node's guard is some of its constant patterns, of which at least one must match for the node to pass:
//
//	contains(lower(cmd), "curl") or ends_with(image, ".ps1")    both patterns
//	ends_with(image, "cmd.exe") and contains(cmd, "whoami")     either one, so the rarer
//
// The guards' patterns on one text make one [pattern.Index], and their networks one trie. An event's candidates are
// the nodes that these name, and those that have no guard. Candidates then make all their tests as they would without
// a sieve, and in the same order, so a sieve need only be sure of what it rules out.
//
// A node that is ruled out must also have had no fault to report. So a guard stands only behind tests that are quiet,
// which is to say that they can neither fault nor divide by zero. A text itself need not be quiet, and strings.fold(x)
// is not: the sieve works it out, and if that meets anything, every node is a candidate.
package sieve

import (
	"slices"
	"sync"

	"cep/compiler/eval"
	"cep/internal/aho"
	"cep/internal/cidr"
	"cep/internal/pattern"
)

// A Sieve picks the candidates among some nodes, which it knows by their places. Goroutines may share it.
type Sieve struct {
	searches  []search
	unguarded []int32
	all       []int32
}

// A search looks for the guards' patterns and networks in one text.
type search struct {
	text   eval.Func
	sought func() *sought // made on first use, since few events may come this way
}

type sought struct {
	patterns *pattern.Index     // or nil
	networks *cidr.Map[[]int32] // or nil
}

// A Scratch is room for a sieve's work. It serves one goroutine.
type Scratch struct {
	env        eval.Env // apart from the caller's, which is to hear only of what the nodes meet
	patterns   pattern.Scratch
	found      aho.Set
	candidates []int32
}

// Candidates returns, in ascending order, the nodes that env.This might pass or meet a fault in.
// They are good until the scratch is used again.
func (s *Sieve) Candidates(env *eval.Env, room *Scratch) []int32 {
	room.found.Reset(len(s.all))
	room.env.This, room.env.Fault, room.env.DivisionsByZero = env.This, "", 0
	for i := range s.searches {
		if text := s.searches[i].text(&room.env); !text.IsMissing() {
			s.searches[i].sought().find(text.Str(), room)
		}
	}
	switch {
	case room.env.Fault != "" || room.env.DivisionsByZero > 0:
		return s.all
	case len(room.found.Members) == 0:
		return s.unguarded
	}
	room.candidates = merge(room.candidates[:0], s.unguarded, room.found.Sorted())
	return room.candidates
}

func (s *sought) find(text string, room *Scratch) {
	if s.patterns != nil {
		room.found.AddAll(s.patterns.Search(text, &room.patterns))
	}
	if s.networks == nil {
		return
	}
	if address, ok := cidr.Address(text); ok {
		for nodes := range s.networks.Holding(address) {
			room.found.AddAll(nodes)
		}
	}
}

// merge appends two sorted lists as one. It is quickest if the second is the shorter.
func merge(dst, many, few []int32) []int32 {
	for _, n := range few {
		before, _ := slices.BinarySearch(many, n)
		dst, many = append(append(dst, many[:before]...), n), many[before:]
	}
	return append(dst, many...)
}

// Sieve returns a sieve for the nodes, or nil if it could rule none of them out.
func (s *Survey) Sieve(c *eval.Compiler) *Sieve {
	sieve, guarded := new(Sieve), make(map[*subject][]use)
	for i, node := range s.nodes {
		sieve.all = append(sieve.all, int32(i))
		g, ok := s.guardOfAll(node)
		if !ok {
			sieve.unguarded = append(sieve.unguarded, int32(i))
		}
		for _, test := range g {
			guarded[test.subject] = append(guarded[test.subject], use{test, int32(i)})
		}
	}
	if len(sieve.unguarded) == len(s.nodes) {
		return nil
	}
	for _, subject := range s.subjects {
		if uses := guarded[subject]; len(uses) > 0 || s.searches(subject) && !subject.quiet {
			sieve.searches = append(sieve.searches, search{c.Func(subject.text), sync.OnceValue(func() *sought { return seek(uses) })})
		}
	}
	return sieve
}

// A use is a test in the guard of a node.
type use struct {
	*test
	node int32
}

func seek(uses []use) *sought {
	s := new(sought)
	var entries []pattern.Entry
	for _, u := range uses {
		for _, p := range u.patterns() {
			entries = append(entries, pattern.Entry{Pattern: p, Number: u.node})
		}
		for _, network := range u.networks() {
			if s.networks == nil {
				s.networks = new(cidr.Map[[]int32])
			}
			s.networks.Put(network, append(s.networks.Get(network), u.node))
		}
	}
	if entries != nil {
		s.patterns = pattern.NewIndex(entries)
	}
	return s
}
