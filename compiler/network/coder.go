package network

import (
	"cep/internal/wire"
	"cep/lang/value"
)

// A coder writes a program or reads one. Each part is described once, by a method that is given its address,
// so the two directions cannot drift apart.
type coder struct {
	in      *wire.Reader // nil when writing
	types   []*value.Type
	version uint32
	needs   uint32 // when writing, the least version that holds all that has been met

	out, table  wire.Writer
	typeNumbers map[string]int // by their entries in the table
	seenTypes   map[*value.Type]int
}

func newEncoder(version uint32) *coder {
	return &coder{version: version, needs: firstVersion, typeNumbers: map[string]int{}, seenTypes: map[*value.Type]int{}}
}

func newDecoder(body []byte, version uint32) *coder {
	c := &coder{in: wire.NewReader(body), version: version}
	c.readTypes()
	return c
}

// since guards the fields that came with a version, and reports whether the file has them. Used says that the program
// gives them a value. If the file's version is then too early, [Encode] starts again with the later one.
//
//	if c.since(2, f.Lenient) {
//		c.flag(&f.Lenient)
//	}
func (c *coder) since(version uint32, used bool) bool {
	if used {
		c.needs = max(c.needs, version)
	}
	return c.version >= version
}

// onlySince is since for a new value of an old field, such as an operator. An earlier file that has one is damaged.
func (c *coder) onlySince(version uint32, used bool) {
	allowed := c.since(version, used)
	if used && !allowed && c.in != nil {
		c.in.Fail()
	}
}

func (c *coder) program(p *Program) {
	c.text(&p.Name)
	pointers(c, &p.Types, (*coder).eventType)
	pointers(c, &p.Channels, (*coder).channel)
	pointers(c, &p.Funcs, (*coder).function)
	pointers(c, &p.States, (*coder).state)
	pointers(c, &p.Tables, (*coder).tableOfRows)
	pointers(c, &p.Rules, (*coder).rule)
	c.earlierNames(p)
}

func (c *coder) eventType(t *EventType) {
	c.text(&t.Name)
	c.text(&t.Tag)
	c.typ(&t.Record)
	slice(c, &t.Fields, (*coder).field)
	c.indexes(&t.Key)
	c.indexes(&t.ID)
	number(c, &t.Time)
	c.flag(&t.Untimed)
	number(c, &t.Start)
	number(c, &t.End)
	c.flag(&t.Inferred)
	if c.since(2, t.Pattern != "") {
		c.text(&t.Pattern)
		c.text(&t.PatternCell)
	}
	if c.since(2, t.Order != nil) {
		c.indexes(&t.Order)
	}
}

func (c *coder) field(f *Field) {
	c.text(&f.From)
	c.text(&f.Format)
	c.text(&f.Zone)
	slice(c, &f.Missing, (*coder).text)
	c.expr(&f.Computed)
	if c.since(2, f.Lenient) {
		c.flag(&f.Lenient)
	}
}

func (c *coder) channel(ch *Channel) {
	c.text(&ch.Name)
	c.indexes(&ch.Types)
	c.text(&ch.From)
	c.text(&ch.To)
	c.text(&ch.TagField)
	number(c, &ch.Lateness)
	c.flag(&ch.Replicated)
	if c.since(2, ch.Format != "") {
		c.text(&ch.Format)
	}
	if c.since(2, ch.Passive) {
		c.flag(&ch.Passive)
	}
}

func (c *coder) function(f *Func) {
	c.text(&f.Name)
	slice(c, &f.Params, (*coder).typ)
	c.expr(&f.Body)
}

func (c *coder) state(s *State) {
	c.text(&s.Name)
	c.typ(&s.Type)
	c.value(&s.Initial)
	slice(c, &s.Key, (*coder).keyPart)
	number(c, &s.TTL)
}

func (c *coder) keyPart(f *value.Field) {
	c.text(&f.Name)
	c.typ(&f.Type)
}

