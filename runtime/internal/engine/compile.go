package engine

import (
	"slices"

	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/runtime/internal/engine/internal/sequence"
	"cep/runtime/internal/engine/internal/window"
)

// ruleCode is a rule compiled to closures. All shards share it.
type ruleCode struct {
	*network.Rule
	plan  *network.RulePlan
	index int

	pattern    *sequence.Pattern // nil unless its trigger is a sequence
	windows    []windowCode      // of one key
	shared     []windowCode      // on replicated channels
	windowOf   []int             // for each source, its place in one of those
	entry      [][]eval.Test     // for each source
	tested     sequence.Set      // the sources that have such tests
	opens      sequence.Set      // the sources whose events matter to a key with no session
	stateless  bool
	onSession  bool // its trigger is a `session` window
	aggregates []*window.Aggregate
	numbers    map[string]int // of the aggregates, by signature

	clauses   []eval.Func
	actions   []action
	otherwise []action // of `timeout` or `clear`
	hasEach   bool
	condition eval.Test
	mentioned []eval.Func // the aggregates that the condition reads
}

type windowCode struct {
	*window.Spec
	source int
	// covered says that the trigger's window takes every event that this one does.
	covered bool
}

func compileRule(net *network.Network, index int, c *eval.Compiler) (*ruleCode, error) {
	rule := net.Rules[index]
	r := &ruleCode{Rule: rule, plan: net.Plans[index], index: index, windowOf: make([]int, len(rule.Sources))}
	if err := r.layOutWindows(net); err != nil {
		return nil, err
	}
	numbers := make(map[string]int)
	r.numbers = numbers
	c.Aggregate = func(e *network.Expr) int {
		signature := e.Signature()
		if _, ok := numbers[signature]; !ok {
			a := window.NewAggregate(e, c)
			if w := r.window(a.Source); w != nil {
				w.Serve(a)
			}
			numbers[signature], r.aggregates = len(r.aggregates), append(r.aggregates, a)
		}
		return numbers[signature]
	}
	for i := range rule.Sources {
		plan := &r.plan.Sources[i]
		if r.entry = append(r.entry, compileTests(plan.Entry, c)); len(plan.Entry) > 0 {
			r.tested |= sequence.SetOf(i)
		}
		if w := r.window(i); w != nil {
			w.Compile(plan, c)
		}
	}
	for _, clause := range rule.Clauses {
		r.clauses = append(r.clauses, c.Func(clause.Expr))
	}
	r.actions = r.compileActions(rule.Actions, c)
	r.compileTrigger(net, c)
	return r, nil
}

func (r *ruleCode) layOutWindows(net *network.Network) error {
	for i, source := range r.Sources {
		if source.Window == nil {
			continue
		}
		spec, err := window.NewSpec(r.Rule, i, net.Types[source.Type].Record, &r.plan.Sources[i])
		if err != nil {
			return err
		}
		list := &r.shared
		if !source.Shared {
			list = &r.windows
			r.opens |= sequence.SetOf(i)
		}
		r.windowOf[i], *list = len(*list), append(*list, windowCode{spec, i, r.OnWindow() && takesAllOf(r.Sources[0], source)})
	}
	return nil
}

func takesAllOf(a, b *network.Source) bool {
	sameFilter := a.Filter != nil && b.Filter != nil && a.Filter.Signature() == b.Filter.Signature() && !a.Filter.Uses(network.Context)
	return a.Type == b.Type && !b.Shared && slices.Equal(a.Key, b.Key) && (a.Filter == nil || sameFilter)
}

// window returns a source's window, or nil if it is part of a sequence.
func (r *ruleCode) window(source int) *windowCode {
	switch s := r.Sources[source]; {
	case s.Window == nil:
		return nil
	case s.Shared:
		return &r.shared[r.windowOf[source]]
	}
	return &r.windows[r.windowOf[source]]
}

func (r *ruleCode) compileTrigger(net *network.Network, c *eval.Compiler) {
	switch {
	case r.Sequence != nil:
		r.pattern = sequence.Compile(net, r.index, c)
		r.otherwise = r.compileActions(r.Sequence.Timeout, c)
		r.opens |= r.pattern.Starts
		r.stateless = r.pattern.Instant && r.Throttle == 0 && len(r.windows)+len(r.shared) == 0
	case r.OnWindow():
		r.onSession = r.Sources[0].Window.Kind == network.Session
	case r.When != nil:
		r.condition = c.Test(r.When.Condition)
		r.otherwise = r.compileActions(r.When.Clear, c)
		r.WalkCondition(func(e *network.Expr) bool {
			isAggregate := e.Op == network.OpAggregate || e.Op == network.OpFold
			if isAggregate && e.Name != "count" && !e.ListsEvents() && !e.HasFreeVar() {
				r.mentioned = append(r.mentioned, c.Func(e))
			}
			return e.Op != network.OpAggregate
		})
	}
}
