package codec

import (
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/lang/value"
)

// Rules mostly read a few members of a large json, by their names: r.user.id. To look each up in the text would scan
// the row again, and to keep the json would copy it. So the names are added to the paths that the row's one scan finds,
// and the field gets a small object of what was found there. No rule can tell it from the whole. This is projection:
//
//	the row    {"r":{"user":{"id":7,"name":"ann"},"tags":["a","b"]}}
//	field r    {"user":{"id":7}}

// parts is a tree of the members of a json that rules look at.
type parts struct {
	name    string
	lead    string // the name as JSON, with its colon
	whole   bool   // more is needed of this value than some members
	cell    int
	members []*parts
}

// KeepParts lets json fields hold only what the program's rules look at. It must come before the schema's first use.
func (s *Schema) KeepParts(p *network.Program) {
	if s.text != nil {
		return
	}
	for _, t := range s.types {
		for index, read := range partsRead(p, t) {
			i := slices.IndexFunc(t.read, func(f *field) bool { return f.index == index })
			if read == nil || read.whole || i < 0 || t.read[i].gather != nil || t.captures(t.read[i].cell) {
				continue
			}
			f, at := t.read[i], s.root
			if !f.wholeRow {
				at = s.root.find(s.sources[f.cell])
			}
			if s.addParts(read, at, t) {
				f.parts = read
			}
		}
	}
}

// addParts gives each part a cell. It reports false if something other than the row's scan may fill one of them.
func (s *Schema) addParts(read *parts, at *path, t *rowType) bool {
	for _, m := range read.members {
		below := s.member(at, m.name)
		m.cell = s.cellAt(below, "")
		if t.captures(m.cell) || isMetadata(s.sources[m.cell]) || !m.whole && !s.addParts(m, below, t) {
			return false
		}
	}
	return true
}

// partsRead returns, for each json field of a type, what of it the program looks at. It is nil if events are used whole.
func partsRead(p *network.Program, t *rowType) []*parts {
	r := partsReader{typ: t.Name, fields: make([]*parts, len(t.Fields))}
	for i, f := range t.Record.Fields {
		if f.Type.Kind == value.JSON {
			r.fields[i] = &parts{whole: slices.Contains(t.ID, i)}
		}
	}
	for _, e := range allExprs(p) {
		r.use(e)
	}
	if r.escapes || slices.ContainsFunc(p.Tables, func(table *network.Table) bool { return table.Type == t.index }) {
		return nil
	}
	return r.fields
}

func allExprs(p *network.Program) (all []*network.Expr) {
	for _, rule := range p.Rules {
		all = append(all, rule.FiringExprs()...)
		for _, source := range rule.Sources {
			all = append(all, source.Filter)
		}
	}
	for _, t := range p.Types {
		for _, f := range t.Fields {
			all = append(all, f.Computed)
		}
	}
	for _, f := range p.Funcs {
		all = append(all, f.Body)
	}
	return all
}

type partsReader struct {
	typ     string
	fields  []*parts
	escapes bool // an event of the type is used as a value
}

// use notes that all of an expression's value is needed.
func (r *partsReader) use(e *network.Expr) {
	if e == nil {
		return
	}
	r.escapes = r.escapes || e.Type != nil && e.Type.Name == r.typ
	if part := r.reach(e); part != nil {
		part.whole = true
	}
}

// reach notes what is needed to work out an expression, and returns the part of a field that it is, if it is one.
func (r *partsReader) reach(e *network.Expr) *parts {
	r.escapes = r.escapes || e.Ranks() && e.Type.Elem.Name == r.typ // it gives whole events, though no node is one
	switch {
	case e.Op == network.OpField && e.Args[0].Type.Name == r.typ:
		r.reach(e.Args[0])
		return r.fields[e.Index]
	case e.Op == network.OpAggregate && !e.ReadsArgument() && e.Args[0].Op == network.OpItem:
		return nil
	case e.Op == network.OpIndex && isPlainName(e.Args[1]):
		if object := r.reach(e.Args[0]); object != nil {
			return object.member(e.Args[1].Value.Str())
		}
		return nil
	}
	for _, arg := range e.Args {
		r.use(arg)
	}
	return nil
}

// isPlainName reports whether an index is a constant that a path would not take apart.
func isPlainName(e *network.Expr) bool {
	return e.Op == network.OpConst && e.Value.Kind() == value.String && !strings.ContainsAny(e.Value.Str(), ".[\ufffd")
}

func (p *parts) member(name string) *parts {
	i := slices.IndexFunc(p.members, func(m *parts) bool { return m.name == name })
	if i < 0 {
		i = len(p.members)
		p.members = append(p.members, &parts{name: name, lead: string(appendString(nil, name)) + ":"})
	}
	return p.members[i]
}

// appendParts appends an object of the members that the row's scan has found.
// It reports false if one is there twice, since a json takes the last and a cell takes neither.
func (d *Decoder) appendParts(dst []byte, p *parts) (_ []byte, ok bool) {
	dst = append(dst, '{')
	for _, m := range p.members {
		c := d.cells[m.cell]
		if c.kind == repeated {
			return nil, false
		}
		if c.kind&^(miscased|inArray) == absent {
			continue
		}
		dst = append(appendComma(dst), m.lead...)
		if c.kind != jsonObject || m.whole {
			dst = c.appendJSON(dst)
			continue
		}
		dst, ok = d.appendParts(dst, m)
		if !ok {
			return nil, false
		}
	}
	return append(dst, '}'), true
}
