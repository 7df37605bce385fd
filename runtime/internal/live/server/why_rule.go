package server

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/driver"
	"cep/runtime/internal/live/journal"
)

// placesOfRule returns the place of a rule in the program of each of some full checkpoints, or -1.
// From the last program that has the name, it follows the rule's renamings both ways.
func placesOfRule(past *journal.Snapshot, bases []journal.Checkpoint, name string) ([]int, error) {
	edits, last := make([]*engine.Edit, len(bases)), -1 // each leads to its base's program
	var before *engine.Program
	for i, base := range bases {
		program, err := programAt(past, base)
		if err == nil {
			edits[i], err = engine.NewEdit(cmp.Or(before, program), program, engine.EditOptions{})
		}
		if err != nil {
			return nil, err
		}
		before = program
		if placeOfRule(program, name) >= 0 {
			last = i
		}
	}
	if last < 0 {
		return nil, noRule(before, name)
	}
	places := make([]int, len(bases))
	for i, name := last, name; i >= 0; i-- {
		places[i] = placeOfRule(edits[i].Next, name)
		name = cmp.Or(changeOfRule(edits[i], func(c engine.Change) bool { return c.Name == name }).Was, name)
	}
	for i := last + 1; i < len(bases); i++ {
		name = cmp.Or(changeOfRule(edits[i], func(c engine.Change) bool { return c.Was == name }).Name, name)
		places[i] = placeOfRule(edits[i].Next, name)
	}
	return places, nil
}

var errFound = errors.New("found")

func programAt(past *journal.Snapshot, base journal.Checkpoint) (program *engine.Program, err error) {
	err = past.Records(base.Number, base.Number, func(first []byte) error {
		program, _, err = driver.ProgramIn(first)
		return cmp.Or(err, errFound)
	})
	if errors.Is(err, errFound) {
		return program, nil
	}
	return nil, cmp.Or(err, journal.ErrDamaged)
}

func placeOfRule(p *engine.Program, name string) int {
	return slices.IndexFunc(p.Net.Rules, func(r *network.Rule) bool { return r.Name == name })
}

// changeOfRule returns the one that fits, or an empty one.
func changeOfRule(edit *engine.Edit, fits func(engine.Change) bool) engine.Change {
	for _, c := range edit.Changes {
		if c.Kind == "rule" && fits(c) {
			return c
		}
	}
	return engine.Change{}
}

func noRule(p *engine.Program, name string) error {
	var names []string
	for _, rule := range p.Net.Rules {
		names = append(names, rule.Name)
	}
	return live.UsageError(fmt.Sprintf("there is no rule %q; the program has %s", name, strings.Join(names, ", ")))
}
