package eval

import (
	"strings"
	"unsafe"

	"cep/compiler/network"
	"cep/internal/loose"
	"cep/lang/value"
)

// jsonPart compiles x.a, x["a"] and x[0] of a json.
func (c *Compiler) jsonPart(e *network.Expr) Func {
	json, index := c.Func(e.Args[0]), c.Func(e.Args[1])
	return func(env *Env) value.Value {
		text, at := json(env).Str(), index(env)
		if len(env.vars) == 0 || len(text) < worthRemembering {
			return partOf(text, at)
		}
		last := env.found[e]
		if unsafe.StringData(last.text) != unsafe.StringData(text) || len(last.text) != len(text) || !value.Equal(last.at, at) {
			if env.found == nil {
				env.found = map[*network.Expr]foundPart{}
			}
			last = foundPart{text, at, partOf(text, at)}
			env.found[e] = last
		}
		return last.part
	}
}

// A foundPart is what one expression last found in a json. Without it, `i.n > d.limit for i in d.items` would read all
// of d for each item. A text is known by its address, which holds only until the loops end, as it may be borrowed.
type foundPart struct {
	text     string
	at, part value.Value
}

// worthRemembering is the length of text that takes longer to search than a map does.
const worthRemembering = 256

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
	json := c.Func(e.Args[0])
	return func(env *Env) value.Value {
		number, isNumber := loose.AsNumber(json(env).Str())
		if n, _ := number.Int(); isNumber && number.CompareInt(n) == 0 {
			return value.OfInt(n)
		}
		return missing
	}
}

func (c *Compiler) order(e *network.Expr) Func {
	left, right := c.Func(e.Args[0]), c.Func(e.Args[1])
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
