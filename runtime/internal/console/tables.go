package console

import (
	"cmp"
	"slices"

	"cep/internal/phrase"
	"cep/runtime/internal/cluster/status"
)

type table struct {
	Title   string
	Columns []string
	Words   int // how many of the columns, from the left, are not numbers
	Rows    [][]string
	// Problems has, by its number, what is wrong with a row. The text has them only among all problems.
	Problems map[int]string
}

// add takes the first cells of a row, or all.
func (t *table) add(cells ...string) {
	row := slices.Repeat([]string{none}, len(t.Columns))
	for i, cell := range cells {
		row[i] = cmp.Or(cell, none)
	}
	t.Rows = append(t.Rows, row)
}

func nodeTable(c status.Cluster) table {
	t := table{Title: "Nodes", Words: 5, Columns: []string{
		"Node", "State", "Zone", "Address", "Release", "Up", "Slots", "Standby", "Input", "Results", "Memory",
	}}
	for _, n := range c.Nodes {
		state, bytes := "ready", n.HeldBytes
		if n.NotReady != "" {
			state = "not ready"
		}
		if n.Name == c.Leader {
			state += ", leader"
		}
		for _, rule := range n.Rules {
			bytes += rule.Bytes
		}
		t.add(n.Name, state, n.Zone, n.Address, n.Release, span(n.Time.Sub(n.Started)),
			phrase.Number(len(n.Owns)), phrase.Number(len(n.StandsBy)), rate(n.Rates.Messages), rate(n.Rates.Results), size(bytes))
	}
	for _, n := range c.Lost {
		t.add(n.Name, "lost for "+span(c.Time.Sub(n.Since)), n.Zone, n.Address)
	}
	for _, name := range c.Unheard {
		t.add(name, "alive, not heard")
	}
	for _, n := range c.Silent {
		if !c.HasLost(n.Name) {
			t.add(n.Name, "silent for "+span(c.Time.Sub(n.Time)), n.Zone, n.Address, n.Release)
		}
	}
	return t
}

func slotTable(c status.Cluster) table {
	t := table{Title: "Slots", Words: 3, Columns: []string{"Slot", "Owner", "Standby"}}
	for _, slot := range c.Slots {
		t.add(slot.String(), slot.Owner, slot.Standby)
	}
	return t
}

func inputTable(c status.Cluster) table {
	t := table{Title: "Input", Words: 2, Columns: []string{"Partition", "Intake", "Backlog"}}
	if c.Clock == nil {
		return t
	}
	for _, input := range c.Clock.Inputs {
		intake := "open"
		if input.Paused {
			intake = "paused"
		}
		t.add(input.Name, intake, phrase.Number(input.Backlog))
	}
	return t
}

func ruleTable(c status.Cluster) table {
	t := table{Title: "Rules", Words: 1, Columns: []string{"Rule", "Firings", "Sessions", "Waiting", "On disk", "Memory"}}
	for _, r := range c.Rules {
		t.add(r.Name, phrase.Number(r.Firings), phrase.Number(r.Sessions), phrase.Number(r.Waiting), phrase.Number(r.Spilled), size(r.Bytes))
	}
	return t
}

func channelTable(c status.Cluster) table {
	t := table{Title: "Channels", Words: 2, Columns: []string{"Channel", "State", "Lateness", "Needed", "Late last minute"}}
	if c.Clock == nil {
		return t
	}
	for _, channel := range c.Clock.Channels {
		state := ""
		if channel.Passive {
			state = "passive"
		} else if channel.Stalled > 0 {
			state = "stalled"
		}
		t.add(channel.Name, state, status.SecondsText(channel.Lateness), status.SecondsText(channel.Needed), phrase.Number(channel.Late))
	}
	return t
}
