package check

import (
	"slices"

	"cep/compiler/network"
	"cep/lang/value"
)

// unify converts two expressions to one type. All results are nil if there is none.
func (c *checker) unify(x, y *network.Expr) (a, b *network.Expr, t *value.Type) {
	if c.oversized[x] != nil && y.Type.Kind == value.Int || c.oversized[y] != nil && x.Type.Kind == value.Int {
		return c.widenOthers(x), c.widenOthers(y), floatType
	}
	t = commonOperand(x.Type, y.Type)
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
		both.Fields[i].Type = common(f.Type, u.Fields[j].Type)
		if both.Fields[i].Type == nil {
			return nil
		}
	}
	return both
}