func (c *coder) tableOfRows(t *Table) {
	c.text(&t.Name)
	number(c, &t.Type)
	c.indexes(&t.Key)
	number(c, &t.TTL)
	c.expr(&t.Delete)
	c.flag(&t.Fixed)
	slice(c, &t.Rows, (*coder).value)
	if c.since(2, t.ByNetwork) {
		c.flag(&t.ByNetwork)
	}
}

func (c *coder) rule(r *Rule) {
	c.text(&r.Name)
	slice(c, &r.Key, (*coder).keyPart)
	pointers(c, &r.Sources, (*coder).source)
	optional(c, &r.Sequence, (*coder).sequence)
	optional(c, &r.When, (*coder).when)
	slice(c, &r.Clauses, (*coder).clause)
	number(c, &r.Throttle)
	slice(c, &r.Actions, (*coder).action)
	number(c, &r.TTL)
	number(c, &r.Priority)
	c.text(&r.Zone)
	if c.since(2, r.Meta != "") {
		c.text(&r.Meta)
	}
	if c.since(2, r.Every != nil) {
		optional(c, &r.Every, (*coder).window)
	}
}

func (c *coder) source(s *Source) {
	c.text(&s.Name)
	number(c, &s.Type)
	c.indexes(&s.Key)
	c.expr(&s.Filter)
	optional(c, &s.Gap, (*coder).gap)
	optional(c, &s.Window, (*coder).window)
	c.flag(&s.Shared)
	if s.Window != nil && s.Window.Kind == Latest {
		c.indexes(&s.Latest)
	}
}

func (c *coder) gap(g *Gap) {
	number(c, &g.Min)
	number(c, &g.Max)
}

func (c *coder) window(w *Window) {
	number(c, &w.Kind)
	number(c, &w.Size)
	number(c, &w.Step)
	c.text(&w.Zone)
	c.onlySince(2, w.Kind == Latest || w.IsInstant())
	if c.since(2, w.Offset != 0) {
		number(c, &w.Offset)
	}
}

func (c *coder) when(w *When) {
	c.expr(&w.Condition)
	number(c, &w.For)
	slice(c, &w.Clear, (*coder).action)
}

func (c *coder) clause(cl *Clause) {
	c.text(&cl.Name)
	c.expr(&cl.Expr)
}

func (c *coder) action(a *Action) { c.nestedAction(a, MaxHeight) }

func (c *coder) nestedAction(a *Action, height int) {
	if height == 0 && c.in != nil {
		c.in.Fail()
		return
	}
	number(c, &a.Type)
	slice(c, &a.Fields, (*coder).expr)
	number(c, &a.State)
	c.expr(&a.Value)
	if c.since(2, a.Each != nil) {
		c.expr(&a.Each)
	}
	if a.Each != nil {
		slice(c, &a.Body, func(c *coder, inner *Action) { c.nestedAction(inner, height-1) })
	}
}

func (c *coder) expr(e **Expr) { optional(c, e, func(c *coder, e *Expr) { c.node(e, MaxHeight) }) }

// The operators that have an Index, and those that have a Name.
var (
	indexed = Ops(OpPrev, OpEvent, OpKey, OpLet, OpParam, OpState, OpRow, OpAggregate, OpApply, OpField, OpFor, OpVar)
	named   = Ops(OpAggregate, OpCall, OpFold, OpFor, OpVar)
)

// node is an operator, a type, and then only those fields that the operator uses.
func (c *coder) node(e *Expr, height int) {
	if height == 0 && c.in != nil {
		c.in.Fail()
		return
	}
	number(c, &e.Op)
	c.onlySince(2, e.Op > OpNegate)
	c.typ(&e.Type)
	if e.Op == OpConst {
		c.value(&e.Value)
	}
	if indexed&(1<<e.Op) != 0 {
		number(c, &e.Index)
	}
	if named&(1<<e.Op) != 0 {
		c.text(&e.Name)
		c.onlySince(2, e.Ranks())
	}
	if e.Op >= OpRow {
		pointers(c, &e.Args, func(c *coder, arg *Expr) { c.node(arg, height-1) })
	}
}
