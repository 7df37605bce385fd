package diff

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"cep/cmd/internal/cli"
	"cep/lang/value"
)

const (
	// shown is how many differences of each kind, and how many keys, the text shows for a rule.
	shown = 3
	// shownRunes is how much it shows of a key or of data.
	shownRunes = 120
)

// WriteJSON writes a line for each difference.
func (c *Comparison) WriteJSON(w io.Writer) error {
	out := bufio.NewWriter(w)
	lineOf := func(r *result) []byte {
		if r == nil {
			return []byte("null")
		}
		return r.line
	}
	for _, d := range c.differences {
		fmt.Fprintf(out, `{"change":"%s","rule":"%s","key":%s,"old":%s,"new":%s}`+"\n",
			d.kind, d.first().rule, d.first().key, lineOf(d.old), lineOf(d.new))
	}
	return out.Flush()
}

// A tally is what differs in one rule.
type tally struct {
	byKind map[Kind][]difference
	keys   []string // as first affected
}

func (c *Comparison) tallies() map[string]tally {
	tallies, affected := map[string]tally{}, map[[2]string]bool{}
	for _, d := range c.differences {
		r := d.first()
		t, ok := tallies[r.rule]
		if !ok {
			t.byKind = map[Kind][]difference{}
		}
		t.byKind[d.kind] = append(t.byKind[d.kind], d)
		if key := [2]string{r.rule, r.key}; !affected[key] {
			affected[key], t.keys = true, append(t.keys, r.key)
		}
		tallies[r.rule] = t
	}
	return tallies
}

// WriteText writes a table of counts with a row for each of the rules, and then a few of their differences.
func (c *Comparison) WriteText(w io.Writer, rules []string) error {
	out, tallies := bufio.NewWriter(w), c.tallies()
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "rule\tsame\tchanged\tmoved\tgone\tnew\tkeys")
	for _, rule := range rules {
		fmt.Fprintf(table, "%s\t%d", rule, c.same[rule])
		for _, kind := range kinds {
			fmt.Fprintf(table, "\t%d", len(tallies[rule].byKind[kind]))
		}
		fmt.Fprintf(table, "\t%d\n", len(tallies[rule].keys))
	}
	_ = table.Flush() // out keeps the error
	for _, rule := range rules {
		if t, differs := tallies[rule]; differs {
			t.write(out, rule)
		}
	}
	return out.Flush()
}

func (t tally) write(out io.Writer, rule string) {
	var keys []string
	for _, key := range t.keys[:min(len(t.keys), shown)] {
		keys = append(keys, cut(key))
	}
	if len(t.keys) > shown {
		keys[shown-1] += fmt.Sprintf(" and %d more", len(t.keys)-shown)
	}
	if keys[0] == "null" && len(keys) == 1 {
		fmt.Fprintf(out, "\n%s\n", rule)
	} else {
		fmt.Fprintf(out, "\n%s, for %s\n", rule, strings.Join(keys, ", "))
	}
	for _, kind := range kinds {
		all := t.byKind[kind]
		for _, d := range all[:min(len(all), shown)] {
			fmt.Fprintf(out, "  %-7s  %s\n", kind, d.describe())
		}
		if len(all) > shown {
			fmt.Fprintf(out, "  %-7s  and %d more, which --json lists\n", kind, len(all)-shown)
		}
	}
}

func (d difference) describe() string {
	r := d.first()
	parts := []string{value.Text(value.OfTime(r.time))}
	if r.key != "null" {
		parts = append(parts, cut(r.key))
	}
	parts = append(parts, r.typ)
	switch d.kind {
	case Changed:
		parts = append(parts, changedFields(d.old.data, d.new.data))
	case Moved:
		parts = append(parts, "is now at "+value.Text(value.OfTime(d.new.time)))
	default:
		parts = append(parts, cut(r.data))
	}
	return strings.Join(parts, "  ")
}

// changedFields spells the first few fields in which two results' data differ.
func changedFields(oldData, newData string) string {
	var before, after map[string]jsontext.Value
	_ = json.Unmarshal([]byte(oldData), &before, asWritten) // both have been read once
	_ = json.Unmarshal([]byte(newData), &after, asWritten)
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	spell := func(field jsontext.Value) string {
		if field == nil {
			return "(no such field)"
		}
		return cut(string(field))
	}
	var changes []string
	for _, name := range slices.Compact(names) {
		if !bytes.Equal(before[name], after[name]) {
			changes = append(changes, fmt.Sprintf("%s: %s → %s", name, spell(before[name]), spell(after[name])))
		}
	}
	if len(changes) > shown {
		changes = append(changes[:shown], fmt.Sprintf("and %d more", len(changes)-shown))
	}
	return strings.Join(changes, ", ")
}

// cut makes JSON text fit for a line of a terminal.
func cut(text string) string {
	if start := fmt.Sprintf("%.*s", shownRunes, text); len(start) < len(text) {
		text = start + "…"
	}
	return cli.Printable(text)
}
