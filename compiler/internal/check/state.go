package check

import (
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
)

// A state is a `state` variable. Its declaration names the parts of its key, and the rules that use it give their types.
type state struct {
	entity
	decl  *ast.State
	index int
	out   *network.State
	users []stateUse // the first use by each rule that has its key
}

type stateUse struct {
	rule *rule
	at   *ast.Name
}

func (*state) global() {}

func (s *state) define(c *checker) bool {
	decl := s.decl
	if decl.TTL == nil {
		c.report(diag.Unbounded, s.name, "nothing says how long `%s` is kept", s.name.Text).
			Helpf("add `ttl 30d` to forget a key that long after its last event, or `ttl never`")
	} else {
		s.out.TTL = c.ttl(decl.TTL)
	}
	if decl.Key != nil && !c.distinct(decl.Key.Fields) {
		return false
	}
	s.out.Type = c.typeOf(decl.Type)
	if s.out.Type == nil {
		return false
	}
	if decl.Init != nil {
		s.out.Initial, _ = c.constantOf(decl.Init, s.out.Type, "the initial value of `"+s.name.Text+"`")
	} else if !s.out.Type.Optional {
		c.report(diag.Incomplete, s.name, "`%s` has no initial value", s.name.Text).
			Helpf("add `= VALUE` after its type, or make that `%s?` to start as missing", quoted(decl.Type))
	}
	return true
}

// useState checks that the rule can use the state, which it names at the given place.
func (r *rule) useState(s *state, at *ast.Name) bool {
	if !r.resolve(s, at.Span) {
		return false
	}
	if !r.keyed || slices.Contains(r.states, s) {
		return true
	}
	r.states = append(r.states, s)
	key := r.out.Key
	switch {
	case s.decl.Key != nil && !slices.Equal(fieldNames(key), spellings(s.decl.Key.Fields)):
		r.report(diag.SharedState, at, "`%s` is declared `%s`, but this rule has %s", s.name.Text, quoted(s.decl.Key), describedKey(key)).
			Helpf("write `rule %s %s`, or emit an event for a rule with that key to act on", r.name.Text, keyClause(spellings(s.decl.Key.Fields)))
	case s.users != nil && !sameKey(key, s.out.Key):
		r.report(diag.SharedState, at, "`%s` has %s in the rule `%s`, but this rule has %s",
			s.name.Text, describedKey(s.out.Key), s.users[0].rule.name.Text, describedKey(key)).
			Helpf("rules that share a state have the same key")
	default:
		s.out.Key = key
		s.users = append(s.users, stateUse{r, at})
	}
	return true
}

func keyClause(names []string) string {
	if len(names) == 0 {
		return "global"
	}
	return "by " + strings.Join(names, ", ")
}

// finishState does what must wait until all rules are checked.
func (c *checker) finishState(s *state) {
	if s.users == nil && s.decl.Key != nil {
		s.out.Key = c.guessKey(s.decl.Key.Fields)
	}
	for _, use := range s.users {
		if first := s.users[0].rule; use.rule.out.Zone != first.out.Zone {
			c.report(diag.SharedState, use.at, "this rule shares `%s` with the rule `%s`, which has another zone", s.name.Text, first.name.Text).
				Helpf("a state lives in one place: give both rules the same `zone`")
		}
	}
}

// guessKey gives types to the key of a state that no event ever reaches: those of the first fields so named.
func (c *checker) guessKey(names []*ast.Name) []value.Field {
	var key []value.Field
	for _, name := range names {
		key = append(key, value.Field{Name: name.Text, Type: c.guessKeyType(name.Text)})
	}
	return key
}

func (c *checker) guessKeyType(name string) *value.Type {
	for _, e := range c.events.all {
		if e.decl == nil || !c.resolve(e, e.name.Span) {
			continue
		}
		if i := e.out.Record.FieldIndex(name); i >= 0 && e.out.Record.Fields[i].Type.Kind.IsScalar() {
			return e.keyOf([]int{i})[0].Type
		}
	}
	return stringType
}
