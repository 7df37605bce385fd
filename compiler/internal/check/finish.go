package check

import (
	"slices"

	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
)

// finish ends the checking of a whole expression: it applies the limits, and works out the constant parts.
func (c *checker) finish(e *network.Expr, node ast.Node) *network.Expr {
	if !c.admit(e, node) {
		return nil
	}
	return c.foldConstants(e, node)
}

// evaluate works out a whole expression that has no names in it but constants.
func (c *checker) evaluate(e *network.Expr, node ast.Node) *network.Expr {
	if !c.admit(e, node) {
		return nil
	}
	if e.Op == network.OpConst {
		return e
	}
	if !c.spend(c.measure(e).steps, node) {
		return nil
	}
	var env eval.Env
	v := c.evaluator.Func(e)(&env)
	switch {
	case !c.spend(int(env.Steps), node):
	case env.Fault != "":
		c.report(diag.BadConstant, node, "this cannot be worked out: %s", env.Fault).Helpf("use smaller values")
	case sizeInWords(v, maxConstantWords) > maxConstantWords:
		c.report(diag.TooLarge, node, "this constant is larger than %d values, or 8 MB of text", maxConstantWords).
			Helpf("put large data in a fixed table")
	default:
		return literal(v, e.Type.WithOptional(v.IsMissing()))
	}
	return nil
}

func (c *checker) run(e *network.Expr) (v value.Value, fault string) {
	var env eval.Env
	v = c.evaluator.Func(e)(&env)
	return v, env.Fault
}

// foldConstants replaces each operation on constants by its result. One that overflows or divides by zero stays,
// to be reported or counted if it is ever reached.
func (c *checker) foldConstants(e *network.Expr, node ast.Node) *network.Expr {
	for i, arg := range e.Args {
		e.Args[i] = c.foldConstants(arg, node)
	}
	if !c.isOnConstants(e) {
		return e
	}
	if e.Op == network.OpApply && !c.spend(c.funcSteps[e.Index], node) {
		return e
	}
	var env eval.Env
	v := c.evaluator.Func(e)(&env)
	if !c.spend(int(env.Steps), node) {
		return e
	}
	size := sizeInWords(v, maxConstantWords)
	if env.Fault != "" || env.DivisionsByZero > 0 || size > maxConstantWords {
		return e
	}
	if !c.spend(size, node) {
		return e
	}
	return literal(v, e.Type.WithOptional(v.IsMissing()))
}

// isOnConstants reports whether e, whose parts have been folded, is an operation on constants alone.
func (c *checker) isOnConstants(e *network.Expr) bool {
	switch {
	case e.Op < network.OpCall || e.Op == network.OpFor || e.Op == network.OpVar || c.spent > maxProgramWords:
		return false
	case e.Op == network.OpFold:
		return !c.measure(e).varies && !e.HasFreeVar()
	}
	return !slices.ContainsFunc(e.Args, func(arg *network.Expr) bool { return arg.Op != network.OpConst })
}

// admit reports whether a whole expression is within the limits.
func (c *checker) admit(e *network.Expr, node ast.Node) bool {
	if e == nil || c.spent > maxProgramWords {
		return false
	}
	m := c.measure(e)
	switch {
	case m.oversized != nil:
		c.reportOversized(m.oversized)
	case m.steps > network.MaxSteps || m.height > network.MaxHeight:
		c.report(diag.TooLarge, node, "with its functions written out, this takes more than %d steps or nests more than %d deep",
			network.MaxSteps, network.MaxHeight).
			Helpf("calling a function twice doubles its work; pass its result on as an argument instead")
		c.spend(m.words, node)
	default:
		return c.spend(m.words, node)
	}
	return false
}

// A measurement is the extent of an expression. Counting stops once it is beyond a limit.
type measurement struct {
	steps     int // to evaluate it
	words     int // to store it
	height    int
	varies    bool // it reads something beside constants and variables
	oversized *ast.Number
}

func (c *checker) measure(e *network.Expr) measurement {
	var m measurement
	c.addTo(&m, e, 1)
	return m
}

func (c *checker) addTo(m *measurement, e *network.Expr, level int) {
	if m.steps > network.MaxSteps || m.words > maxProgramWords {
		return
	}
	m.steps++
	m.height = max(m.height, level)
	m.varies = m.varies || e.Op != network.OpConst && e.Op < network.OpCall
	m.words += sizeInWords(e.Value, maxProgramWords)
	if e.Op == network.OpApply {
		m.steps += c.funcSteps[e.Index]
	}
	if n := c.oversized[e]; n != nil {
		m.oversized = n
	}
	for _, arg := range e.Args {
		c.addTo(m, arg, level+1)
	}
}
