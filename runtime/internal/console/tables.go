package console

import (
	"cmp"

	"cep/runtime/internal/cluster/status"
)

type table struct {
	Title   string
	Columns []string
	Words   int // how many of the columns, from the left, are not numbers
	Rows    [][]string
}

func (t *table) add(cells ...string) {
	for i := range cells {
		cells[i] = cmp.Or(cells[i], none)
	}
	t.Rows = append(t.Rows, cells)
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
			count(int64(len(n.Owns))), count(int64(len(n.StandsBy))), rate(n.Rates.Messages), rate(n.Rates.Results), size(bytes))
	}
	for _, n := range c.Silent {
		t.add(n.Name, "silent for "+span(c.Time.Sub(n.Time)), n.Zone, n.Address, n.Release, "", "", "", "", "", "")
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
		t.add(input.Name, intake, count(input.Backlog))
	}
	return t
}

func ruleTable(c status.Cluster) table {
	t := table{Title: "Rules", Words: 1, Columns: []string{"Rule", "Firings", "Sessions", "Waiting", "On disk", "Memory"}}
	for _, r := range c.Rules {
		t.add(r.Name, count(r.Firings), count(r.Sessions), count(r.Waiting), count(r.Spilled), size(r.Bytes))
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
		t.add(channel.Name, state, status.SecondsText(channel.Lateness), status.SecondsText(channel.Needed), count(channel.Late))
	}
	return t
}
