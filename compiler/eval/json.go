package eval

import (
	"strings"

	"cep/compiler/network"
	"cep/internal/loose"
	"cep/lang/value"
	"cep/stdlib"
)

// jsonPart compiles x.a, x["a"] and x[0] of a json.
func (c *Compiler) jsonPart(e *network.Expr) Func {
	json, index := c.Func(e.Args[0]), c.Func(e.Args[1])
	return func(env *Env) value.Value { return env.part(e, json(env).Str(), index(env)) }
}

// isJSONLength reports whether a call is the standard library's len of a json.
func (c *Compiler) isJSONLength(e *network.Expr) bool {
	return e.Name == "len" && len(e.Args) == 1 && e.Args[0].Type.Kind == value.JSON && e.Type.Kind == value.Int &&
		c.library.Lookup(e.Name) == stdlib.Standard().Lookup(e.Name)
}

func (c *Compiler) jsonLength(e *network.Expr) Func {
	json := c.Func(e.Args[0])
	return func(env *Env) value.Value {
		if v := json(env); !v.IsMissing() {
			return env.length(e, v.Str())
		}
		return missing
	}
}

func partOf(text string, at value.Value) value.Value {
	switch at.Kind() {
	case value.String:
		return value.OfJSON(loose.Member(text, at.Str()))
	case value.Int:
		return value.OfJSON(loose.Element(text, at.Int()))
	}
	return missing
}

func (c *Compiler) whole(e *network.Expr) Func {
	json := c.operand(e, 0)
	return func(env *Env) value.Value {
		number, isNumber := loose.AsNumber(json(env).Str())
		if n, _ := number.Int(); isNumber && number.CompareInt(n) == 0 {
			return value.OfInt(n)
		}
		return missing
	}
}

func (c *Compiler) order(e *network.Expr) Func {
	left, right := c.operand(e, 0), c.operand(e, 1)
	return func(env *Env) value.Value {
		if order, ok := orderOf(left(env), right(env)); ok {
			return value.OfInt(int64(order))
		}
		return missing
	}
}

// orderOf compares a json with an int, a decimal or a json, and reports whether the two have an order.
func orderOf(x, y value.Value) (int, bool) {
	a, aIsNumber := exactNumber(x)
	b, bIsNumber := exactNumber(y)
	switch {
	case y.Kind() == value.Int:
		return a.CompareInt(y.Int()), aIsNumber
	case x.Kind() == value.Int:
		return -b.CompareInt(x.Int()), bIsNumber
	case aIsNumber && bIsNumber:
		return a.Compare(b), true
	case isJSONString(x) && isJSONString(y):
		s, _ := loose.AsString(x.Str())
		t, _ := loose.AsString(y.Str())
		return strings.Compare(s, t), true
	}
	return 0, false
}

// exactNumber reads a decimal, or a json that is or spells a number.
func exactNumber(v value.Value) (loose.Number, bool) {
	switch v.Kind() {
	case value.Decimal:
		return loose.ParseNumber(v.Decimal().String())
	case value.JSON:
		return loose.AsNumber(v.Str())
	}
	return loose.Number{}, false
}

func isJSONString(v value.Value) bool {
	return v.Kind() == value.JSON && loose.Type(v.Str()) == "string"
}
