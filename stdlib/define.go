package stdlib

import "cep/lang/value"

// What follows keeps the definitions of the standard functions short.

var (
	boolType     = value.Of(value.Bool)
	intType      = value.Of(value.Int)
	floatType    = value.Of(value.Float)
	decimalType  = value.Of(value.Decimal)
	stringType   = value.Of(value.String)
	timeType     = value.Of(value.Time)
	durationType = value.Of(value.Duration)

	missing     value.Value
	subjectText = param("text", stringType)
)

func optional(t *value.Type) *value.Type { return t.WithOptional(true) }

func param(name string, t *value.Type) Param { return Param{Name: name, Type: t} }

// prepared returns a string parameter that a call receives as a T.
func prepared[T any](name string, prepare func(string) (T, error)) Param {
	return Param{Name: name, Type: stringType, Prepare: func(s string) (any, error) { return prepare(s) }}
}

// listOf returns a parameter that takes a list of what another takes, with a way to prepare a constant one as a whole.
func listOf(item Param, combine func(items []string, prepared []any) any) Param {
	return Param{Name: item.Name + "s", Type: value.ListOf(item.Type), Prepare: item.Prepare, combine: combine}
}

// fallible returns a signature whose calls may end in a fault.
func fallible(result *value.Type, run func(*Call) (value.Value, error), params ...Param) Signature {
	return Signature{Params: params, Result: result, Run: run}
}

// total returns a signature whose calls never end in a fault.
func total(result *value.Type, run func(*Call) value.Value, params ...Param) Signature {
	return Signature{Params: params, Result: result, Run: func(c *Call) (value.Value, error) { return run(c), nil }, total: true}
}

func firstArg(c *Call) value.Value { return c.Args[0] }

func sized(s string) (value.Value, error) {
	if len(s) > MaxSize {
		return missing, ErrTooLarge
	}
	return value.OfString(s), nil
}
