// Package check turns syntax trees into a [network.Program], or says what is wrong with them.
//
// All files of a program share one set of names, and declarations may come in any order. So a first pass only
// collects the names. Each declaration is then resolved when it is first needed: a rule asks for the types of its
// sources, and a type that is inferred asks for the rules that emit it. Meeting a declaration that is still being
// resolved means that it depends on itself. Last come the checks that need the whole program: channels, cycles
// between rules, and the rows of fixed tables.
//
// Expressions are typed from the leaves up. A number literal starts as an int or a float, and is retyped when it
// meets its context (literal.go, convert.go). Constant parts are worked out only after that, by the evaluator that runs
// them otherwise (finish.go).
//
// A nil expression or type stands for something whose mistake has been reported. Whatever is built on it is nil
// too, in silence, so that one mistake gives one message.
package check

import (
	"cmp"
	"slices"

	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/stdlib"
)

// A Config is what the checker needs beside the trees.
type Config struct {
	Library *stdlib.Library
	// ReadFile returns the file that a path in the program names, and what messages should call it.
	ReadFile func(path *ast.Text) (name string, data []byte, err error)
	// Partial says that there were earlier errors, to which declarations may have been lost. Then an unknown type
	// proves nothing. LostFile says that a whole file was, so that no unknown name does.
	Partial, LostFile bool
	// Index, if not nil, is filled with what each name refers to.
	Index *Index
	// Settings replace constants, by name. Refuse is told of each that cannot, and the constant then keeps its value.
	Settings map[string]string
	Refuse   func(Refusal)
}

type checker struct {
	Config
	program *network.Program
	diags   diag.List
	errors  int // found so far, with those that Partial hides

	// The declarations, by name and as written.
	events    namespace[*event]
	globals   namespace[global]
	functions namespace[*function]
	channels  namespace[*ast.Channel]
	rules     namespace[*rule]
	setters   map[string][]*rule // by the name of the state

	lostName bool // a declaration that is not a rule did not parse
	newCalls bool // the program calls what the library of version 1 lacks

	literals
	evaluator *eval.Compiler
	budget
	recorder
	circular diag.Span // where resolving ran into a cycle of rules, if it did
	current  *rule     // the innermost rule that is being resolved
}

// Program checks the files, which come in the order that counts as written.
// The program is nil if there are errors.
func Program(files []*ast.File, config Config) (*network.Program, diag.List) {
	c := &checker{Config: config, program: &network.Program{}, setters: map[string][]*rule{}}
	c.evaluator = eval.NewCompiler(c.program, c.Library)
	c.declare(files)
	c.checkSettingNames()
	c.checkEarlierNames()
	c.markReplicated()
	c.resolveAll()
	c.checkChannels()
	c.checkParts()
	c.checkCycles()
	c.indexGlobals()
	if !c.failed() {
		c.readFixedTables()
	}
	if c.failed() {
		return nil, c.diags
	}
	for _, r := range c.rules.all {
		c.program.Rules = append(c.program.Rules, r.out)
		r.warnOfSurprises()
	}
	c.warnOfPaths(files)
	slices.SortStableFunc(c.program.Rules, func(a, b *network.Rule) int { return cmp.Compare(b.Priority, a.Priority) })
	c.checkCascades()
	if c.failed() {
		return nil, c.diags
	}
	c.program.Version = c.leastVersion()
	return c.program, c.diags
}

func (c *checker) resolveAll() {
	for _, g := range c.globals.all {
		c.resolve(g, diag.Span{})
	}
	for _, f := range c.functions.all {
		c.resolve(f, diag.Span{})
	}
	for _, r := range c.rules.all {
		c.resolve(r, diag.Span{})
	}
	for _, e := range c.events.all {
		if c.resolve(e, diag.Span{}) && e.decl != nil {
			c.computeFields(e)
		}
	}
	for _, g := range c.globals.all {
		if s, ok := g.(*state); ok {
			c.finishState(s)
		}
	}
}

func (c *checker) failed() bool { return c.Partial || c.errors > 0 }

func (c *checker) report(code *diag.Code, at ast.Node, format string, args ...any) *diag.Diagnostic {
	if !code.IsWarning() {
		c.errors++
	}
	return c.diags.Add(code, at.Loc(), format, args...)
}

// unknown reports a name that nothing declares, unless its declaration may be among those that were lost.
func (c *checker) unknown(code *diag.Code, name *ast.Name, format string, args ...any) *diag.Diagnostic {
	if c.LostFile || c.lostName || c.Partial && code == diag.UnknownType {
		c.errors++
		return &diag.Diagnostic{}
	}
	return c.report(code, name, format, args...)
}

// suggest proposes the closest of the candidates as the repair.
func (c *checker) suggest(d *diag.Diagnostic, name string, candidates func() []string) {
	if d.Code != nil && c.errors <= maxSuggestions {
		d.Suggest(name, candidates())
	}
}
