package check

import (
	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
)

// A namespace holds the declarations of one sort.
type namespace[T any] struct {
	all    []T
	names  []*ast.Name
	places map[string]int
}

func (n *namespace[T]) lookup(name string) (found T, ok bool) {
	if i, ok := n.places[name]; ok {
		return n.all[i], true
	}
	return found, false
}

// add declares a name, or reports that it is taken.
func (n *namespace[T]) add(c *checker, name *ast.Name, declared T) bool {
	if i, taken := n.places[name.Text]; taken {
		c.duplicate(name, n.names[i])
		return false
	}
	if n.places == nil {
		n.places = map[string]int{}
	}
	n.places[name.Text] = len(n.all)
	n.all = append(n.all, declared)
	n.names = append(n.names, name)
	return true
}

func (n *namespace[T]) spellings() []string { return spellings(n.names) }

func spellings(names []*ast.Name) []string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = name.Text
	}
	return texts
}

func (c *checker) duplicate(name, first *ast.Name) {
	c.report(diag.DuplicateName, name, "the name `%s` is already taken", name.Text).
		Helpf("rename or remove one of the two; the first is at %s", first.Place())
}

// A declaration is resolved once, when it is first needed.
type declaration interface {
	header() *entity
	// define does the resolving, and reports whether the declaration can be used.
	define(c *checker) bool
}

// A global is a declaration that a bare name can stand for: a *constant, a *state or a *table.
type global interface {
	declaration
	global()
}

// An entity is what all declarations have in common.
type entity struct {
	name     *ast.Name
	keyword  string
	progress progress
	flow     // from here to the declarations that it feeds
}

func (e *entity) header() *entity { return e }

type progress uint8

const (
	unresolved progress = iota
	resolving
	usable
	broken
)

// resolve defines d if that is still to do, and reports whether it can be used. It is needed at the given place.
func (c *checker) resolve(d declaration, at diag.Span) bool {
	e := d.header()
	switch e.progress {
	case unresolved:
		if c.depth > maxDepth {
			c.report(diag.TooLarge, at, "`%s` ends too long a chain of declarations that each need a later one", e.name.Text).
				Helpf("declare things above those that use them")
			return false
		}
		e.progress = resolving
		c.depth += declarationDepth
		ok := d.define(c)
		c.depth -= declarationDepth
		e.progress = broken
		if ok {
			e.progress = usable
		}
	case resolving:
		c.reportCircular(d, at)
	case usable, broken:
	}
	return e.progress == usable
}

func (c *checker) reportCircular(d declaration, at diag.Span) {
	e, isEvent := d.(*event)
	switch keyword := d.header().keyword; {
	case keyword == "rule" || keyword == "table" || isEvent && e.decl == nil:
		c.circular = at // checkCycles can tell the whole path
	case keyword == "func":
		c.report(diag.CircularDefinition, at, "`%s` calls itself, directly or through other functions", d.header().name.Text).
			Helpf("functions cannot recurse, so that every event takes a bounded time")
	default:
		c.report(diag.CircularDefinition, at, "`%s` is defined in terms of itself", d.header().name.Text).
			Helpf("break the circle of declarations that leads back to it")
	}
}

// declare collects every name, and gives types, states and tables their places in the program.
func (c *checker) declare(files []*ast.File) {
	for _, file := range files {
		for _, decl := range file.Decls {
			c.declareOne(decl)
		}
	}
	for _, r := range c.rules.all {
		for _, action := range actionsOf(r.decl) {
			c.declareAction(r, action)
		}
	}
}

func (c *checker) declareOne(decl ast.Decl) {
	switch d := decl.(type) {
	case *ast.Const:
		c.globals.add(c, d.Name, &constant{entity: entity{name: d.Name, keyword: "const"}, decl: d})
	case *ast.Func:
		c.functions.add(c, d.Name, &function{entity: entity{name: d.Name, keyword: "func"}, decl: d})
	case *ast.Event:
		c.declareEvent(d.Name, d)
	case *ast.Channel:
		c.channels.add(c, d.Name, d)
	case *ast.State:
		s := &state{entity: entity{name: d.Name, keyword: "state"}, decl: d, index: len(c.program.States)}
		s.out = &network.State{Name: d.Name.Text}
		c.globals.add(c, d.Name, s)
		c.program.States = append(c.program.States, s.out)
	case *ast.Table:
		t := &table{entity: entity{name: d.Name, keyword: "table"}, decl: d, index: len(c.program.Tables)}
		t.out = &network.Table{Name: d.Name.Text}
		c.globals.add(c, d.Name, t)
		c.program.Tables = append(c.program.Tables, t.out)
	case *ast.Rule:
		c.rules.add(c, d.Name, newRule(d, len(c.rules.all)))
	case *ast.BadDecl:
		c.lostName = c.lostName || d.Keyword != "rule"
		if d.Keyword == "event" && d.Name != nil {
			c.declareEvent(d.Name, &ast.Event{Name: d.Name}).progress = broken // or its emits would infer it
		}
	}
}

// declareEvent adds an event type, which is inferred if it has no declaration.
func (c *checker) declareEvent(name *ast.Name, decl *ast.Event) *event {
	e := &event{entity: entity{name: name, keyword: "event"}, decl: decl, index: len(c.program.Types)}
	e.out = &network.EventType{Name: name.Text, Tag: name.Text, Inferred: decl == nil}
	if _, builtIn := scalarTypes[name.Text]; builtIn {
		c.report(diag.DuplicateName, name, "`%s` is the name of a built-in type", name.Text).
			Helpf("event types are usually capitalised, such as `Login`")
	}
	if c.events.add(c, name, e) {
		c.program.Types = append(c.program.Types, e.out)
	}
	return e
}

func (c *checker) declareAction(r *rule, action ast.Action) {
	switch a := action.(type) {
	case *ast.Emit:
		e, ok := c.events.lookup(a.Type.Text)
		if !ok {
			e = c.declareEvent(a.Type, nil)
		}
		e.emitters = append(e.emitters, r)
		r.feed(&e.entity, a.Type.Span)
	case *ast.Set:
		c.setters[a.Name.Text] = append(c.setters[a.Name.Text], r)
	}
}

// actionsOf returns all of a rule's actions, as written, with those inside others.
func actionsOf(r *ast.Rule) []ast.Action {
	var actions []ast.Action
	ast.Inspect(r, func(n ast.Node) bool {
		if action, ok := n.(ast.Action); ok {
			actions = append(actions, action)
		}
		_, isExpr := n.(ast.Expr)
		return !isExpr
	})
	return actions
}

// eventNamed finds an event type, which may be unresolved yet.
func (c *checker) eventNamed(name *ast.Name) *event {
	e, ok := c.events.lookup(name.Text)
	if !ok {
		d := c.unknown(diag.UnknownType, name, "there is no event type `%s`", name.Text).
			Helpf("declare it with `event %s { … }`, import the file that does, or emit it from a rule", name.Text)
		c.suggest(d, name.Text, c.events.spellings)
		return nil
	}
	c.use(name, &e.entity)
	return e
}
