package engine

import (
	"fmt"
	"slices"

	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/row"
	"cep/runtime/internal/engine/internal/sequence"
	"cep/runtime/internal/engine/internal/window"
)

// ruleCode is a rule compiled to closures. All shards share it.
type ruleCode struct {
	network.Rule
	plan  *network.RulePlan
	index int

	sessionFields
	commonFields commonFields
	pattern      *sequence.Pattern          // nil unless its trigger is a sequence
	ends         window.Ends                // if it is an `every`
	keyed        []windowCode               // the windows of one key
	shared       []windowCode               // those on replicated channels
	windowFields []row.Field[window.Window] // for each source that has one
	entry        [][]eval.Test              // for each source
	tested       sequence.Set               // the sources that have such tests
	opens        sequence.Set               // the sources whose events matter to a key with no session
	keyIsText    bool                       // its key is one string, and is its own bytes
	stateless    bool
	aggregates   []*window.Aggregate
	written      []*network.Expr // what each was compiled from
	numbers      map[string]int  // of the aggregates, by signature

	clauses    []eval.Func
	actions    []action
	otherwise  []action // of `timeout` or `clear`
	hasEach    bool
	condition  eval.Test
	testsEarly bool        // see canTestEarly
	mentioned  []eval.Func // the aggregates that the condition reads
}

type windowCode struct {
	*window.Spec
	windowPlace
}

// A windowPlace is where a window stands in its rule.
type windowPlace struct {
	source int
	label  string // the source's name
	field  row.Field[window.Window]
	// covered says that the trigger's window takes every event that this one does, and loses only its oldest.
	covered bool
}

// in returns the window of a session.
func (p *windowPlace) in(s row.Row) *window.Window { return p.field.In(s) }

func (r *ruleCode) hasAttempts() bool { return r.pattern != nil && !r.pattern.Instant }

func compileRule(net *network.Network, index int, c *eval.Compiler) (*ruleCode, error) {
	rule := net.Rules[index]
	r := &ruleCode{Rule: *rule, plan: net.Plans[index], index: index, windowFields: make([]row.Field[window.Window], len(rule.Sources))}
	r.layout, r.keyIsText = newSessionLayout(), len(rule.Key) == 1 && rule.Key[0].Type.Kind == value.String
	if err := r.layOutWindows(net); err != nil {
		return nil, err
	}
	if rule.Every != nil {
		var err error
		if r.ends, err = window.NewEnds(rule.Every); err != nil {
			return nil, fmt.Errorf("rule %s: %w", rule.Name, err)
		}
	}
	r.layOutFields()
	numbers := make(map[string]int)
	r.numbers = numbers
	c.Aggregate = func(e *network.Expr) int {
		signature := e.Signature()
		if _, ok := numbers[signature]; !ok {
			a := window.NewAggregate(e, c)
			if w := r.specOf(a.Source); w != nil {
				w.Serve(a)
			}
			numbers[signature], r.aggregates = len(r.aggregates), append(r.aggregates, a)
			r.written = append(r.written, e)
		}
		return numbers[signature]
	}
	for i := range rule.Sources {
		plan := &r.plan.Sources[i]
		r.entry = append(r.entry, compileTests(plan.Entry, c))
		if len(plan.Entry) > 0 {
			r.tested |= sequence.SetOf(i)
		}
		if w := r.specOf(i); w != nil {
			w.Compile(plan, c)
		}
	}
	for _, clause := range rule.Clauses {
		r.clauses = append(r.clauses, c.Func(clause.Expr))
	}
	r.actions = r.compileActions(rule.Actions, c)
	r.compileTrigger(net, c)
	for _, w := range r.allWindows() {
		w.Finish()
	}
	return r, nil
}

func (r *ruleCode) layOutWindows(net *network.Network) error {
	for i, source := range r.Sources {
		if source.Window == nil {
			continue
		}
		spec, err := window.NewSpec(net, r.index, i)
		if err != nil {
			return err
		}
		list, layout := &r.keyed, r.layout
		if source.Shared {
			list, layout = &r.shared, r.commonFields.need()
		} else {
			r.opens |= sequence.SetOf(i)
		}
		r.windowFields[i] = row.AddField[window.Window](layout)
		covered := r.OnWindow() && r.Sources[0].Window.Kind != network.Latest && takesAllOf(r.Sources[0], source)
		*list = append(*list, windowCode{spec, windowPlace{i, source.Name, r.windowFields[i], covered}})
	}
	return nil
}

func takesAllOf(a, b *network.Source) bool {
	sameFilter := a.Filter != nil && b.Filter != nil && a.Filter.Signature() == b.Filter.Signature() && !a.Filter.Uses(network.Context)
	return a.Type == b.Type && !b.Shared && slices.Equal(a.Key, b.Key) && (a.Filter == nil || sameFilter)
}

// specOf returns a source's window, or nil if it is part of a sequence.
func (r *ruleCode) specOf(source int) *window.Spec {
	for _, w := range r.allWindows() {
		if w.source == source {
			return w.Spec
		}
	}
	return nil
}

func (r *ruleCode) compileTrigger(net *network.Network, c *eval.Compiler) {
	switch {
	case r.Sequence != nil:
		r.pattern = sequence.Compile(net, r.index, c, r.layout)
		r.otherwise = r.compileActions(r.Sequence.Timeout, c)
		r.opens |= r.pattern.Starts
		r.stateless = r.pattern.Instant && r.Throttle == 0 && len(r.keyed)+len(r.shared) == 0
	case r.When != nil:
		r.condition, r.testsEarly = c.Test(r.When.Condition), canTestEarly(&r.Rule)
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
