package check

import (
	"cmp"
	"slices"

	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
)

// An emission is an `emit` of an inferred type whose values have been typed, but not yet converted.
type emission struct {
	rule    *rule
	emit    *ast.Emit
	action  *network.Action
	entries namespace[entry]
	ok      bool
}

// infer works out an undeclared type from its emits. The first one, as written, gives the order of the fields.
func (c *checker) infer(e *event) bool {
	for _, r := range e.emitters {
		if !c.resolve(r, e.name.Span) {
			return false
		}
	}
	emissions := e.emitted
	slices.SortStableFunc(emissions, func(a, b emission) int { return cmp.Compare(a.rule.position, b.rule.position) })
	if slices.ContainsFunc(emissions, func(m emission) bool { return !m.ok || !m.rule.keyed }) {
		return false
	}
	record := &value.Type{Kind: value.Record, Name: e.name.Text}
	for _, given := range emissions[0].entries.all {
		record.Fields = append(record.Fields, value.Field{Name: given.Name.Text, Type: given.value.Type})
		e.out.Fields = append(e.out.Fields, network.Field{From: given.Name.Text})
	}
	ok := true
	for _, m := range emissions[1:] {
		if !c.agree(record, m, emissions[0]) {
			ok = false
		}
	}
	if !ok {
		return false
	}
	e.out.Record = record
	c.inferKey(e, emissions)
	e.completeTimes()
	c.indexInferred(record, emissions[0])
	return c.completeEmits(e, emissions) && c.bounded(record, e.name) != nil
}

// agree widens the record's fields to fit one more emission, which must have the same ones as the first.
func (c *checker) agree(record *value.Type, m, first emission) bool {
	for _, given := range m.entries.all {
		i, known := first.entries.places[given.Name.Text]
		if !known {
			d := c.report(diag.EmitsDisagree, given.Name, "%s has no field `%s` where it is first emitted, at %s", record.Name, given.Name.Text, first.emit.Type.Place()).
				Helpf("give every emit the same fields, with `null` where there is no value, or declare `event %s`", record.Name)
			c.suggest(d, given.Name.Text, func() []string { return absentFrom(m, first) })
			return false
		}
		both := common(record.Fields[i].Type, given.value.Type)
		if both == nil {
			c.disagree(record, i, given)
			return false
		}
		record.Fields[i].Type = both
	}
	if absent := absentFrom(m, first); absent != nil {
		c.report(diag.EmitsDisagree, m.emit.Type, "this %s lacks %s, which it has at %s", record.Name, listing(absent), first.emit.Type.Place()).
			Helpf("add `%s: null`, or declare `event %s` with optional fields", absent[0], record.Name)
		return false
	}
	return true
}

func absentFrom(m, first emission) []string {
	var absent []string
	for _, name := range first.entries.names {
		if _, given := m.entries.lookup(name.Text); !given {
			absent = append(absent, name.Text)
		}
	}
	return absent
}

func (c *checker) disagree(record *value.Type, index int, given entry) {
	f := record.Fields[index]
	c.report(diag.EmitsDisagree, given.Value, "`%s` is %s here, but %s in another emit of %s", f.Name, described(given.value.Type), described(f.Type), record.Name).
		Helpf("%s", cure(given.value.Type, f.Type, given.Value, "give it one type, or emit two types of event"))
}

// inferKey gives the type the key of its emitters, if they all have the same. Parts that are not emitted are hidden fields.
func (c *checker) inferKey(e *event, emissions []emission) {
	key, record := emissions[0].rule.out.Key, e.out.Record
	if slices.ContainsFunc(emissions, func(m emission) bool { return !sameKey(m.rule.out.Key, key) }) ||
		slices.ContainsFunc(key, func(part value.Field) bool {
			i := record.FieldIndex(part.Name)
			return i >= 0 && !record.Fields[i].Type.Kind.IsScalar()
		}) {
		return
	}
	for _, part := range key {
		i := record.FieldIndex(part.Name)
		if i < 0 {
			i = e.addHidden(part.Name, part.Type)
		}
		e.out.Key = append(e.out.Key, i)
	}
}

// completeEmits gives each `emit` of the type its fields.
func (c *checker) completeEmits(e *event, emissions []emission) bool {
	record, ok := e.out.Record, true
	for _, m := range emissions {
		fields := make([]*network.Expr, len(record.Fields))
		for i, f := range record.Fields {
			given, _ := m.entries.lookup(f.Name)
			if f.Hidden {
				fields[i] = m.rule.scope().implicitField(e, i)
			} else if converted := c.convert(given.value, f.Type); converted == nil {
				c.disagree(record, i, given)
			} else {
				c.useField(given.Name, record, i)
				fields[i] = c.finish(converted, given.Value)
			}
		}
		ok = ok && !slices.Contains(fields, nil)
		m.action.Fields = fields
	}
	return ok
}
