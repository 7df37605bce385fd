package network

import (
	"cep/lang/value"
	"cep/stdlib/aggregate"
)

// A scope says what an expression may read.
type scope struct {
	this, item          *value.Type
	params, vars        []*value.Type // the innermost variable is the last
	rule                *Rule
	events, collections sourceSet
	lets                int // how many of the rule's clauses
	prev                bool
}

var (
	boolType   = value.Of(value.Bool)
	intType    = value.Of(value.Int)
	floatType  = value.Of(value.Float)
	stringType = value.Of(value.String)
	timeType   = value.Of(value.Time)
	jsonType   = value.Of(value.JSON)
)

func (v *validator) condition(e *Expr, p scope) { v.typed(e, boolType, p) }

func (v *validator) typed(e *Expr, want *value.Type, p scope) {
	v.whole(e, p)
	fits(e, want)
}

func fits(e *Expr, want *value.Type) { require(Assignable(e.Type, want), "the type of an expression") }

// whole checks an expression, and returns how many steps it takes.
func (v *validator) whole(e *Expr, p scope) (steps int) {
	if e.Op == OpFold {
		return v.fold(e, p)
	}
	inner := p
	if e.Op == OpAggregate {
		inner.item = v.collection(e, p)
	}
	for _, arg := range e.Args {
		steps += v.whole(arg, inner)
	}
	if e.Op == OpApply {
		steps += at(v.funcSteps, e.Index, "a call")
	}
	require(steps < MaxSteps, "the size of an expression")
	var result *value.Type
	switch {
	case e.Op < OpRow || e.Op == OpVar:
		result = v.leaf(e, p)
	case e.Op <= OpApply:
		result = v.call(e, p)
	case e.Op <= OpWiden:
		result = structure(e)
	case e.Op <= OpGreaterEqual:
		result = logic(e)
	case e.Op <= OpNegate:
		result = arithmetic(e)
	default:
		result = jsonNumber(e)
	}
	require(result != nil && Assignable(result, e.Type), "an operator or its type")
	return steps + 1
}

// collection returns the type of the events that an aggregate runs over.
func (v *validator) collection(e *Expr, p scope) *value.Type {
	require(p.collections.has(e.Index), "an aggregate's collection")
	return v.Types[p.rule.Sources[e.Index].Type].Record
}

// The functions below check the operands of some operators, and return the type of the result, or nil.

func (v *validator) leaf(e *Expr, p scope) *value.Type {
	switch {
	case e.Op == OpConst && e.Type.Fits(e.Value):
		return e.Type
	case e.Op == OpThis:
		return p.this
	case e.Op == OpItem:
		return p.item
	case e.Op == OpParam:
		return at(p.params, e.Index, "a parameter")
	case e.Op == OpVar && len(e.Args) == 0:
		return at(p.vars, len(p.vars)-1-e.Index, "a variable")
	case p.rule == nil:
	case e.Op == OpPrev && p.prev:
		return at(v.Types, e.Index, "`prev`").Record
	case e.Op == OpEvent && p.events.has(e.Index):
		return v.Types[p.rule.Sources[e.Index].Type].Record
	case e.Op == OpKey:
		return at(p.rule.Key, e.Index, "a part of the key").Type
	case e.Op == OpLet && at(p.rule.Clauses[:p.lets], e.Index, "a `let`").Name != "":
		return p.rule.Clauses[e.Index].Expr.Type
	case e.Op == OpState:
		return v.stateType(e.Index, p)
	case e.Op == OpNow || e.Op == OpStarted:
		return timeType
	}
	return nil
}

// takes checks that there is one operand for each of the types.
func takes(e *Expr, types ...*value.Type) {
	require(len(e.Args) == len(types), "the number of operands")
	for i, t := range types {
		fits(e.Args[i], t)
	}
}

func operand(e *Expr, index int) *value.Type { return at(e.Args, index, "the number of operands").Type }

func fieldTypes(fields []value.Field) []*value.Type {
	types := make([]*value.Type, len(fields))
	for i, f := range fields {
		types[i] = f.Type
	}
	return types
}

func (v *validator) call(e *Expr, p scope) *value.Type {
	switch e.Op {
	case OpRow:
		table := at(v.Tables, e.Index, "a table")
		require(p.rule != nil || p.this != nil && table.Fixed, "the place where a table is read")
		rows := at(v.Types, table.Type, "a table")
		if table.Fixed && len(e.Args) == 0 {
			return value.ListOf(rows.Record)
		}
		takes(e, fieldTypes(v.keyFields(rows, table.Key))...)
		return rows.Record
	case OpAggregate:
		if e.Ranks() {
			return rankingType(e, operand(e, 0), v.collection(e, p))
		}
		return aggregateType(e)
	case OpCall:
		return e.Type
	case OpApply:
		takes(e, v.Funcs[e.Index].Params...)
		return v.Funcs[e.Index].Body.Type
	}
	return nil
}

