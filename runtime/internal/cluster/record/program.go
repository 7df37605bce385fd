package record

import (
	"fmt"
	"slices"

	"cep/compiler/network"
	"cep/runtime/internal/engine"
)

// Programs returns the program of a version that has been deployed. It may block while it fetches one.
type Programs func(version int) (*engine.Program, error)

// Load names the version in its error.
func (load Programs) Load(version int) (*engine.Program, error) {
	program, err := load(version)
	if err != nil {
		return nil, fmt.Errorf("loading version %d of the program: %w", version, err)
	}
	return program, nil
}

// Of returns the programs of a tick's versions.
func (load Programs) Of(tick *Tick) (programs []*engine.Program, err error) {
	for _, v := range tick.Versions {
		program, err := load(v.Number)
		if err != nil {
			return nil, err
		}
		programs = append(programs, program)
	}
	return programs, nil
}

// Resets returns the names that deploys have asked to empty, after one version and up to another.
type Resets func(from, to int) []string

// Lateness returns how far behind a channel's events may be, given that of those which declare none.
func Lateness(c *network.Channel, undeclared int64) int64 {
	if c.Lateness < 0 {
		return undeclared
	}
	return c.Lateness
}

// IsPrompt reports whether a channel's events of a type go to their tables as they come, wherever the clock stands.
// Those of a passive channel do that have no time of their own, since that of their arrival may be far ahead of it.
func IsPrompt(c *network.Channel, typ *network.EventType) bool { return c.Passive && typ.Untimed }

// Reads reports whether a program has a channel from the topic.
func Reads(p *engine.Program, topic string) bool {
	return slices.ContainsFunc(p.Net.Channels, func(c *network.Channel) bool { return c.From == topic })
}

// FillsTable reports whether a topic has events for one of a program's live tables.
func FillsTable(p *network.Program, topic string) bool {
	return slices.ContainsFunc(p.Tables, func(t *network.Table) bool { return !t.Fixed && carries(p, topic, t.Type) })
}

// FeedsRule reports whether a topic has events for a source of one of a program's rules.
func FeedsRule(p *network.Program, topic string) bool {
	return slices.ContainsFunc(p.Rules, func(r *network.Rule) bool {
		return slices.ContainsFunc(r.Sources, func(s *network.Source) bool { return carries(p, topic, s.Type) })
	})
}

func carries(p *network.Program, topic string, typ int) bool {
	return slices.ContainsFunc(p.Channels, func(c *network.Channel) bool { return c.From == topic && slices.Contains(c.Types, typ) })
}

// TopicsOf returns the topics that any of the programs reads, and those that any writes, sorted.
func TopicsOf(programs ...*engine.Program) (inputs, outputs []string) {
	for _, p := range programs {
		for _, c := range p.Net.Channels {
			if c.From != "" {
				inputs = append(inputs, c.From)
			}
			if c.To != "" {
				outputs = append(outputs, c.To)
			}
		}
	}
	slices.Sort(inputs)
	slices.Sort(outputs)
	return slices.Compact(inputs), slices.Compact(outputs)
}

// SlotsOf returns the slots that run any of the programs, in order: count common ones, and as many for each zone.
func SlotsOf(count int, programs ...*engine.Program) []SlotID {
	zones := []string{""}
	for _, p := range programs {
		zones = append(zones, p.Zones()...)
	}
	slices.Sort(zones)
	var slots []SlotID
	for _, zone := range slices.Compact(zones) {
		for i := range count {
			slots = append(slots, SlotID{zone, i})
		}
	}
	return slots
}

// AppendOwners appends the slots that own an address, but for those that are in the list already.
func AppendOwners(list []SlotID, a engine.Address, count int) []SlotID {
	first, end := 0, count
	if !a.Everywhere {
		first = engine.ShardOf(a.Hash, count)
		end = first + 1
	}
	before := list
	for i := first; i < end; i++ {
		if id := (SlotID{a.Zone, i}); !slices.Contains(before, id) {
			list = append(list, id)
		}
	}
	return list
}
