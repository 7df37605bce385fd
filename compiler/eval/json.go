package eval

import (
	"strconv"
	"strings"

	"cep/compiler/network"
	"cep/internal/loose"
	"cep/lang/value"
)

// jsonPart compiles x.a, x["a"] and x[0] of a json.
func (c *Compiler) jsonPart(e *network.Expr) Func {
	json, index := c.Func(e.Args[0]), c.Func(e.Args[1])
	return func(env *Env) value.Value {
		switch text, at := json(env).Str(), index(env); at.Kind() {
		case value.String:
			return value.OfJSON(loose.Member(text, at.Str()))
		case value.Int:
			return value.OfJSON(loose.Element(text, at.Int()))
		}
		return missing
	}
}

func (c *Compiler) whole(e *network.Expr) Func {
	json := c.Func(e.Args[0])
	return func(env *Env) value.Value {
		number, isNumber := loose.AsNumber(json(env).Str())
		n, fits := number.Int()
		var room intDigits
		if whole, _ := exactNumber(value.OfInt(n), &room); !isNumber || !fits || whole.Compare(number) != 0 {
			return missing
		}
		return value.OfInt(n)
	}
}

func (c *Compiler) order(e *network.Expr) Func {
	left, right := c.Func(e.Args[0]), c.Func(e.Args[1])
	return func(env *Env) value.Value {
		x, y := left(env), right(env)
		var roomX, roomY intDigits
		a, aIsNumber := exactNumber(x, &roomX)
		b, bIsNumber := exactNumber(y, &roomY)
		switch {
		case aIsNumber && bIsNumber:
			return value.OfInt(int64(a.Compare(b)))
		case isJSONString(x) && isJSONString(y):
			s, _ := loose.AsString(x.Str())
			t, _ := loose.AsString(y.Str())
			return value.OfInt(int64(strings.Compare(s, t)))
		}
		return missing
	}
}

type intDigits [len("-9223372036854775808")]byte

// exactNumber reads a json, an int or a decimal. The digits of an int are written into room.
func exactNumber(v value.Value, room *intDigits) (loose.Number, bool) {
	switch v.Kind() {
	case value.Int:
		return loose.ParseNumber(value.Borrow(strconv.AppendInt(room[:0], v.Int(), 10)).Str())
	case value.Decimal:
		return loose.ParseNumber(v.Decimal().String())
	}
	return loose.AsNumber(v.Str())
}

func isJSONString(v value.Value) bool {
	return v.Kind() == value.JSON && loose.Type(v.Str()) == "string"
}
