package window

import (
	"fmt"
	"math/bits"
	"slices"

	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/internal/spell"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/kept"
	"cep/runtime/internal/engine/internal/recall"
	"cep/runtime/internal/engine/internal/row"
	"cep/stdlib/aggregate"
)

// A Spec is one window of one rule: its extent, its filter and what its rows hold. All shards share it.
type Spec struct {
	spans
	FiresByClock bool // it is a tumbling, hopping or session trigger

	panes     *paneLayout // nil unless the ring holds panes
	layout    *row.Layout // of the rows in the ring: that of panes, or that of events
	stride    int         // their size
	firstRoom int         // how many of them a new ring has room for
	readsAll  bool        // its rows are events, and a reading leaves none out

	// The row of an event. Its columns are in the order in which they were asked for, which checkpoints rely on.
	rows       row.Layout
	hasSerials bool
	serial     row.Field[int64]
	group      row.Column      // the inner sides of the filter's equalities, if it has any
	latest     []int           // the fields of a `latest`
	identity   row.Column      // their bytes: see latest.go
	arguments  []argument      // those that are worked out on arrival
	event      *row.Projection // nil unless something needs the kept fields

	inner, outer          []eval.Func // the two sides of the equalities
	rest                  []eval.Test
	tested                kept.Reads   // by those
	folds                 []*Aggregate // those whose arguments have columns, and that a summary follows
	picksFirst, picksLast bool

	// What it was compiled from.
	program   *network.Program
	rule      *network.Rule
	source    int
	typ       *network.EventType
	key, keep []int
	read      []int           // those of keep that an edit goes by
	joins     []*network.Expr // their inner sides
	spell     func(*network.Expr) string
}

type argument struct {
	work   eval.Func
	column row.Column
	expr   *network.Expr
}

// NewSpec starts the window of a rule's source. Compile and Serve add to it, and Finish completes it.
func NewSpec(net *network.Network, rule, source int) (*Spec, error) {
	r := net.Rules[rule]
	spans, err := newSpans(r.Sources[source].Window)
	if err != nil {
		return nil, fmt.Errorf("rule %s: %w", r.Name, err)
	}
	s := &Spec{
		spans:        spans,
		latest:       r.Sources[source].Latest,
		FiresByClock: source == 0 && r.OnWindow() && r.HasClockFirings(),
		program:      net.Program,
		rule:         r,
		source:       source,
		typ:          net.Types[r.Sources[source].Type],
		key:          r.Sources[source].Key,
		keep:         net.Plans[rule].Sources[source].Keep,
		read:         recall.Reads(net.Program, r, source, &net.Plans[rule].Sources[source]),
		// Outside its aggregate an argument is spelled with no collection, as "price * qty".
		spell: func(e *network.Expr) string { return spell.Expr(net.Program, r, e) },
	}
	if net.Plans[rule].Sources[source].Panes {
		s.panes = new(paneLayout)
	}
	row.AddField[int64](&s.rows) // timeField
	// A prior window leaves out the trigger's events by their serials.
	s.hasSerials = slices.ContainsFunc(r.Sources, isPrior)
	if s.hasSerials {
		s.serial = row.AddField[int64](&s.rows)
	}
	if s.Kind == network.Latest {
		s.identity = s.rows.Add(value.Of(value.String))
	}
	return s, nil
}

func isPrior(s *network.Source) bool { return s.Window != nil && s.Window.Kind == network.Prior }

// Compile compiles the parts of the filter that are tested when the window is read.
func (s *Spec) Compile(plan *network.SourcePlan, c *eval.Compiler) {
	for _, join := range plan.Joins {
		s.inner, s.outer = append(s.inner, c.Func(join.Inner)), append(s.outer, c.Func(join.Outer))
		s.joins = append(s.joins, join.Inner)
	}
	if len(plan.Joins) > 0 {
		s.group = s.rows.Add(value.Of(value.String))
	}
	for _, test := range plan.Rest {
		s.keepEvents()
		s.rest = append(s.rest, c.Test(test))
		s.tested.Add(test, func(e *network.Expr) bool { return e.Op == network.OpThis })
	}
}

func (s *Spec) keepEvents() {
	if s.event == nil {
		s.event = s.rows.Project(s.typ.Record, s.keep)
	}
}

// Serve makes the rows hold what an aggregate needs.
func (s *Spec) Serve(a *Aggregate) {
	switch {
	case a.Kind == First || a.Kind == Last:
		s.picksFirst, s.picksLast = s.picksFirst || a.Kind == First, s.picksLast || a.Kind == Last
		s.keepEvents()
	case a.Kind != Fold:
	case a.ofEvents || !a.argument.OfItemAlone():
		s.keepEvents()
	default:
		a.onArrival, a.place = true, s.argumentOf(a)
		if s.newAccumulator(a) != nil {
			a.followed, a.fold, s.folds = true, len(s.folds), append(s.folds, a)
		}
		if a.ranks {
			s.keepEvents()
		}
	}
}

// newAccumulator returns one that can follow the window's rows as they come and go, or nil if there is no such.
func (s *Spec) newAccumulator(a *Aggregate) aggregate.Accumulator {
	if s.Kind == network.Latest {
		return aggregate.NewUnordered(a.name, a.argument.Type, a.parameter)
	}
	return a.NewAccumulator()
}

// argumentOf returns the place of an aggregate's argument, which it shares with all that have the same.
func (s *Spec) argumentOf(a *Aggregate) int {
	signature := a.argument.Signature()
	if i := slices.IndexFunc(s.arguments, func(other argument) bool { return other.expr.Signature() == signature }); i >= 0 {
		return i
	}
	s.arguments = append(s.arguments, argument{a.work, s.rows.Add(a.argument.Type), a.argument})
	return len(s.arguments) - 1
}

func (s *Spec) columnOf(a *Aggregate) *row.Column { return &s.arguments[a.place].column }

// Finish completes the spec, once all the rule's aggregates have been served.
func (s *Spec) Finish() {
	const cacheLine = 64
	if s.panes != nil {
		s.layOutPanes()
		s.layout, s.firstRoom = &s.panes.Layout, 1
	} else {
		s.layout, s.firstRoom = &s.rows, 1<<(bits.Len(uint(max(1, cacheLine/s.rows.Size())))-1)
	}
	s.stride = s.layout.Size()
	s.readsAll = s.panes == nil && !s.FiresByClock && s.Kind != network.Prior && s.Kind != network.Latest && len(s.outer)+len(s.rest) == 0
}
