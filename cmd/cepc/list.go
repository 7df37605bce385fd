package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/program"
	"cep/compiler/network"
	"cep/internal/escape"
)

type listCmd struct {
	Paths []string `arg:"" name:"path" help:"The program: .cep files, folders of them, FOLDER/... with all beneath it, or one .cepx."`
	JSON  bool     `help:"Print a line of JSON for each rule."`
	program.Flags
}

func (listCmd) Example() string {
	return `cepc list rules/...
cepc list rules/... --json | jq -r 'select(.meta.severity == "high").rule'`
}

// A listedRule is one line of the list.
type listedRule struct {
	Rule  string          `json:"rule"`
	Key   []string        `json:"key"`
	Bound string          `json:"bound"`
	Meta  json.RawMessage `json:"meta,omitempty"`
}

func (c listCmd) Run(streams cli.Streams) error {
	p, err := c.Open(streams.Err, c.Paths...)
	if err != nil {
		return err
	}
	write := writeTable
	if c.JSON {
		write = writeLines
	}
	var text bytes.Buffer
	if err := write(&text, rulesOf(p.Network)); err != nil {
		return err
	}
	_, err = text.WriteTo(streams.Out)
	return err
}

func rulesOf(net *network.Network) (rules []listedRule) {
	for i, rule := range net.Rules {
		key := make([]string, len(rule.Key))
		for j, field := range rule.Key {
			key[j] = field.Name
		}
		rules = append(rules, listedRule{Rule: rule.Name, Key: key, Bound: net.Plans[i].Bound, Meta: json.RawMessage(rule.Meta)})
	}
	return rules
}

func writeLines(w io.Writer, rules []listedRule) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for _, rule := range rules {
		if err := encoder.Encode(rule); err != nil {
			return err
		}
	}
	return nil
}

func writeTable(w io.Writer, rules []listedRule) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "rule\tkey\tkeeps\tmeta")
	for _, r := range rules {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", r.Rule, cmp.Or(strings.Join(r.Key, ", "), "-"), r.Bound, cmp.Or(escape.Line(string(r.Meta)), "-"))
	}
	return table.Flush()
}
