package check

import (
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
)

// An Index tells an editor what the names in a program mean. It is filled as far as mistakes allow.
type Index struct {
	Uses   []Use
	Scopes []Scope
}

// A Symbol is something that has a name.
type Symbol struct {
	Name   string
	Kind   string      // event, field, const, func, param, state, table, channel, rule, source, let, item, key, function or aggregate
	Detail string      // its declaration in short, such as "amount: int"
	Def    diag.Span   // the name in its declaration; nowhere for what is built in
	Type   *value.Type // of its value, its events or its result; nil if it has none or that is not known
}

// A Use is one occurrence of a name, its declaration included. A name that means two things, as in
// `emit Alert { user }`, is two uses.
type Use struct {
	Span   diag.Span
	Symbol *Symbol
}

// A Scope is a span of text and the names that it adds. The zero span is the whole program.
type Scope struct {
	Span    diag.Span
	Symbols []*Symbol
}

// A recorder holds the symbols that have been made for the Index. Without one it stays empty.
type recorder struct {
	symbols map[any]*Symbol // by the *entity, *value.Field, *ast.Name or built-in name that they stand for
}

// symbol returns the symbol of a thing, which starts empty.
func (c *checker) symbol(thing any) *Symbol {
	if c.symbols == nil {
		c.symbols = map[any]*Symbol{}
	}
	if c.symbols[thing] == nil {
		c.symbols[thing] = &Symbol{}
	}
	return c.symbols[thing]
}

// use records that a name refers to a thing, whose symbol may be described later.
func (c *checker) use(name *ast.Name, thing any) {
	if c.Index != nil {
		c.Index.Uses = append(c.Index.Uses, Use{name.Span, c.symbol(thing)})
	}
}

// describe records the declaration of a thing.
func (c *checker) describe(thing any, name *ast.Name, kind string, t *value.Type) *Symbol {
	s := c.symbol(thing)
	*s = Symbol{Name: name.Text, Kind: kind, Detail: name.Text, Def: name.Span, Type: t}
	if t != nil {
		s.Detail += ": " + t.String()
	}
	c.use(name, thing)
	return s
}

func (c *checker) useBuiltIn(name *ast.Name, kind, fullName, detail string, t *value.Type) {
	if c.Index != nil {
		c.Index.Uses = append(c.Index.Uses, Use{name.Span, &Symbol{Name: fullName, Kind: kind, Detail: detail, Type: t}})
	}
}

// defineFields records the declarations of a record's first fields.
func (c *checker) defineFields(record *value.Type, names []*ast.Name) {
	if c.Index == nil {
		return
	}
	for i, name := range names {
		c.describe(&record.Fields[i], name, "field", record.Fields[i].Type)
	}
}

func (c *checker) useField(name *ast.Name, record *value.Type, index int) {
	if c.Index != nil {
		c.use(name, &record.Fields[index])
	}
}

// aliasField makes a hidden field share the symbol of the key's part that it copies.
func (c *checker) aliasField(field, original *value.Field) {
	if c.Index != nil {
		symbol := c.symbol(original)
		c.symbols[field] = symbol
	}
}

// indexInferred makes the first `emit` the declaration of an inferred type's fields.
func (c *checker) indexInferred(record *value.Type, first emission) {
	c.defineFields(record, first.entries.names)
	for i, f := range record.Fields {
		if part := first.rule.keyIndex(f.Name); f.Hidden && part >= 0 {
			c.aliasField(&record.Fields[i], &first.rule.out.Key[part])
		}
	}
}

// indexFields records a span of text in which the fields of an event are bare names.
func (c *checker) indexFields(at diag.Span, e *event) {
	if c.Index == nil {
		return
	}
	s := Scope{Span: at}
	for i, f := range e.out.Record.Fields {
		if f.Name != hiddenTime {
			s.Symbols = append(s.Symbols, c.symbol(&e.out.Record.Fields[i]))
		}
	}
	c.Index.Scopes = append(c.Index.Scopes, s)
}

