package compiler

import (
	"strings"

	"cep/compiler/network"
	"cep/lang/ast"
)

// ruleTexts returns the text of each of a program's rules, in the program's order.
func ruleTexts(p *network.Program, files []*ast.File) []string {
	byName := map[string]string{}
	for _, file := range files {
		for _, decl := range file.Decls {
			if rule, ok := decl.(*ast.Rule); ok {
				byName[rule.Name.Text] = withComment(rule)
			}
		}
	}
	texts := make([]string, len(p.Rules))
	for i, rule := range p.Rules {
		texts[i] = byName[rule.Name]
	}
	return texts
}

// withComment returns a rule's text, with the lines of comment that stand directly above it.
func withComment(rule *ast.Rule) string {
	file, start := rule.File, rule.Start
	for n := file.LineOf(start); n > 1; n-- {
		above, indent := file.Line(n-1), file.Text[file.Line(n).Start:start]
		if strings.TrimSpace(indent) != "" || !strings.HasPrefix(strings.TrimSpace(above.Source()), "//") {
			break
		}
		start = above.Start
	}
	return file.Text[start:rule.End]
}
