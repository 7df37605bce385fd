package console

import (
	"fmt"
	"strings"
	"time"

	"cep/internal/phrase"
	"cep/runtime/internal/cluster/status"
)

// A summary is a cluster put into words. The text and the overview only lay it out, so they cannot disagree.
type summary struct {
	Application string
	Time        string
	Problems    []string
	Warnings    []string
	Figures     []figure
	Tables      []table // those that bear on it
}

// A figure is one headline.
type figure struct{ Name, Value, Note string }

func summarize(c status.Cluster) summary {
	s := summary{Application: c.Application, Time: c.Time.UTC().Format(time.RFC3339), Problems: c.Problems, Warnings: c.Warnings}
	if server := serverOf(c); server != nil {
		s.Figures = serverHeadlines(c, c.Nodes[0])
		s.Tables = []table{ruleTable(c), destinationTable(server), channelTable(c), sourceTable(c)}
	} else {
		s.Figures = headlines(c)
		s.Tables = []table{nodeTable(c), ruleTable(c), channelTable(c), inputTable(c), slotTable(c)}
	}
	return s
}

func headlines(c status.Cluster) []figure {
	if len(c.Nodes) == 0 {
		return nil
	}
	if c.Outage != "" { // the counts would be those of no slot
		return []figure{{"Clock", "unknown", "while there is no broker"}, {Name: "Leader", Value: "unknown"}}
	}
	n, scope := c.Counts, " in all"
	if c.Unsettled {
		scope = " by a rough count, until each slot has one owner"
	}
	return append([]figure{
		clockFigure(c),
		leaderFigure(c),
		{"Input", rate(c.Rates.Messages), phrase.Number(n.Messages) + " messages in all, since these nodes started"},
		{"Results", rate(c.Rates.Results), phrase.Number(n.Results) + scope},
		backlogFigure(c),
		{"Direct delivery", share(n.Direct, n.Needed), "of the events that rules need"},
	}, oddities(n)...)
}

// oddities are the counts of what did not simply take effect.
func oddities(n status.Counts) []figure {
	figures := []figure{
		rejectedFigure(n),
		{"Faults", phrase.Number(n.Faults), "overflows and limits met by rules"},
		{"Passed over", phrase.Number(n.OtherTags + n.Repeats + n.MissingKeys), fmt.Sprintf("%s other tags, %s repeats, %s missing keys",
			phrase.Number(n.OtherTags), phrase.Number(n.Repeats), phrase.Number(n.MissingKeys))},
	}
	if n.Lenient > 0 {
		figures = append(figures, figure{"Lenient values", phrase.Number(n.Lenient), "did not fit, and became missing"})
	}
	if n.DivisionsByZero > 0 {
		figures = append(figures, figure{"Divisions by zero", phrase.Number(n.DivisionsByZero), "each gave a missing value"})
	}
	if n.CutShort > 0 {
		figures = append(figures, figure{"Attempts cut short", phrase.Number(n.CutShort), "ended by within before their deadline"})
	}
	if reads := n.CacheHits + n.CacheMisses; reads > 0 {
		figures = append(figures, figure{"Cache hits", share(n.CacheHits, reads), "of " + phrase.Number(reads) + " reads of sessions on disk"})
	}
	return figures
}

func rejectedFigure(n status.Counts) figure {
	const common = 2 // reasons that are named even with none
	var total int64
	var parts []string
	for i, rejected := range n.Rejected() {
		if i < common || rejected.Count > 0 {
			total += rejected.Count
			parts = append(parts, phrase.Number(rejected.Count)+" "+rejected.Reason)
		}
	}
	return figure{"Rejected", phrase.Number(total), strings.Join(parts, ", ")}
}

func clockFigure(c status.Cluster) figure {
	if c.Clock == nil {
		return figure{"Clock", "unknown", "waiting for a leader"}
	}
	f, notes := figure{Name: "Clock", Value: "not started"}, []string(nil)
	if t := c.Clock.Time; !t.IsZero() {
		f.Value = t.UTC().Format(time.RFC3339)
		notes = append(notes, span(c.Time.Sub(t))+" behind real time")
	}
	if len(c.Slots) > 0 || c.Clock.Tick > 0 { // a server has no ticks
		notes = append(notes, "tick "+phrase.Number(c.Clock.Tick))
	}
	if stall := c.Clock.Stall; stall != nil {
		notes = append(notes, "stalled for "+span(time.Duration(stall.Seconds*float64(time.Second))))
	}
	if c.Clock.Waiting != "" {
		notes = append(notes, "waiting for "+c.Clock.Waiting)
	}
	f.Note = strings.Join(notes, ", ")
	return f
}

func leaderFigure(c status.Cluster) figure {
	if c.Clock == nil {
		return figure{Name: "Leader", Value: "none"}
	}
	return figure{"Leader", c.Leader, fmt.Sprintf("rules at version %d", c.Clock.Version)}
}

func backlogFigure(c status.Cluster) figure {
	if c.Clock == nil {
		return figure{Name: "Backlog", Value: "unknown"}
	}
	var entries int64
	for _, input := range c.Clock.Inputs {
		entries += input.Backlog
	}
	return figure{"Backlog", phrase.Number(entries), "entries not yet taken in"}
}