func aggregateType(e *Expr) *value.Type {
	def, arg := aggregate.Lookup(e.Name), operand(e, 0)
	require(def != nil && (!def.OfEvents || e.Args[0].Op == OpItem), "an aggregate")
	if e.Name != "percentile" {
		takes(e, arg)
		return def.ResultType(arg)
	}
	takes(e, arg, floatType)
	rank := e.Args[1].Value
	require(rank.Kind() == value.Float && rank.Float() >= 0 && rank.Float() <= 100, "a percentile's rank")
	return def.ResultType(arg)
}

// rankingType checks a `top` or a `bottom` that gives items of one type by values of another.
func rankingType(e *Expr, by, item *value.Type) *value.Type {
	takes(e, operand(e, 0), intType)
	most := e.Args[1].Value
	require(most.Kind() == value.Int && most.Int() >= 1 && most.Int() <= MaxCount, "the size of a ranking")
	require(aggregate.Lookup(e.Name).ResultType(by) != nil, "the values of a ranking")
	return value.ListOf(item)
}

func structure(e *Expr) *value.Type {
	switch kind := e.Type.Kind; {
	case e.Op == OpField:
		takes(e, operand(e, 0))
		return at(operand(e, 0).Fields, e.Index, "a field").Type
	case e.Op == OpIndex && operand(e, 0).Kind == value.List:
		takes(e, operand(e, 0), intType)
		return operand(e, 0).Elem
	case e.Op == OpIndex && operand(e, 0).Kind == value.JSON:
		require(len(e.Args) == 2 && (alike(operand(e, 1), stringType) || alike(operand(e, 1), intType)), "an index of a json")
		return jsonType
	case e.Op == OpIndex:
		takes(e, operand(e, 0), stringType)
		return operand(e, 0).Elem
	case e.Op == OpList && kind == value.List:
		for _, item := range e.Args {
			fits(item, e.Type.Elem)
		}
		return e.Type
	case e.Op == OpRecord && kind == value.Record:
		takes(e, fieldTypes(e.Type.Fields)...)
		return e.Type
	case e.Op == OpText:
		return stringType
	case e.Op == OpWiden && (kind == value.Float || kind == value.Decimal):
		takes(e, intType)
		return e.Type
	}
	return nil
}

func logic(e *Expr) *value.Type {
	switch first := operand(e, 0); {
	case e.Op == OpIf:
		takes(e, boolType, e.Type, e.Type)
		return e.Type
	case e.Op == OpCoalesce:
		takes(e, e.Type, e.Type)
		return e.Type
	case e.Op == OpAnd || e.Op == OpOr:
		takes(e, boolType, boolType)
	case e.Op == OpNot:
		takes(e, boolType)
	case e.Op == OpIsMissing:
		takes(e, first)
	case e.Op == OpIn && operand(e, 1).Kind == value.Map:
		takes(e, stringType, operand(e, 1))
	case e.Op == OpIn:
		list := operand(e, 1)
		require(len(e.Args) == 2 && list.Kind == value.List && alike(first, list.Elem), "an operand of `in`")
	default:
		require(len(e.Args) == 2 && alike(first, operand(e, 1)) && (e.Op == OpEqual || first.Kind.IsScalar()), "a comparison")
	}
	return boolType
}

// alike reports whether values of the two types can be compared.
func alike(a, b *value.Type) bool {
	if a == b || a.Kind == value.Missing || b.Kind == value.Missing {
		return true
	}
	if a.Kind != b.Kind || len(a.Fields) != len(b.Fields) {
		return false
	}
	for i, f := range a.Fields {
		if !alike(f.Type, b.Fields[i].Type) {
			return false
		}
	}
	return a.Elem == nil || alike(a.Elem, b.Elem)
}

// arithmetic gives the kind of result for operands that the operator takes. The evaluator refuses all others.
func arithmetic(e *Expr) *value.Type {
	left := operand(e, 0)
	if e.Op == OpNegate && (left.Kind.IsNumber() || left.Kind == value.Duration) {
		takes(e, left)
		return left
	}
	right := operand(e, 1)
	takes(e, left, right)
	switch {
	case e.Op == OpNegate:
		return nil
	case left.Kind == value.Time && right.Kind == value.Time:
		return value.Of(value.Duration)
	case e.Op == OpDivide && left.Kind == right.Kind && left.Kind != value.Decimal:
		return floatType
	case right.Kind == value.Time || right.Kind == value.Duration && left.Kind.IsNumber():
		return right
	}
	return left
}

// jsonNumber checks the operators that read a json as an exact number.
func jsonNumber(e *Expr) *value.Type {
	switch e.Op {
	case OpWhole:
		takes(e, jsonType)
		return intType
	case OpOrder:
		require(len(e.Args) == 2, "the number of operands")
		for _, arg := range e.Args {
			kind := arg.Type.Kind
			require(kind == value.JSON || kind == value.Int || kind == value.Decimal || kind == value.Missing, "a comparison")
		}
		return intType
	}
	return nil
}
