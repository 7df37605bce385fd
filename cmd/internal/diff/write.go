package diff

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"cep/internal/escape"
	"cep/internal/phrase"
)

const (
	// shown is how many differences of each kind, and how many keys, the text shows for a rule.
	shown = 3
	// shownRunes is how much it shows of a key or of data.
	shownRunes = 120
)

// A difference is a pair of results, or one that has no partner.
type difference struct {
	kind     kind
	old, new *result
}

// first returns the old result, if there is one.
func (d difference) first() *result { return cmp.Or(d.old, d.new) }

// each calls visit with the differences whose entries are wanted, in order of time.
func (c *Comparison) each(isWanted func(entry) bool, visit func(difference) error) error {
	for entries := c.differences.sorted(); entries.more; {
		if e := entries.take(); isWanted(e) {
			before, errBefore := c.old.at(e.Old)
			after, errAfter := c.new.at(e.New)
			if !c.ok(cmp.Or(errBefore, errAfter)) {
				break
			}
			if err := visit(difference{e.Kind, before, after}); err != nil {
				return err
			}
		}
	}
	return c.err
}

// WriteJSON writes a line for each difference.
func (c *Comparison) WriteJSON(w io.Writer) error {
	out := bufio.NewWriter(w)
	lineOf := func(r *result) []byte {
		if r == nil {
			return []byte("null")
		}
		return r.line
	}
	err := c.each(func(entry) bool { return true }, func(d difference) error {
		_, err := fmt.Fprintf(out, `{"change":"%s","rule":"%s","key":%s,"old":%s,"new":%s}`+"\n",
			d.kind, d.first().Rule, d.first().Key, lineOf(d.old), lineOf(d.new))
		return err
	})
	return cmp.Or(err, out.Flush())
}

// A sample is the first few of one rule's differences and keys, in words.
type sample struct {
	differences [kinds][]string
	keys        []string
	digests     []digest // of the keys
}

func (s *sample) wantsKey(key digest) bool {
	return len(s.keys) < shown && !slices.Contains(s.digests, key)
}

func (c *Comparison) samples() (map[string]*sample, error) {
	samples := map[string]*sample{}
	for rule := range c.tallies {
		samples[rule] = &sample{}
	}
	isWanted := func(e entry) bool {
		s := samples[c.names[e.Rule]]
		return len(s.differences[e.Kind]) < shown || s.wantsKey(e.Key)
	}
	return samples, c.each(isWanted, func(d difference) error {
		s, key := samples[d.first().Rule], d.first().Key
		if len(s.differences[d.kind]) < shown {
			s.differences[d.kind] = append(s.differences[d.kind], d.describe())
		}
		if s.wantsKey(digestOf(key)) {
			s.keys, s.digests = append(s.keys, cut(key)), append(s.digests, digestOf(key))
		}
		return nil
	})
}

// WriteText writes a table of counts with a row for each of the rules, and then a few of their differences.
func (c *Comparison) WriteText(w io.Writer, rules []string) error {
	samples, err := c.samples()
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "rule\tsame\tchanged\tmoved\tgone\tnew\tkeys")
	for _, rule := range rules {
		fmt.Fprint(table, rule)
		for _, count := range c.tally(rule).results {
			fmt.Fprintf(table, "\t%d", count)
		}
		fmt.Fprintf(table, "\t%d\n", c.tally(rule).keys)
	}
	_ = table.Flush() // out keeps the error
	for _, rule := range rules {
		if t := c.tally(rule); t.keys > 0 {
			samples[rule].write(out, rule, t)
		}
	}
	return out.Flush()
}

func (s *sample) write(out io.Writer, rule string, t *tally) {
	switch keys := strings.Join(s.keys, ", "); {
	case keys == "null":
		fmt.Fprintf(out, "\n%s\n", rule)
	case t.keys > shown:
		fmt.Fprintf(out, "\n%s, for %s and %d more\n", rule, keys, t.keys-shown)
	default:
		fmt.Fprintf(out, "\n%s, for %s\n", rule, keys)
	}
	for k := changed; k < kinds; k++ {
		for _, words := range s.differences[k] {
			fmt.Fprintf(out, "  %-7s  %s\n", k, words)
		}
		if t.results[k] > shown {
			fmt.Fprintf(out, "  %-7s  and %d more, which --json lists\n", k, t.results[k]-shown)
		}
	}
}

func (d difference) describe() string {
	r := d.first()
	parts := []string{phrase.Time(r.Time.UnixNano())}
	if r.Key.Kind() != 'n' {
		parts = append(parts, cut(r.Key))
	}
	parts = append(parts, r.Type)
	switch d.kind {
	case changed:
		parts = append(parts, changedFields(d.old.Data, d.new.Data))
	case moved:
		parts = append(parts, "is now at "+phrase.Time(d.new.Time.UnixNano()))
	default:
		parts = append(parts, cut(r.Data))
	}
	return strings.Join(parts, "  ")
}

// changedFields spells the first few fields in which two results' data differ.
func changedFields(oldData, newData jsontext.Value) string {
	var before, after map[string]jsontext.Value
	_ = json.Unmarshal(oldData, &before, asWritten) // both have been read once
	_ = json.Unmarshal(newData, &after, asWritten)
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	spell := func(field jsontext.Value) string {
		if field == nil {
			return "(no such field)"
		}
		return cut(field)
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
func cut(text jsontext.Value) string { return escape.Line(phrase.Short(string(text), shownRunes)) }
