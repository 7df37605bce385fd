package check

import (
	"fmt"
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
type literals struct {
	exact     map[*network.Expr]*network.Expr // a constant with floats in it → the same with decimals
	oversized map[*network.Expr]*ast.Number   // whole numbers beyond an int, which their context must widen
	unsettled map[*network.Expr]*network.Expr // a float that stands for a json, or for an int beside one → that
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

func (c *checker) reportOversized(n *ast.Number) {
	c.report(diag.BadConstant, n, "this number does not fit in an int").
		Helpf("an int has 64 bits; add `.0` for a float or a decimal")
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

// unify converts two expressions to one type. All results are nil if there is none.
func (c *checker) unify(x, y *network.Expr) (a, b *network.Expr, t *value.Type) {
	if c.oversized[x] != nil && y.Type.Kind == value.Int || c.oversized[y] != nil && x.Type.Kind == value.Int {
		return c.widenOthers(x), c.widenOthers(y), floatType
	}
	t = beside(x.Type, y.Type)
	switch {
	case t == nil:
	case t.Kind == value.Float && (isJSON(x) || isJSON(y)):
		a, b = c.provisional(x), c.provisional(y)
	default:
		a, b = c.convert(x, t), c.convert(y, t)
	}
	if a == nil || b == nil {
		return nil, nil, nil
	}
	return a, b, t
}

// widenOthers makes a float of an int, and leaves a number that is beyond an int to be reported.
func (c *checker) widenOthers(e *network.Expr) *network.Expr {
	if c.oversized[e] != nil {
		return e
	}
	return c.convert(e, floatType)
}

// common returns the one type that expressions of both types might be converted to, or nil.
func common(t, u *value.Type) *value.Type {
	var both *value.Type
	switch {
	case t == u || u.Kind == value.Missing:
		both = t
	case t.Kind == value.Missing || t.Kind.IsNumber() && u.Kind.IsNumber() && t.Kind < u.Kind:
		both = u
	case t.Kind.IsNumber() && u.Kind.IsNumber():
		both = t
	case t.Kind != u.Kind || t.Name != u.Name:
		return nil
	case t.Elem != nil:
		elem := common(t.Elem, u.Elem)
		if elem == nil {
			return nil
		}
		both = &value.Type{Kind: t.Kind, Elem: elem}
	case t.Kind == value.Record && t.Name == "":
		if both = commonRecord(t, u); both == nil {
			return nil
		}
	default:
		both = t
	}
	return both.WithOptional(t.Optional || u.Optional)
}

func commonRecord(t, u *value.Type) *value.Type {
	if len(t.Fields) != len(u.Fields) {
		return nil
	}
	both := &value.Type{Kind: value.Record, Fields: slices.Clone(t.Fields)}
	for i, f := range t.Fields {
		j := i
		if u.Fields[j].Name != f.Name {
			j = u.FieldIndex(f.Name)
		}
		if j < 0 {
			return nil
		}
		if both.Fields[i].Type = common(f.Type, u.Fields[j].Type); both.Fields[i].Type == nil {
			return nil
		}
	}
	return both
}

// convert returns an expression like e that has the wanted type, or nil if there is none. It leaves e as it is.
//
// An int widens. A float becomes a decimal only if it owes its type to literals alone. A list or a record is
// converted part by part, if it is written out. A json becomes any scalar that it can spell, and anything a json.
func (c *checker) convert(e *network.Expr, want *value.Type) *network.Expr {
	t := want.WithOptional(e.Type.Optional)
	switch {
	case e.Type.Kind == value.Missing || e.Op == network.OpConst && e.Value.IsMissing() && common(e.Type, want) != nil:
		return missing(want)
	case c.oversized[e] != nil && want.Kind == value.Float:
		return c.widenOversized(e)
	case network.Assignable(e.Type, want) && (want.Name == "" || want.Name == e.Type.Name):
		return e
	case isJSON(e) && convertsTo(want.Kind):
		return conversion(e, want.Kind)
	case want.Kind == value.JSON:
		return jsonOf(e)
	case c.unsettled[e] != nil && want.Kind.IsNumber():
		return c.convert(c.unsettled[e], want)
	case e.Type.Kind == value.Int && want.Kind.IsNumber():
		return operation(network.OpWiden, t, e)
	case e.Op == network.OpIf:
		return c.convertArgs(e, t, 1, want)
	case e.Op == network.OpCoalesce:
		return c.convertArgs(e, t, 0, want)
	case e.Type.Kind == value.Float && want.Kind == value.Decimal:
		return c.exactly(e)
	case e.Type.Kind == value.Record && want.Kind == value.Map:
		return c.constantMap(e, want.Elem)
	case e.Type.Kind != want.Kind || e.Type.Name != "" || e.Type.Kind == value.Map:
		return nil
	case e.Op == network.OpConst:
		return c.convert(c.unfold(e), want)
	case e.Op == network.OpList:
		return c.convertArgs(e, t, 0, want.Elem)
	case e.Op == network.OpRecord:
		return c.convertRecord(e, t)
	}
	return nil
}

// widenOversized returns a whole number beyond an int as a float that is no longer a mistake.
func (c *checker) widenOversized(e *network.Expr) *network.Expr {
	widened := literal(e.Value, floatType)
	c.setExact(widened, c.exact[e])
	return widened
}

// convertArgs returns e with the type t, and with its arguments from the given one on converted.
func (c *checker) convertArgs(e *network.Expr, t *value.Type, from int, want *value.Type) *network.Expr {
	args := slices.Clone(e.Args)
	for i := from; i < len(args); i++ {
		if args[i] = c.convert(args[i], want); args[i] == nil {
			return nil
		}
	}
	return operation(e.Op, t, args...)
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

func (c *checker) convertRecord(e *network.Expr, want *value.Type) *network.Expr {
	record, given := operation(network.OpRecord, want), 0
	for _, f := range want.Fields {
		var arg *network.Expr
		if i := e.Type.FieldIndex(f.Name); i >= 0 {
			arg = c.convert(e.Args[i], f.Type)
			given++
		} else if f.Type.Optional || f.Hidden {
			arg = missing(f.Type)
		}
		if arg == nil {
			return nil
		}
		record.Args = append(record.Args, arg)
	}
	if given < len(e.Args) {
		return nil
	}
	return record
}

// constantMap returns a constant record as a map, since maps have no literal of their own. Otherwise it returns nil.
func (c *checker) constantMap(record *network.Expr, elem *value.Type) *network.Expr {
	if record.Op == network.OpConst && !record.Value.IsMissing() {
		record = c.unfold(record)
	}
	if m := c.measure(record); record.Op != network.OpRecord || m.varies || m.steps > network.MaxSteps || record.HasFreeVar() {
		return nil
	}
	entries := map[string]value.Value{}
	for i, f := range record.Type.Fields {
		entry := c.convert(record.Args[i], elem)
		if entry == nil || c.measure(entry).oversized != nil {
			return nil
		}
		v, fault := c.run(entry)
		entries[f.Name] = v
		if fault != "" {
			return nil
		}
	}
	return literal(value.OfMap(entries), value.MapOf(elem))
}

// searchable returns e, or a map of it if it is a constant record whose fields have one type.
func (c *checker) searchable(e *network.Expr) *network.Expr {
	if e == nil || e.Type.Kind != value.Record {
		return e
	}
	elem := nullType
	for _, f := range e.Type.Fields {
		if elem = common(elem, f.Type); elem == nil {
			return e
		}
	}
	m := c.constantMap(e, elem)
	if m == nil {
		return e
	}
	if t := inDecimals(elem); t != elem {
		c.setExact(m, c.constantMap(e, t))
	}
	return m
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
