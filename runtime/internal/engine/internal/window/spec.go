package window

import (
	"fmt"
	"time"

	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/internal/timefmt"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/kept"
)

// A Spec is one window of one rule: its extent, its filter and what its rows hold. All shards share it.
type Spec struct {
	network.Window
	FiresByClock bool // it is a tumbling, hopping or session trigger
	zone         *time.Location

	// A row is its time, and then the columns. A place of 0 means that the rows have no such column.
	stride               int
	columns              []column
	serial, group, event int
	pointers             bool // some column may point at memory
	arguments            map[string]int
	kept                 *kept.Projection

	outer []eval.Func // the other sides of the equalities whose inner sides make the group column
	rest  []eval.Test
	folds []*Aggregate // those that a summary keeps up to date
}

type column struct {
	place int
	typ   *value.Type
	work  eval.Func
}

// NewSpec lays out the window of a rule's source. Compile completes it, once the rule's aggregates are known.
func NewSpec(rule *network.Rule, source int, record *value.Type, plan *network.SourcePlan) (*Spec, error) {
	s := &Spec{
		Window:    *rule.Sources[source].Window,
		stride:    1,
		arguments: make(map[string]int),
		kept:      kept.NewProjection(record, plan.Keep),
	}
	s.FiresByClock = source == 0 && rule.OnWindow() && rule.HasClockFirings()
	for _, other := range rule.Sources {
		// A prior window leaves out the trigger's events by their serials.
		if other.Window != nil && other.Window.Kind == network.Prior && s.serial == 0 {
			s.serial, s.stride = 1, 2
		}
	}
	if s.Zone != "" {
		var err error
		if s.zone, err = timefmt.Zone(s.Zone); err != nil {
			return nil, fmt.Errorf("rule %s: %w", rule.Name, err)
		}
	}
	return s, nil
}

// Compile compiles the parts of the filter that are tested when the window is read.
func (s *Spec) Compile(plan *network.SourcePlan, c *eval.Compiler) {
	var inner []eval.Func
	for _, join := range plan.Joins {
		inner, s.outer = append(inner, c.Func(join.Inner)), append(s.outer, c.Func(join.Outer))
	}
	if len(inner) > 0 {
		s.group = s.addColumn(value.Of(value.String), func(env *eval.Env) value.Value {
			if key, ok := kept.AppendJoin(nil, inner, env); ok {
				return value.Borrow(key)
			}
			return value.Value{}
		})
	}
	for _, test := range plan.Rest {
		s.keepEvents()
		s.rest = append(s.rest, c.Test(test))
	}
}

func (s *Spec) addColumn(typ *value.Type, work eval.Func) int {
	s.columns = append(s.columns, column{s.stride, typ, work})
	s.pointers = s.pointers || typ.Kind == value.String || typ.Kind == value.Decimal || !typ.Kind.IsScalar()
	s.stride++
	return s.stride - 1
}

func (s *Spec) keepEvents() {
	if s.event == 0 {
		s.event = s.addColumn(value.Of(value.Record), func(env *eval.Env) value.Value {
			return s.kept.Keep(make([]value.Value, s.kept.Width()), env.This)
		})
	}
}

// Serve makes the rows hold what an aggregate needs.
func (s *Spec) Serve(a *Aggregate) {
	switch {
	case a.Kind == First || a.Kind == Last:
		s.keepEvents()
	case a.Kind != Fold:
	case a.ofEvents || !a.argument.OfItemAlone():
		s.keepEvents()
	default:
		signature := a.argument.Signature()
		if s.arguments[signature] == 0 {
			s.arguments[signature] = s.addColumn(a.argument.Type, func(env *eval.Env) value.Value { return a.Argument(env).Clone() })
		}
		a.column, a.fold = s.arguments[signature], len(s.folds)
		s.folds = append(s.folds, a)
	}
}
