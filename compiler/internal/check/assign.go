package check

import (
	"fmt"

	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
)

// assign converts e to the type that its place needs, or says why it cannot. What the place is is said in words.
func (c *checker) assign(e *network.Expr, want *value.Type, node ast.Expr, what string) *network.Expr {
	if e == nil || want == brokenType {
		return nil
	}
	converted := c.convert(e, want)
	if converted == nil {
		converted = c.itemByItem(e, want, node)
	}
	switch {
	case converted != nil:
	case c.oversized[e] != nil && want.Kind == value.Int:
		c.reportOversized(c.oversized[e])
	default:
		c.report(diag.TypeMismatch, node, "%s needs %s, but this is %s", what, described(want), described(e.Type)).
			Helpf("%s", cure(e.Type, want, node, "give it "+described(want)))
	}
	return converted
}

const mixedNumbers = "floats and decimals do not mix: convert one with `decimal(…)` or `float(…)`"

// cure proposes how to make the wanted type of what was given.
func cure(got, want *value.Type, node ast.Expr, otherwise string) string {
	text := quoted(node)
	switch {
	case got.Kind == value.JSON || want.Kind == value.JSON:
		return jsonCure(got, want, text)
	case want.Kind == value.Int && got.Kind.IsNumber():
		return fmt.Sprintf("`int(%s)` drops the fraction, and `div(a, b)` divides whole numbers", text)
	case want.Kind.IsNumber() && got.Kind.IsNumber():
		return mixedNumbers
	case want.Kind.IsNumber() && got.Kind == value.String:
		return fmt.Sprintf("`%s(%s)` reads a number from text", want.Kind, text)
	case want.Kind.IsNumber() && got.Kind == value.Duration:
		return "divide a duration by its unit to get a number, as in `d / 1s`"
	case want.Kind == value.Duration && got.Kind.IsNumber():
		if _, isLiteral := node.(*ast.Number); isLiteral {
			return fmt.Sprintf("give it a unit, as in `%ss` or `%[1]sm`", text)
		}
		return "multiply it by a unit, as in `n * 1s`"
	case want.Kind == value.Time && got.Kind == value.String:
		return fmt.Sprintf("read it with `time.parse(%s, \"%%Y-%%m-%%d\")`", text)
	case want.Kind == value.String && got.Kind.IsScalar():
		return fmt.Sprintf("`string(%s)` makes a text of it", text)
	case want.Kind == value.Bool && got.Kind.IsNumber():
		return fmt.Sprintf("compare it, as in `%s != 0`", text)
	case want.Kind == value.Bool && got.Optional:
		return fmt.Sprintf("to test that it is there, write `%s != null`", text)
	case want.Kind == value.Bool:
		return "compare it with `==`"
	}
	return otherwise
}
