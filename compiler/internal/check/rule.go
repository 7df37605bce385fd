package check

import (
	"math"
	"slices"

	"cep/compiler/network"
	"cep/internal/phrase"
	"cep/lang/ast"
	"cep/lang/diag"
)

// A rule is a `rule` and what is known of it so far.
type rule struct {
	entity
	*checker
	decl     *ast.Rule
	position int // among the rules, as written
	out      *network.Rule

	outline
	sources []*source
	named   namespace[*source]
	lets    namespace[*let]
	states  []*state

	keyed      bool // out.Key is right
	sourceless bool // it has no source that could give it a key
}

// A let is the name that a `let` binds.
type let struct {
	name  *ast.Name
	index int // of its clause
	value *network.Expr
	reads reads
}

func newRule(decl *ast.Rule, position int) *rule {
	return &rule{
		entity:   entity{name: decl.Name, keyword: "rule"},
		decl:     decl,
		position: position,
		out:      &network.Rule{Name: decl.Name.Text, TTL: network.Forever},
	}
}

func (r *rule) define(c *checker) bool {
	outer := c.current
	r.checker, c.current = c, r
	defer func() { c.current = outer }()

	r.meta()
	r.readOutline()
	if !r.declareSources() {
		return false
	}
	r.findKey()
	r.indexKey()
	switch {
	case r.onWindow():
		r.window(r.sources[slices.IndexFunc(r.sources, func(s *source) bool { return s.step != nil })], triggerWindows)
	case r.steps != nil:
		r.sequence()
	}
	if r.when != nil {
		r.out.When = &network.When{}
	}
	r.out.Actions = make([]network.Action, 0, r.actions) // never moved: an inferred type fills them in later
	for _, clause := range r.decl.Clauses {
		r.clause(clause)
	}
	r.checkMemory()
	r.warnOfEndlessSession()
	r.indexNames()
	return true
}

func (r *rule) scope() *scope { return &scope{checker: r.checker, rule: r} }

// clause checks the clauses that are no part of an `on` trigger.
func (r *rule) clause(clause ast.Clause) {
	switch cl := clause.(type) {
	case *ast.With:
		r.window(r.sourceOf(cl.Source), withWindows)
	case *ast.When:
		r.whenTrigger(cl)
	case *ast.Every:
		r.everyTrigger(cl)
	case *ast.Let:
		r.let(cl)
	case *ast.Where:
		r.out.Clauses = append(r.out.Clauses, network.Clause{Expr: r.scope().test(cl.Cond, "`where`")})
	case *ast.Throttle:
		r.out.Throttle = r.duration(cl.Duration, "`throttle`", 0)
	case ast.Action:
		r.out.Actions = append(r.out.Actions, network.Action{})
		r.scope().action(cl, &r.out.Actions[len(r.out.Actions)-1])
	case *ast.Timeout:
		s := r.scope()
		s.timedOut = true
		if actions := s.actions(cl.Actions); r.out.Sequence != nil {
			r.out.Sequence.Timeout = actions
		}
	case *ast.Clear:
		if actions := r.scope().actions(cl.Actions); r.out.When != nil {
			r.out.When.Clear = actions
		}
	case *ast.TTL:
		r.out.TTL = r.ttl(cl)
	case *ast.Priority:
		r.priority(cl)
	case *ast.Zone:
		r.out.Zone = r.nonEmpty(cl.Name, "a zone")
	}
}

func (r *rule) let(cl *ast.Let) {
	s := r.scope()
	l := &let{name: cl.Name, index: len(r.out.Clauses), value: s.finish(s.expr(cl.Value), cl.Value)}
	l.reads = s.reads
	if src, taken := r.named.lookup(cl.Name.Text); taken {
		r.duplicate(cl.Name, src.decl.Name)
		return
	}
	r.lets.add(r.checker, cl.Name, l)
	r.out.Clauses = append(r.out.Clauses, network.Clause{Name: cl.Name.Text, Expr: l.value})
}

// whenTrigger checks the trigger `when`.
func (r *rule) whenTrigger(cl *ast.When) {
	s := r.scope()
	s.watching = true
	condition := s.test(cl.Cond, "`when`")
	r.out.When.Condition = condition
	if cl.For != nil {
		r.out.When.For = r.duration(cl.For, "`for`", 0)
	}
	if condition == nil || !r.sourceless || r.misshapen {
		return
	}
	if s.reads.states == nil {
		r.report(diag.BadWhen, cl.Cond, "nothing would ever test this condition").
			Helpf("`when` watches a state, or a window of its own key: add `with w: Type over sliding(1m)`; tables and replicated channels are only read")
	} else if !r.Partial && !slices.ContainsFunc(s.reads.states, func(st *state) bool { return r.setters[st.name.Text] != nil }) {
		r.report(diag.NeverHappens, cl.Cond, "no rule sets `%s`, so this is never tested", s.reads.states[0].name.Text).
			Helpf("a `when` on state alone is first tested when that state is first set")
	}
}

func (r *rule) priority(cl *ast.Priority) {
	v, ok := r.constantOf(cl.Value, intType, "`priority`")
	if ok && (v.Int() < math.MinInt32 || v.Int() > math.MaxInt32) {
		r.report(diag.BadConstant, cl.Value, "a priority must fit in 32 bits").Helpf("only the order of priorities counts")
	}
	r.out.Priority = int(v.Int())
}

// checkMemory demands a `ttl` of a rule that keeps something which no window bounds in time.
func (r *rule) checkMemory() {
	if r.single["ttl"] != nil || r.misshapen {
		return
	}
	const help = "add `ttl 30d` to forget a key that long after its last event, or `ttl never`"
	if r.when != nil {
		r.report(diag.Unbounded, opening(r.when), "`when` remembers for each key whether it was true, and nothing says for how long").Helpf(help)
		return
	}
	if r.every != nil && len(r.out.Key) > 0 && !r.sourceless {
		r.report(diag.Unbounded, opening(r.every), "`every` fires for each key that it has seen, and nothing says for how long").
			Helpf("%s; `rule %s global` fires once for all keys", help, r.name.Text)
		return
	}
	for _, src := range r.sources {
		if w := src.out.Window; w != nil && w.Kind == network.Last {
			r.report(diag.Unbounded, src.decl.Window.Kind, "`last` keeps events for each key, and nothing says for how long").Helpf(help)
			return
		}
	}
}

// warnOfEndlessSession tells of a `session` window, which a key that never pauses keeps open. Only `ttl never` accepts
// that, since any other ttl starts again with each event.
func (r *rule) warnOfEndlessSession() {
	if r.single["ttl"] != nil && r.out.TTL == network.Forever {
		return
	}
	for _, src := range r.sources {
		if w := src.out.Window; w != nil && w.Kind == network.Session && !w.IsInstant() {
			r.report(diag.EndlessSession, src.decl.Window.Kind, "a key that never pauses for %s never ends its session",
				phrase.Duration(w.Size)).
				Helpf("if every key pauses in time, say so with `ttl never`; or else use `tumbling`")
		}
	}
}

func (r *rule) hasLet(name string) bool {
	return slices.ContainsFunc(r.decl.Clauses, func(clause ast.Clause) bool {
		l, ok := clause.(*ast.Let)
		return ok && l.Name.Text == name
	})
}

// binds reports whether the name has a value anywhere in the rule.
func (r *rule) binds(name string) bool {
	_, isSource := r.named.lookup(name)
	return isSource || r.hasLet(name) || r.keyIndex(name) >= 0
}
