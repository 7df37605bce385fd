package check

import (
	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
)

// A constant is a `const`. Like the literals that it is made of, it takes the type of each place where it is used.
type constant struct {
	entity
	decl  *ast.Const
	value *network.Expr
}

func (*constant) global() {}

func (k *constant) define(c *checker) bool {
	k.value = c.constantValue(c.constantScope("a `const`").expr(k.decl.Value), k.decl.Value)
	if k.value == nil {
		return false
	}
	if text, isSet := c.Settings[k.name.Text]; isSet {
		c.applySetting(k, text)
	}
	return true
}

// constantValue works out the value of a `const`, and what that would be in decimals.
func (c *checker) constantValue(e *network.Expr, node ast.Expr) *network.Expr {
	if e == nil {
		return nil
	}
	var exact *network.Expr
	if t := inDecimals(e.Type); t != e.Type {
		exact = c.convert(e, t)
	}
	result := c.evaluate(e, node)
	if result != nil && exact != nil {
		if v, fault := c.run(exact); fault == "" {
			c.setExact(result, literal(v, exact.Type))
		}
	}
	return result
}

func (c *checker) constantScope(place string) *scope {
	return &scope{checker: c, place: place, constant: true}
}

// constantOf works out an expression that must be known when the program is compiled.
func (c *checker) constantOf(node ast.Expr, want *value.Type, what string) (value.Value, bool) {
	e := c.evaluate(c.assign(c.constantScope(what).expr(node), want, node, what), node)
	if e == nil {
		return value.Value{}, false
	}
	if e.Value.IsMissing() && !want.Optional {
		c.report(diag.BadConstant, node, "%s needs %s, but this has no value", what, described(want)).
			Helpf("`null`, a failed conversion and a division by zero have none")
		return value.Value{}, false
	}
	return e.Value, true
}

// duration works out a length of time, which is at least least: 0, or 1 if it must be positive.
// After a mistake it returns -1.
func (c *checker) duration(node ast.Expr, what string, least int64) int64 {
	v, ok := c.constantOf(node, durationType, what)
	switch {
	case !ok:
	case v.Int() < 0:
		c.report(diag.BadConstant, node, "%s cannot be negative", what).Helpf("write a duration such as `5m`")
	case v.Int() < least:
		c.report(diag.BadConstant, node, "%s must be longer than zero", what).Helpf("write a duration such as `5m`")
	case v.Int() > network.MaxDuration:
		c.report(diag.TooLarge, node, "%s is longer than 100 years", what).Helpf("use a shorter one; a `ttl` can be `never`")
	default:
		return v.Int()
	}
	return -1
}

// count works out a number of events from least to network.MaxCount. After a mistake it returns -1.
func (c *checker) count(node ast.Expr, what string, least int64) int {
	v, ok := c.constantOf(node, intType, what)
	switch {
	case !ok:
	case v.Int() < least:
		c.report(diag.BadConstant, node, "%s must be at least %d, not %d", what, least, v.Int()).Helpf("it is a number of events")
	case v.Int() > network.MaxCount:
		c.report(diag.TooLarge, node, "%s is more than the %d events that are allowed", what, network.MaxCount).
			Helpf("bound the events by time instead, with `sliding` or `within`")
	default:
		return int(v.Int())
	}
	return -1
}

func (c *checker) ttl(node *ast.TTL) int64 {
	if node.Duration == nil {
		return network.Forever
	}
	return c.duration(node.Duration, "`ttl`", 1)
}
