package sequence

import (
	"slices"

	"cep/compiler/network"
)

// A node is part of a pattern's tree. `on A then B{2,} then C or D` is
//
//	chain(atom A, repeat(atom B), either(atom C, atom D))
type node struct {
	kind     nodeKind
	parts    []*node
	source   int          // of an atom
	min, max int          // of a repeat
	many     bool         // it is a repeat whose names are collections
	mode     network.Mode // which events may be its first
	no       Set          // the sources of each `then no` that follows it
}

type nodeKind uint8

const (
	atom nodeKind = iota
	chain
	repeat
	either
	both
)

func treeOf(seq *network.Sequence) *node {
	root := &node{kind: chain}
	for _, s := range seq.Steps {
		n := &node{kind: either, mode: s.Mode, no: SetOf(s.No...)}
		for _, source := range s.Sources {
			n.parts = append(n.parts, &node{kind: atom, source: source})
		}
		switch {
		case s.All:
			n.kind = both
		case len(s.Sources) == 1:
			n.kind, n.min, n.max, n.many = repeat, s.Min, s.Max, s.Many
		}
		root.parts = append(root.parts, n)
	}
	return root
}

// sources returns those of the atoms under a node.
func (n *node) sources() Set {
	if n.kind == atom {
		return SetOf(n.source)
	}
	var set Set
	for _, part := range n.parts {
		set |= part.sources()
	}
	return set
}

// A step is a node at which attempts take events, counting them.
type step struct {
	mode      network.Mode
	sources   Set
	all, many bool
	min, max  int // of events, so for `and` the number of sources
	no        Set
	follow
	// Its states: below the minimum, with the minimum and room for more, and full.
	below, enough, full stateNumber
}

// A follow is what may come after some point of a pattern.
type follow struct {
	ahead []*step // farthest first, which is the order of their claims on an event
	final bool    // nothing need come
}

// link makes the steps of a node, given what follows it, and returns what follows the point before it.
func (p *Pattern) link(n *node, after follow) follow {
	if n.kind == chain {
		for _, part := range slices.Backward(n.parts) {
			after = p.link(part, after)
		}
		return after
	}
	st := &step{mode: n.mode, sources: n.sources(), many: n.many, min: 1, max: 1, no: n.no, follow: after}
	switch n.kind {
	case repeat:
		st.min, st.max = n.min, n.max
	case both:
		st.all, st.min, st.max = true, len(n.parts), len(n.parts)
	}
	p.steps = slices.Insert(p.steps, 0, st)
	if st.min == 0 {
		return follow{append(slices.Clip(after.ahead), st), after.final}
	}
	return follow{ahead: []*step{st}}
}
