package engine

import (
	"fmt"
	"slices"

	"cep/compiler/network"
)

// A namedKind is a kind of thing that `@was` can rename.
type namedKind struct {
	word  string
	names func(*network.Network) []names
	was   func(*network.Program, int) *string
	print func(*network.Network, int) network.Fingerprint // nil for events, which show in those of their readers
}

var namedKinds = []namedKind{
	{"event", namesOfTypes, func(p *network.Program, i int) *string { return &p.Types[i].Was }, nil},
	{
		"rule", namesOfRules, func(p *network.Program, i int) *string { return &p.Rules[i].Was },
		func(net *network.Network, i int) network.Fingerprint { return net.Plans[i].Fingerprint },
	},
	{
		"state", namesOfStates, func(p *network.Program, i int) *string { return &p.States[i].Was },
		func(net *network.Network, i int) network.Fingerprint { return net.StatePrints[i] },
	},
	{
		"table", namesOfTables, func(p *network.Program, i int) *string { return &p.Tables[i].Was },
		func(net *network.Network, i int) network.Fingerprint { return net.TablePrints[i] },
	},
}

// Differences says in a few words each what a program has added, changed, renamed and removed.
func Differences(old, next *network.Network) (said []string) {
	for _, kind := range namedKinds {
		before, after := kind.names(old), kind.names(next)
		pairs := pair(before, after)
		for i, j := range pairs {
			switch owner := (Owner{kind.word, after[i].name}); {
			case j >= 0 && before[j].name != owner.Name:
				said = append(said, fmt.Sprintf("renamed %s %s to %s", kind.word, before[j].name, owner.Name))
			case kind.print == nil || owner.Name == "":
			case j < 0:
				said = append(said, "added "+owner.String())
			case kind.print(old, j) != kind.print(next, i):
				said = append(said, "changed "+owner.String())
			}
		}
		for j, n := range before {
			if kind.print != nil && n.name != "" && !slices.Contains(pairs, j) {
				said = append(said, "removed "+Owner{kind.word, n.name}.String())
			}
		}
	}
	return said
}

// EncodeWithoutWas returns bytes that two programs share if they differ in nothing but `@was`.
func EncodeWithoutWas(net *network.Network) []byte {
	p, _ := network.Decode(network.Encode(net.Program)) // a copy, which cannot fail
	for _, kind := range namedKinds {
		for i := range kind.names(net) {
			*kind.was(p, i) = ""
		}
	}
	p.Version = 0
	return network.Encode(p)
}

// A Lineage follows the names of one program through the versions after it.
type Lineage struct {
	first, last *network.Network
	now         map[Owner]string // what each of the first's is called in the last; empty if that has none
}

// NewLineage starts at a program.
func NewLineage(first *network.Network) *Lineage {
	l := &Lineage{first: first, last: first, now: map[Owner]string{}}
	for _, kind := range namedKinds {
		for _, n := range kind.names(first) {
			if n.name != "" {
				l.now[Owner{kind.word, n.name}] = n.name
			}
		}
	}
	return l
}

// Follow goes on to the next version. What has lost its successor takes up with whatever is new under its first name,
// since the version that dropped it may have been replaced before it ran.
func (l *Lineage) Follow(next *network.Network) {
	successors, isNew := map[Owner]string{}, map[Owner]bool{}
	for _, kind := range namedKinds {
		before, after := kind.names(l.last), kind.names(next)
		for i, j := range pair(before, after) {
			if j < 0 {
				isNew[Owner{kind.word, after[i].name}] = true
			} else {
				successors[Owner{kind.word, before[j].name}] = after[i].name
			}
		}
	}
	for first, name := range l.now {
		l.now[first] = successors[Owner{first.Kind, name}]
		if l.now[first] == "" && isNew[first] {
			l.now[first] = first.Name
		}
	}
	l.last = next
}

// Origin returns what an owner of the last program was in the first, if it was there.
func (l *Lineage) Origin(o Owner) (Owner, bool) {
	for first, name := range l.now {
		if first.Kind == o.Kind && name == o.Name {
			return first, true
		}
	}
	return Owner{}, false
}

// Undo takes the first program's .cepx file, and returns it with the `@was` that it needs to go on from the last.
func (l *Lineage) Undo(file []byte) ([]byte, error) {
	p, err := network.Decode(file)
	if err != nil {
		return nil, err
	}
	rewritten := false
	for _, kind := range namedKinds {
		last, written := kind.names(l.last), kind.names(l.first)
		needed := make([]names, len(written))
		for i, n := range written {
			needed[i].name = n.name
			if l.now[Owner{kind.word, n.name}] != n.name {
				needed[i].was = l.now[Owner{kind.word, n.name}]
			}
		}
		pairs := pair(last, needed)
		for i, n := range needed {
			// The last has this very `@was`, so it counts as done. That happens where two have swapped names.
			if n.was != "" && (pairs[i] < 0 || last[pairs[i]].name != n.was) {
				return nil, fmt.Errorf("the %s %s has swapped names with %s, which one step cannot undo: deploy the present rules without their @was first", kind.word, n.name, n.was)
			}
		}
		if slices.Equal(pairs, pair(last, written)) {
			continue
		}
		for i, n := range needed {
			*kind.was(p, i), rewritten = n.was, true
		}
	}
	if !rewritten {
		return file, nil
	}
	return network.Encode(p), nil
}

// LacksPart reports whether the program has a rule of that name, and the rule has no such part.
func (p *Program) LacksPart(part PartName) bool {
	return slices.ContainsFunc(p.rules, func(r *ruleCode) bool {
		return part.Owner == Owner{"rule", r.Name} && !slices.Contains(r.partNames(), part.Part)
	})
}
