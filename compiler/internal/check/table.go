package check

import (
	"bytes"
	"slices"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/internal/phrase"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
)

// A table is a live or a fixed `table`.
type table struct {
	entity
	decl  *ast.Table
	index int
	out   *network.Table
	event *event
}

func (*table) global() {}

func (t *table) isLive() bool { return t.decl.From == nil }

func (t *table) described() string {
	if t.isLive() {
		return "a live table"
	}
	return "a table"
}

func (t *table) define(c *checker) bool {
	decl := t.decl
	t.out.Fixed, t.out.TTL = !t.isLive(), network.Forever
	c.tableLifetime(t)
	e := c.eventNamed(decl.Type)
	if e == nil {
		return false
	}
	if t.out.Fixed {
		e.tabulated = true
	} else {
		e.read = true
		e.feed(&t.entity, diag.Span{})
	}
	if !c.resolve(e, decl.Type.Span) {
		return false
	}
	t.event, t.out.Type = e, e.index
	if decl.DeleteWhen != nil {
		s := &scope{checker: c, place: "`delete when`", this: e}
		t.out.Delete = s.test(decl.DeleteWhen, "`delete when`")
	}
	return c.tableKey(t)
}

func (c *checker) tableLifetime(t *table) {
	switch decl := t.decl; {
	case t.out.Fixed && decl.TTL != nil && decl.TTL.Duration != nil:
		c.report(diag.BadTable, decl.TTL, "the rows of a fixed table never expire").Helpf("remove the `ttl`")
	case t.out.Fixed && decl.DeleteWhen != nil:
		c.report(diag.BadTable, decl.DeleteWhen, "the rows of a fixed table are never deleted").
			Helpf("remove `delete when`, and take those rows out of the file")
	case t.out.Fixed:
	case decl.TTL == nil:
		c.report(diag.Unbounded, t.name, "nothing says how long the rows of `%s` are kept", t.name.Text).
			Helpf("add `ttl 30d` to forget a row that long after its event, or `ttl never`")
	default:
		t.out.TTL = c.ttl(decl.TTL)
	}
}

func (c *checker) tableKey(t *table) bool {
	ok := !t.event.keyBroken
	t.out.Key = t.event.out.Key
	if t.decl.Key != nil {
		t.out.Key, ok = c.keyFields(t.event, t.decl.Key.Fields)
	}
	if ok && len(t.out.Key) == 0 {
		c.report(diag.BadTable, t.name, "`%s` has no key to look its rows up by", t.name.Text).
			Helpf("add `by FIELD`; a single value is a `state`")
		return false
	}
	if ok && t.decl.Key != nil && t.decl.Key.Network != nil {
		return c.networkKey(t)
	}
	return ok
}

func (c *checker) networkKey(t *table) bool {
	field := t.event.out.Record.Fields[t.out.Key[0]]
	t.out.ByNetwork = field.Type.Kind == value.String
	if !t.out.ByNetwork {
		c.report(diag.BadTable, t.decl.Key.Fields[0], "a network is a string, but `%s` is %s", field.Name, described(field.Type)).
			Helpf("declare it as `%s: string`, for texts such as \"10.1.0.0/16\"", field.Name)
	}
	return t.out.ByNetwork
}

// tableNamed returns the table that an expression names, if it does. A nearer name that can be indexed hides it.
func (s *scope) tableNamed(node ast.Expr) (*table, *ast.Name) {
	name, ok := ast.Unparen(node).(*ast.Name)
	if !ok {
		return nil, nil
	}
	g, _ := s.globals.lookup(name.Text)
	t, ok := g.(*table)
	if !ok || s.hidesTable(name.Text) {
		return nil, nil
	}
	return t, name
}

// row checks the look-up of a key in a table. A compound key is written as a list of its parts.
func (s *scope) row(t *table, name *ast.Name, key ast.Expr) *network.Expr {
	s.use(name, &t.entity)
	if !s.reach(reads{tables: []*table{t}}, name, t.described()) || !s.resolve(t, name.Span) {
		return nil
	}
	want, parts := t.event.keyOf(t.out.Key), []ast.Expr{key}
	if list, ok := ast.Unparen(key).(*ast.List); ok {
		parts = list.Items
	}
	args, ok := s.exprs(parts)
	if len(parts) != len(want) {
		s.report(diag.BadArguments, key, "`%s` has %s, but is given %s", name.Text, describedKey(want), phrase.Count(len(parts), "part")).
			Helpf("a key of several parts is written as a list: `%s[[a, b]]`, `[a, b] in %[1]s`", name.Text)
		return nil
	}
	for i, part := range want {
		place := "the key `" + part.Name + "` of `" + name.Text + "`"
		if t.out.ByNetwork {
			place = "an address to look up in `" + name.Text + "`"
		}
		args[i] = s.assignExactly(args[i], part.Type, parts[i], place)
	}
	if !ok || slices.Contains(args, nil) {
		return nil
	}
	return &network.Expr{Op: network.OpRow, Type: t.event.out.Record.WithOptional(true), Index: t.index, Args: args}
}

// readFixedTables compiles the files of fixed tables in. It needs a program with no mistakes, for computed fields.
func (c *checker) readFixedTables() {
	for _, g := range c.globals.all {
		t, ok := g.(*table)
		if !ok || !t.out.Fixed {
			continue
		}
		if !c.readsEarlierTables(t) {
			return
		}
		name, data, err := c.ReadFile(t.decl.From)
		if err != nil {
			c.report(diag.UnreadableFile, t.decl.From, "%v", err).Helpf("the path is relative to this file")
			continue
		}
		if t.out.Rows, err = codec.ReadTable(c.program, t.out, c.Library, name, bytes.NewReader(data)); err != nil {
			c.report(diag.BadTable, t.decl.From, "%v", err).Helpf("every row must be %s", described(t.event.out.Record))
		}
	}
}

// readsEarlierTables reports whether the tables that the rows of a fixed one are computed from have been filled.
func (c *checker) readsEarlierTables(t *table) bool {
	for i, f := range t.event.out.Fields {
		if f.Computed == nil {
			continue
		}
		latest := -1
		f.Computed.Walk(func(e *network.Expr) {
			if e.Op == network.OpRow {
				latest = max(latest, e.Index)
			}
		})
		if latest >= t.index {
			c.report(diag.BadTable, t.event.fields[i].Value, "the rows of `%s` cannot be computed from `%s`, which is not filled before it",
				t.name.Text, c.program.Tables[latest].Name).
				Helpf("fixed tables are filled from top to bottom, and each may read those above it")
			return false
		}
	}
	return true
}
