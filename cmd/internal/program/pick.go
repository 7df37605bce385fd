package program

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"strings"

	"cep/cmd/internal/cli"
	"cep/compiler/network"
	"cep/lang/diag"
)

// Picked holds the names of the rules whose results are wanted. Nil stands for all.
type Picked map[string]bool

// Pick returns the rules of the programs that any of the globs matches. Each must match one.
func Pick(globs []string, nets ...*network.Network) (Picked, error) {
	if len(globs) == 0 {
		return nil, nil
	}
	names, picked := Picked(nil).Names(nets...), Picked{}
	for _, glob := range globs {
		glob = strings.TrimSpace(glob)
		if _, err := path.Match(glob, ""); err != nil {
			return nil, cli.Usagef("--rule %.80q is not a glob: it may have `*`, `?` and ranges such as `[a-z]`", glob)
		}
		matched := false
		for _, name := range names {
			if fits, _ := path.Match(glob, name); fits {
				picked[name], matched = true, true
			}
		}
		if !matched {
			return nil, cli.Usagef("--rule %.80q matches no rule; %s", glob, nearest(glob, names))
		}
	}
	return picked, nil
}

// nearest proposes a rule that a glob may have been meant for.
func nearest(glob string, names []string) string {
	const listed = 8
	bare := strings.Trim(glob, "*")
	if name, ok := diag.Closest(bare, names); ok {
		return fmt.Sprintf("did you mean `%s`?", name)
	}
	for _, name := range names {
		_, startsAlike := diag.Closest(bare, []string{name[:min(len(name), len(bare))]})
		if startsAlike || strings.Contains(strings.ToLower(name), strings.ToLower(bare)) {
			return fmt.Sprintf("did you mean `%s`?", name)
		}
	}
	if len(names) == 0 || len(names) > listed {
		return "`cepc list` names the rules"
	}
	return "the rules are " + strings.Join(names, ", ")
}

// Has reports whether a rule's results are wanted.
func (p Picked) Has(rule string) bool { return p == nil || p[rule] }

// Names returns those of the programs' rules that are picked, each once.
func (p Picked) Names(nets ...*network.Network) (names []string) {
	seen := map[string]bool{}
	for _, net := range nets {
		for _, rule := range net.Rules {
			if p.Has(rule.Name) && !seen[rule.Name] {
				seen[rule.Name], names = true, append(names, rule.Name)
			}
		}
	}
	return names
}

// Narrow returns the program with only the picked rules and those that feed them.
func (p Picked) Narrow(net *network.Network) (*network.Network, error) {
	if p == nil {
		return net, nil
	}
	return narrow(net, p.Has)
}

// Filter returns a writer that passes on the lines of the picked rules' results, and drops those of their feeders.
func (p Picked) Filter(results io.Writer) io.Writer {
	if p == nil {
		return results
	}
	return cli.FilterLines(results, func(line []byte) bool { return p[string(RuleOf(line))] })
}

// RuleOf returns the name of the rule in a result's line.
func RuleOf(line []byte) []byte {
	// Only the time comes before the rule, and a rule's name needs no escape.
	_, rest, _ := bytes.Cut(line, []byte(`"rule":"`))
	rule, _, _ := bytes.Cut(rest, []byte(`"`))
	return rule
}
