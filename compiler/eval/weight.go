package eval

import (
	"cep/compiler/network"
	"cep/internal/loose"
	"cep/internal/weight"
	"cep/lang/value"
)

// looping says whether what is compiled from now on runs for each item of a loop, and returns what undoes that.
func (c *Compiler) looping(inLoop bool) (restore func()) {
	outer := c.inLoop
	c.inLoop = inLoop
	return func() { c.inLoop = outer }
}

// operands compiles all of an operator's operands.
func (c *Compiler) operands(e *network.Expr) []Func {
	funcs := make([]Func, len(e.Args))
	for i := range e.Args {
		funcs[i] = c.operand(e, i)
	}
	return funcs
}

// operand compiles one of them. In a loop its weight is charged for, and it is missing if the allowance has no room.
func (c *Compiler) operand(e *network.Expr, i int) Func {
	compute := c.Func(e.Args[i])
	if !c.inLoop || !weight.Counts(e, i) {
		return compute
	}
	spelling := "for"
	if e.Op == network.OpCall {
		spelling = e.Name
	}
	return func(env *Env) value.Value {
		v := compute(env)
		if v.Kind() == value.JSON && len(v.Str()) < weight.PerStep/loose.MaxGrowth {
			return v // which spares reading it
		}
		steps := weigh(v) / weight.PerStep
		if v.Kind() == value.JSON && loose.Type(v.Str()) == "object" {
			steps *= weight.ObjectFactor
		}
		if !env.spend(int64(steps), spelling) {
			return missing
		}
		return v
	}
}

func weigh(v value.Value) (total int) {
	switch v.Kind() {
	case value.String:
		return len(v.Str())
	case value.JSON:
		return loose.CanonicalLen(v.Str())
	case value.List, value.Map, value.Record:
		for _, part := range v.Elems() {
			total += weight.OfPart + weigh(part)
		}
	}
	return total
}