func (c *checker) indexFunction(f *function) {
	if c.Index == nil {
		return
	}
	s := Scope{Span: f.decl.Span}
	for i, p := range f.decl.Params {
		s.Symbols = append(s.Symbols, c.describe(p.Name, p.Name, "param", f.out.Params[i]))
	}
	c.Index.Scopes = append(c.Index.Scopes, s)
}

func (c *checker) indexVariables(visible diag.Span, vars []variable) {
	if c.Index == nil {
		return
	}
	s := Scope{Span: visible}
	for _, v := range vars {
		s.Symbols = append(s.Symbols, c.describe(v.name, v.name, "item", v.typ))
	}
	c.Index.Scopes = append(c.Index.Scopes, s)
}

// indexKey records the parts of a rule's key. Each is the field that it is named after, so that they are renamed together.
func (r *rule) indexKey() {
	if r.Index == nil {
		return
	}
	for i, part := range r.out.Key {
		if origin := r.keyOrigin(part.Name); origin != nil {
			r.aliasField(&r.out.Key[i], origin)
			continue
		}
		*r.symbol(&r.out.Key[i]) = Symbol{Name: part.Name, Kind: "key", Detail: part.Name + ": " + part.Type.String(), Type: part.Type}
		if r.decl.Key != nil {
			r.describe(&r.out.Key[i], r.decl.Key.Fields[i], "key", part.Type)
		}
	}
}

func (r *rule) keyOrigin(name string) *value.Field {
	for _, src := range r.sources {
		if src.event == nil {
			continue
		}
		for _, i := range src.out.Key {
			if f := &src.event.out.Record.Fields[i]; f.Name == name {
				return f
			}
		}
	}
	return nil
}

func (r *rule) indexNames() {
	if r.Index == nil {
		return
	}
	s := Scope{Span: r.decl.Span}
	for i := range r.out.Key {
		s.Symbols = append(s.Symbols, r.symbol(&r.out.Key[i]))
	}
	for _, src := range r.sources {
		if name := src.decl.Name; name != nil {
			s.Symbols = append(s.Symbols, r.describe(name, name, "source", src.record()))
		}
	}
	for _, l := range r.lets.all {
		var t *value.Type
		if l.value != nil {
			t = l.value.Type
		}
		s.Symbols = append(s.Symbols, r.describe(l.name, l.name, "let", t))
	}
	r.Index.Scopes = append(r.Index.Scopes, s)
}

func (c *checker) indexGlobals() {
	if c.Index == nil {
		return
	}
	var all Scope
	add := func(e *entity, t *value.Type) *Symbol {
		s := c.describe(e, e.name, e.keyword, t)
		s.Detail = e.keyword + " " + s.Detail
		all.Symbols = append(all.Symbols, s)
		return s
	}
	for _, e := range c.events.all {
		if s := add(&e.entity, e.out.Record); s.Type != nil {
			s.Detail = "event " + s.Name + " " + visibleFields(s.Type)
		}
	}
	for _, g := range c.globals.all {
		s := add(g.header(), typeOfGlobal(g))
		if k, ok := g.(*constant); ok && k.value != nil {
			s.Detail += " = " + shortened(string(value.AppendJSON(nil, k.value.Value, k.value.Type)))
		}
	}
	for _, f := range c.functions.all {
		add(&f.entity, f.result).Detail = "func " + f.signature()
	}
	for _, r := range c.rules.all {
		add(&r.entity, nil)
	}
	for _, name := range c.channels.names {
		add(&entity{name: name, keyword: "channel"}, nil)
	}
	c.Index.Scopes = append(c.Index.Scopes, all)
}

func typeOfGlobal(g global) *value.Type {
	if g.header().progress != usable {
		return nil
	}
	switch g := g.(type) {
	case *constant:
		return g.value.Type
	case *state:
		return g.out.Type
	case *table:
		return g.event.out.Record
	}
	return nil
}

func visibleFields(record *value.Type) string {
	visible := &value.Type{Kind: value.Record}
	for _, f := range record.Fields {
		if f.Name != hiddenTime {
			visible.Fields = append(visible.Fields, f)
		}
	}
	return visible.String()
}
