package spell

import (
	"fmt"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/internal/phrase"
)

// Rule spells a whole rule, with a line for each clause. It is for reading, and need not compile.
func Rule(p *network.Program, rule *network.Rule) string {
	s := speller{program: p, rule: rule}
	key := "global"
	if len(rule.Key) > 0 {
		key = "by " + strings.Join(s.keyNames(), ", ")
	}
	clauses := slices.Concat(s.trigger(), s.conditions(), s.outcomes(), s.settings())
	return strings.Join(block("rule "+rule.Name+" "+key, clauses), "\n")
}

func block(head string, lines []string) []string {
	all := []string{head + " {"}
	for _, line := range lines {
		all = append(all, "  "+line)
	}
	return append(all, "}")
}

func (s speller) keyNames() (names []string) {
	for _, field := range s.rule.Key {
		names = append(names, field.Name)
	}
	return names
}

// trigger spells where events enter the rule. The condition of a `when` is among the conditions, since it may read a `let`.
func (s speller) trigger() (lines []string) {
	if s.rule.Sequence != nil {
		lines = s.sequence(s.rule.Sequence)
	} else if s.rule.Every != nil {
		lines = []string{Every(s.rule.Every)}
	}
	for i, source := range s.rule.Sources {
		if source.Window == nil {
			continue
		}
		word := "with "
		if i == 0 && s.rule.OnWindow() {
			word = "on "
		}
		lines = append(lines, word+s.source(i, "")+" over "+Over(s.program, source))
	}
	return lines
}

func (s speller) sequence(q *network.Sequence) []string {
	lines := s.steps(q.Steps)
	lines[0] = "on " + lines[0]
	if len(q.Unless) > 0 {
		lines = append(lines, "unless "+s.anyOf(q.Unless))
	}
	if q.Deadline != nil {
		lines = append(lines, "deadline "+s.expr(q.Deadline))
	}
	if q.Within != network.Forever {
		lines = append(lines, "within "+phrase.Duration(q.Within))
	}
	var reused []string
	for _, source := range q.Reuse {
		reused = append(reused, s.rule.Sources[source].Name)
	}
	if slices.Contains(reused, "") { // only a bare `reuse` covers a source with no name
		lines = append(lines, "reuse")
	} else if reused != nil {
		lines = append(lines, "reuse("+strings.Join(reused, ", ")+")")
	}
	return lines
}

var modeWords = map[network.Mode]string{network.First: "then ", network.Next: "then next ", network.Any: "then any "}

// steps spells a chain. Its first line lacks the word that leads to it.
func (s speller) steps(chain []network.Step) (lines []string) {
	for i, step := range chain {
		if i == 0 {
			lines = append(lines, s.step(step))
		} else {
			lines = append(lines, modeWords[step.Mode]+s.step(step))
		}
		if len(step.NotNext) > 0 {
			lines = append(lines, "then next no "+s.anyOf(step.NotNext))
		}
		if len(step.No) > 0 {
			lines = append(lines, "then no "+s.anyOf(step.No))
		}
	}
	return lines
}

func (s speller) step(step network.Step) string {
	repetition := Repetition(step)
	if step.Min == 0 && !step.Many {
		repetition = "?"
	}
	var choices []string
	for _, source := range step.Sources {
		choices = append(choices, s.source(source, repetition))
	}
	for _, side := range step.Sides {
		choices = append(choices, "("+strings.Join(s.steps(side), " ")+")"+repetition)
	}
	switch text := strings.Join(choices, " or "); {
	case step.All:
		return strings.Join(choices, " and ")
	case step.While != nil:
		return text + " while " + s.expr(step.While)
	case step.Until != nil:
		return text + " until " + s.expr(step.Until)
	default:
		return text
	}
}

func (s speller) anyOf(sources []int) string {
	texts := make([]string, len(sources))
	for i, source := range sources {
		texts[i] = s.source(source, "")
	}
	return strings.Join(texts, " or ")
}

func (s speller) source(index int, repetition string) string {
	source := s.rule.Sources[index]
	typ := s.program.Types[source.Type]
	text := typ.Name
	if source.Name != "" {
		text = source.Name + ": " + text
	}
	if source.Filter != nil {
		text += "(" + s.expr(source.Filter) + ")"
	}
	if key := FieldNames(typ, source.Key); len(key) > 0 && !slices.Equal(key, s.keyNames()) {
		text += " by " + strings.Join(key, ", ")
	}
	return text + repetition + gap(source.Gap)
}

func gap(g *network.Gap) string {
	switch {
	case g == nil:
		return ""
	case g.Min == 0:
		return " gap " + phrase.Duration(g.Max)
	}
	return " gap " + phrase.Duration(g.Min) + ".." + phrase.Duration(g.Max)
}

func (s speller) conditions() (lines []string) {
	for _, clause := range s.rule.Clauses {
		if clause.Name == "" {
			lines = append(lines, "where "+s.expr(clause.Expr))
		} else {
			lines = append(lines, "let "+clause.Name+" = "+s.expr(clause.Expr))
		}
	}
	if when := s.rule.When; when != nil && when.For > 0 {
		lines = append(lines, "when "+s.expr(when.Condition)+" for "+phrase.Duration(when.For))
	} else if when != nil {
		lines = append(lines, "when "+s.expr(when.Condition))
	}
	if s.rule.Throttle > 0 {
		lines = append(lines, "throttle "+phrase.Duration(s.rule.Throttle))
	}
	return lines
}

func (s speller) outcomes() []string {
	lines := s.actions(s.rule.Actions)
	if q := s.rule.Sequence; q != nil && len(q.Timeout) > 0 {
		lines = append(lines, block("timeout", s.actions(q.Timeout))...)
	}
	if when := s.rule.When; when != nil && len(when.Clear) > 0 {
		lines = append(lines, block("clear", s.actions(when.Clear))...)
	}
	return lines
}

func (s speller) actions(actions []network.Action) (lines []string) {
	for _, a := range actions {
		switch {
		case a.Each != nil:
			lines = append(lines, block(Each(s.program, s.rule, a), s.actions(a.Body))...)
		case a.State >= 0:
			lines = append(lines, "set "+s.program.States[a.State].Name+" = "+s.expr(a.Value))
		default:
			lines = append(lines, s.emit(a))
		}
	}
	return lines
}

func (s speller) emit(a network.Action) string {
	typ := s.program.Types[a.Type]
	var members []string
	for i, field := range typ.Record.Fields {
		if a.Fields[i] == nil || field.Hidden {
			continue
		}
		if text := s.expr(a.Fields[i]); text == field.Name {
			members = append(members, text)
		} else {
			members = append(members, field.Name+": "+text)
		}
	}
	return "emit " + typ.Name + " { " + strings.Join(members, ", ") + " }"
}

func (s speller) settings() (lines []string) {
	if s.rule.TTL != network.Forever {
		lines = append(lines, "ttl "+phrase.Duration(s.rule.TTL))
	}
	if s.rule.Priority != 0 {
		lines = append(lines, fmt.Sprint("priority ", s.rule.Priority))
	}
	if s.rule.Zone != "" {
		lines = append(lines, fmt.Sprintf("zone %q", s.rule.Zone))
	}
	return lines
}
