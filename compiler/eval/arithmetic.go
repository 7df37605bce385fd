package eval

import (
	"github.com/quagmt/udecimal"

	"cep/compiler/network"
	"cep/internal/checked"
	"cep/lang/value"
)

// Arithmetic returns the kind of result that a binary operator gives, and whether it takes such operands as they are.
func Arithmetic(op network.Op, left, right value.Kind) (value.Kind, bool) {
	o, ok := operators[operands{op, left, right}]
	return o.result, ok
}

var symbols = map[network.Op]string{
	network.OpAdd: "+", network.OpSubtract: "-", network.OpMultiply: "*", network.OpDivide: "/", network.OpRemainder: "%",
}

func (c *Compiler) arithmetic(e *network.Expr) Func {
	a, b, symbol := e.Args[0].Type.Kind, e.Args[1].Type.Kind, symbols[e.Op]
	if a == value.Missing || b == value.Missing {
		return constant(missing)
	}
	o, ok := operators[operands{e.Op, a, b}]
	if !ok {
		return c.refuse("there is no %s %s %s", a, symbol, b)
	}
	left, right, compute := c.operand(e, 0), c.operand(e, 1), o.compute
	return func(env *Env) value.Value {
		x, y := left(env), right(env)
		if !present(x, y) {
			return missing
		}
		result, err := compute(x, y)
		if err != nil {
			return env.fail(symbol, err)
		}
		return result
	}
}

func (c *Compiler) negate(e *network.Expr) Func {
	zero := &network.Expr{Op: network.OpConst, Type: e.Args[0].Type}
	switch zero.Type.Kind {
	case value.Int:
		zero.Value = value.OfInt(0)
	case value.Float:
		zero.Value = value.OfFloat(0)
	case value.Decimal:
		zero.Value = value.OfDecimal(udecimal.Zero)
	case value.Duration:
		zero.Value = value.OfDuration(0)
	}
	return c.arithmetic(&network.Expr{Op: network.OpSubtract, Type: e.Type, Args: []*network.Expr{zero, e.Args[0]}})
}

func (c *Compiler) widen(e *network.Expr) Func {
	operand, toFloat := c.Func(e.Args[0]), e.Type.Kind == value.Float
	return func(env *Env) value.Value {
		switch v := operand(env); {
		case v.IsMissing():
			return missing
		case toFloat:
			return value.OfFloat(float64(v.Int()))
		default:
			return value.OfDecimal(checked.DecimalOf(v.Int()))
		}
	}
}
