package check

import (
	"slices"
	"strconv"
	"strings"

	"github.com/quagmt/udecimal"

	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
)

// literals remembers what a constant's value alone does not tell: that it was written as a number literal,
// which may yet take another type.
//
// In `price * 0.1`, the 0.1 starts as a float, which cannot hold it exactly. So the decimal 0.1 is noted beside it,
// and takes its place if price turns out to be a decimal.
type literals struct {
	exact        map[*network.Expr]*network.Expr // for a constant with floats in it, the same with decimals
	oversized    map[*network.Expr]*ast.Number   // whole numbers beyond an int, which their context must widen
	provisionals map[*network.Expr]*network.Expr // for each float that [checker.provisional] made, what it stands for
}

func (l *literals) setExact(e, exact *network.Expr) {
	if l.exact == nil {
		l.exact = map[*network.Expr]*network.Expr{}
	}
	l.exact[e] = exact
}

// number types a literal as an int or a float, for now.
func (c *checker) number(n *ast.Number, sign string) *network.Expr {
	text := sign + n.Text
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return literal(value.OfInt(whole), intType)
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		c.report(diag.BadConstant, n, "this number is too large").Helpf("a float reaches about 1.8e308")
		return nil
	}
	e := literal(value.OfFloat(f), floatType)
	if !strings.ContainsAny(text, ".eE") {
		if c.oversized == nil {
			c.oversized = map[*network.Expr]*ast.Number{}
		}
		c.oversized[e] = n
	}
	if strings.ContainsAny(text, "eE") {
		text = strconv.FormatFloat(f, 'f', -1, 64)
	}
	if d, err := udecimal.Parse(text); err == nil {
		c.setExact(e, literal(value.OfDecimal(d), decimalType))
	}
	return e
}

func (c *checker) reportOversized(n *ast.Number) {
	c.report(diag.BadConstant, n, "this number does not fit in an int").
		Helpf("an int has 64 bits; add `.0` for a float or a decimal")
}

// widenOversized returns a whole number beyond an int as a float that is no longer a mistake.
func (c *checker) widenOversized(e *network.Expr) *network.Expr {
	widened := literal(e.Value, floatType)
	c.setExact(widened, c.exact[e])
	return widened
}

// exactly returns a float expression as a decimal one, if no float but a literal goes into it.
func (c *checker) exactly(e *network.Expr) *network.Expr {
	t := decimalType.WithOptional(e.Type.Optional)
	switch {
	case e.Op == network.OpConst:
		return c.exact[e]
	case e.Op == network.OpIndex && c.exact[e.Args[0]] != nil:
		return operation(network.OpIndex, t, c.exact[e.Args[0]], e.Args[1])
	case e.Op == network.OpWiden:
		return c.convert(e.Args[0], t)
	case e.Op >= network.OpAdd && e.Op <= network.OpNegate:
		return c.convertArgs(e, t, 0, decimalType)
	}
	return nil
}

// unfold writes a constant list or record out, so that its parts can be converted.
func (c *checker) unfold(e *network.Expr) *network.Expr {
	whole := operation(network.OpList, e.Type)
	if e.Type.Kind == value.Record {
		whole.Op = network.OpRecord
	}
	for i := range e.Value.Elems() {
		whole.Args = append(whole.Args, c.part(e, i))
	}
	return whole
}

// part returns an item or a field of a constant.
func (c *checker) part(e *network.Expr, index int) *network.Expr {
	t := e.Type.Elem
	if t == nil {
		t = e.Type.Fields[index].Type
	}
	part := literal(e.Value.Elems()[index], t)
	if exact := c.exact[e]; exact != nil {
		c.setExact(part, c.part(exact, index))
	}
	return part
}

// inDecimals returns t with decimals for its floats, or t itself if it has none.
func inDecimals(t *value.Type) *value.Type {
	changed := *t
	switch {
	case t.Kind == value.Float:
		changed.Kind = value.Decimal
	case t.Elem != nil:
		changed.Elem = inDecimals(t.Elem)
	case t.Name == "":
		changed.Fields = slices.Clone(t.Fields)
		for i, f := range t.Fields {
			changed.Fields[i].Type = inDecimals(f.Type)
		}
	}
	if changed.Kind == t.Kind && changed.Elem == t.Elem && slices.Equal(changed.Fields, t.Fields) {
		return t
	}
	return &changed
}
