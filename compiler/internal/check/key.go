package check

import (
	"slices"

	"cep/internal/phrase"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
)

func (r *rule) keyIndex(name string) int {
	return slices.IndexFunc(r.out.Key, func(f value.Field) bool { return f.Name == name })
}

func sameKey(a, b []value.Field) bool {
	return slices.EqualFunc(a, b, func(x, y value.Field) bool { return x.Name == y.Name && x.Type.Kind == y.Type.Kind })
}

// findKey works out the rule's key, and the fields that give it in each source.
func (r *rule) findKey() {
	own := slices.DeleteFunc(slices.Clone(r.sources), func(s *source) bool { return s.out.Shared })
	if r.decl.Key != nil && !r.distinct(r.decl.Key.Fields) {
		return
	}
	if len(own) == 0 {
		r.keyWithoutSources()
		return
	}
	// A source with a `by` of its own only says which of its fields stand for the key, so another one names it.
	model := own[max(0, slices.IndexFunc(own, func(s *source) bool { return s.decl.Key == nil }))]
	if !r.sourceKey(model) {
		return
	}
	r.out.Key, r.keyed = model.event.keyOf(model.out.Key), true
	if r.decl.Key != nil {
		for i, name := range r.decl.Key.Fields {
			r.out.Key[i].Name = name.Text
		}
	}
	for _, src := range own {
		if src != model && r.sourceKey(src) {
			r.matchKey(src, model)
		}
	}
}

// sourceKey finds the fields of a source's key: by its own `by`, or else the rule's, or else its type's @key.
func (r *rule) sourceKey(src *source) (ok bool) {
	switch own, shared := src.decl.Key, r.decl.Key; {
	case src.event == nil:
	case own != nil && shared != nil && len(own.Fields) != len(shared.Fields):
		r.report(diag.KeyMismatch, own, "this names %s, but the rule is `%s`", phrase.Count(len(own.Fields), "field"), quoted(shared)).
			Helpf("a source's `by` names one of its fields for each part of the rule's key")
	case own != nil:
		src.out.Key, ok = r.keyFields(src.event, own.Fields)
	case shared != nil:
		if r.hasFields(src, shared.Fields) {
			src.out.Key, ok = r.keyFields(src.event, shared.Fields)
		}
	default:
		src.out.Key, ok = slices.Clone(src.event.out.Key), !src.event.keyBroken
	}
	return ok
}

// hasFields reports whether a source has the fields that the rule's `by` names. If no source has one, the `by` is
// at fault, and else the source.
func (r *rule) hasFields(src *source, names []*ast.Name) bool {
	for _, name := range names {
		if src.record().FieldIndex(name.Text) >= 0 {
			continue
		}
		if !slices.ContainsFunc(r.sources, func(s *source) bool {
			return s.decl.Key != nil || s.event != nil && s.record().FieldIndex(name.Text) >= 0
		}) {
			r.noField(src.record(), name)
			return false
		}
		r.report(diag.KeyMismatch, src.decl.Type, "%s has no field `%s`, which is the rule's key", src.decl.Type.Text, name.Text).
			Helpf("name the field that stands for it: `%s %s`", src.decl.Type.Text, likelyBy(src.event, len(names)))
		return false
	}
	return true
}

// likelyBy proposes a `by` of so many fields for a source of the given type.
func likelyBy(e *event, parts int) string {
	if len(e.out.Key) == parts {
		return keyClause(fieldNames(e.keyOf(e.out.Key)))
	}
	return keyClause(slices.Repeat([]string{"FIELD"}, parts))
}

// keyFields returns the places of the fields that a `by` names.
func (c *checker) keyFields(e *event, names []*ast.Name) (fields []int, ok bool) {
	if !c.fewFields(len(names), e.name) {
		return nil, false
	}
	for _, name := range names {
		i := c.fieldOf(e.out.Record, name)
		if i < 0 {
			return nil, false
		}
		if f := e.out.Record.Fields[i]; !f.Type.Kind.IsScalar() {
			c.notKey(name, f)
			return nil, false
		}
		fields = append(fields, i)
	}
	return fields, true
}

func (c *checker) distinct(names []*ast.Name) bool {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name.Text] {
			c.report(diag.BadKey, name, "`%s` is in this key twice", name.Text).Helpf("remove one")
			return false
		}
		seen[name.Text] = true
	}
	return true
}

