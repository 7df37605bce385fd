package check

import (
	"slices"

	"cep/compiler/network"
	"cep/lang/value"
)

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
	case c.provisionals[e] != nil && want.Kind.IsNumber():
		return c.convert(c.provisionals[e], want)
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

// convertArgs returns e with the type t, and with its arguments from the given one on converted.
func (c *checker) convertArgs(e *network.Expr, t *value.Type, from int, want *value.Type) *network.Expr {
	args := slices.Clone(e.Args)
	for i := from; i < len(args); i++ {
		args[i] = c.convert(args[i], want)
		if args[i] == nil {
			return nil
		}
	}
	return operation(e.Op, t, args...)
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

// recordAsMap returns e, or a map of it if it is a constant record whose fields have one type.
func (c *checker) recordAsMap(e *network.Expr) *network.Expr {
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
