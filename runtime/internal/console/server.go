package console

import (
	"fmt"
	"time"

	"cep/internal/phrase"
	"cep/runtime/internal/cluster/status"
)

// serverOf returns nil for a cluster of nodes.
func serverOf(c status.Cluster) *status.Server {
	if len(c.Nodes) != 1 {
		return nil
	}
	return c.Nodes[0].Server
}

func serverHeadlines(c status.Cluster, n status.Node) []figure {
	journal := figure{Name: "Journal", Value: size(n.Server.JournalBytes)}
	if from := n.Server.JournalFrom; !from.IsZero() {
		journal.Note = "with the input since " + from.UTC().Format(time.RFC3339)
	}
	return append([]figure{
		clockFigure(c),
		{"Rules", fmt.Sprint("version ", c.Clock.Version), fmt.Sprintf("cep %s, up for %s", n.Release, span(n.Time.Sub(n.Started)))},
		{"Input", rate(c.Rates.Messages), phrase.Number(c.Counts.Messages) + " in all"},
		{"Results", rate(c.Rates.Results), phrase.Number(c.Counts.Results) + " in all"},
		{"Waiting", phrase.Number(n.Server.HeldEvents), "events that the clock has not reached"},
		journal,
	}, oddities(c.Counts)...)
}

// sourceTable is the table of inputs, whose backlog is in the unit of each source.
func sourceTable(c status.Cluster) table {
	t := inputTable(c)
	t.Title, t.Columns[0] = "Sources", "Source"
	return t
}

func destinationTable(s *status.Server) table {
	t := table{Title: "Destinations", Words: 2, Columns: []string{"Destination", "State", "Delivered", "Backlog"}, Problems: map[int]string{}}
	for i, d := range s.Destinations {
		state := "ok"
		if d.Problem != "" {
			state, t.Problems[i] = "failing", d.Problem
		}
		t.add(d.Name, state, phrase.Number(int64(d.Delivered)), phrase.Number(d.Backlog))
	}
	return t
}