// matchKey checks that a source's key agrees with the rule's, which was taken from model.
func (r *rule) matchKey(src, model *source) {
	byName := src.decl.Key == nil && r.decl.Key == nil
	if byName { // types may declare the same key's fields in any order
		place := func(i int) int { return r.keyIndex(src.record().Fields[i].Name) }
		slices.SortStableFunc(src.out.Key, func(i, j int) int { return place(i) - place(j) })
	}
	key := src.event.keyOf(src.out.Key)
	sameTypes := slices.EqualFunc(key, r.out.Key, func(a, b value.Field) bool { return a.Type.Kind == b.Type.Kind })
	if sameTypes && (!byName || sameKey(key, r.out.Key)) {
		return
	}
	var at ast.Node = src.decl.Type
	if src.decl.Key != nil {
		at = src.decl.Key
	}
	d := r.report(diag.KeyMismatch, at, "%s has %s, but %s has %s",
		src.decl.Type.Text, describedKey(key), model.decl.Type.Text, describedKey(model.event.keyOf(model.out.Key)))
	switch {
	case sameTypes:
		d.Helpf("if they are the same thing, write `rule %s %s` and `%s %s`",
			r.name.Text, keyClause(fieldNames(r.out.Key)), src.decl.Type.Text, keyClause(fieldNames(key)))
	case len(key) == len(r.out.Key) && (!byName || slices.Equal(fieldNames(key), fieldNames(r.out.Key))):
		d.Helpf("declare both with one type, or convert one in a computed field")
	default:
		d.Helpf("write `rule %s by FIELD` with a field that all sources have, or `rule %[1]s global` for one session", r.name.Text)
	}
}

// keyWithoutSources finds the key of a `when` or an `every` whose sources, if it has any, are all replicated.
func (r *rule) keyWithoutSources() {
	states := r.mentionedStates()
	r.sourceless = true
	if r.decl.Key != nil && len(r.decl.Key.Fields) > 0 {
		r.keyFromState(r.decl.Key.Fields, states)
		return
	}
	r.keyed = true
	if states == nil { // its one session sees every event anyway, so it can watch them as its own
		for _, src := range r.sources {
			src.out.Shared, r.sourceless = false, false
		}
	}
}

// keyFromState gives the names of a rule's `by` the types that they have in the rules that set its states.
func (r *rule) keyFromState(names []*ast.Name, states []*state) {
	for _, s := range states {
		for _, setter := range r.setters[s.name.Text] {
			if s.users != nil {
				break
			}
			if setter != r && !r.resolve(setter, r.name.Span) {
				return
			}
		}
		if s.users != nil && slices.Equal(fieldNames(s.out.Key), spellings(names)) {
			r.out.Key, r.keyed = slices.Clone(s.out.Key), true
			return
		}
	}
	r.out.Key, r.keyed = r.guessKey(names), true
}

// mentionedStates returns the states that are named in the rule's `when`, and then those in its `let`s.
func (r *rule) mentionedStates() []*state {
	var states []*state
	collect := func(n ast.Node) bool {
		if call, ok := n.(*ast.Call); ok && call.Module == nil {
			if f, ok := r.functions.lookup(call.Func.Text); ok && r.resolve(f, call.Span) {
				states = append(states, f.reads.states...)
			}
		}
		if name, ok := n.(*ast.Name); ok {
			g, _ := r.globals.lookup(name.Text)
			if s, ok := g.(*state); ok {
				states = append(states, s)
			}
		}
		return true
	}
	if r.when != nil {
		ast.Inspect(r.when.Cond, collect)
	}
	for _, clause := range r.decl.Clauses {
		if l, ok := clause.(*ast.Let); ok {
			ast.Inspect(l.Value, collect)
		}
	}
	return states
}

// mightHaveKey reports whether a name could be a part of the key, were it not for a mistake that has been reported.
func (r *rule) mightHaveKey(name string) bool {
	if !r.keyed {
		return true
	}
	if r.decl.Key != nil || !r.sourceless {
		return false
	}
	return slices.ContainsFunc(r.states, func(s *state) bool {
		return s.decl.Key != nil && slices.Contains(spellings(s.decl.Key.Fields), name)
	})
}
