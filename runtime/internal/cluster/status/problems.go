package status

import (
	"fmt"
	"slices"
	"time"
)

// findProblems returns what holds the cluster back.
func (c *Cluster) findProblems() (problems []string) {
	note := func(format string, args ...any) { problems = append(problems, fmt.Sprintf(format, args...)) }
	switch {
	case c.Outage != "": // All else that looks wrong follows from that.
		return []string{c.Outage + ". Work resumes by itself once it can"}
	case len(c.Nodes) == 0:
		note("no node is running")
	case c.Clock == nil:
		note("no node leads, so the clock stands still")
	case c.Clock.Stopped:
		note("`cep export --stop` has stopped the application for good: start its successor with --restore and another --name, and then `cep remove` this one")
	}
	if c.Clock != nil {
		for _, channel := range c.Clock.Channels {
			if problem := channel.Problem(); problem != "" {
				note("%s", problem)
			}
		}
	}
	for _, zone := range c.EmptyZones {
		note("zone %q has no node, which holds the clock: start one with --zone %s", zone, zone)
	}
	if orphans := c.withoutOwner(); len(orphans) > 0 {
		note("slots with no owner: %s", SlotList(orphans))
	}
	for _, n := range c.Nodes {
		if n.NotReady != "" {
			note("%s is not ready: %s", n.Name, n.NotReady)
		}
		for _, problem := range n.Problems {
			note("%s: %s", n.Name, problem)
		}
	}
	return problems
}

// withoutOwner leaves out the slots of a zone that has no node, which is a problem of its own.
func (c *Cluster) withoutOwner() (slots []SlotID) {
	for _, slot := range c.Slots {
		if slot.Owner == "" && !slices.Contains(c.EmptyZones, slot.Zone) {
			slots = append(slots, slot.SlotID)
		}
	}
	return slots
}

// findWarnings returns what may do harm later.
func (c *Cluster) findWarnings() (warnings []string) {
	for _, l := range c.Lost {
		warnings = append(warnings, l.warning())
	}
	if c.Outage != "" { // It is plain why the others are not heard.
		return warnings
	}
	// With no loss, a slot lacks a standby only while one warms up, or for a reason that is among the problems.
	if slots := c.WithoutStandby(); len(slots) > 0 && len(c.Lost) > 0 {
		warnings = append(warnings, fmt.Sprintf("slots with no standby: %s; if their owner is lost too, all results wait until a node has rebuilt them", SlotList(slots)))
	}
	for _, name := range c.Unheard {
		warnings = append(warnings, name+" is alive, but its reports do not arrive: it may be cut off from the broker, so read its log")
	}
	for _, n := range c.Nodes {
		if n.Name == c.Leader {
			warnings = append(warnings, n.Warnings...)
		}
	}
	return warnings
}

func (l Lost) warning() string {
	another := "another node"
	if l.Zone != "" {
		another += " with --zone " + l.Zone
	}
	return fmt.Sprintf("node %s (%s) was lost at %s: start %s, which clears this; to stay with fewer nodes, restart one that is left",
		l.Name, l.Address, l.Since.UTC().Format(time.RFC3339), another)
}
