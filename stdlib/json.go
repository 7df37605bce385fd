package stdlib

import (
	"errors"

	"cep/internal/loose"
	"cep/lang/value"
)

var (
	jsonType    = value.Of(value.JSON)
	subjectJSON = param("x", jsonType)
)

func jsonFunctions() []Function {
	return []Function{{
		Name:       "json.parse",
		Doc:        "Reads the JSON inside a string. Text that is not one JSON value is missing, and so is `null`.",
		Signatures: []Signature{fallible(optional(jsonType), parseJSON, subjectText)},
		Examples:   []Example{{"json.parse(`{\"ports\": [22, 80]}`).ports[1]", `80`}, {`json.parse("[1,")`, `null`}},
	}, {
		Name: "json.type",
		Doc:  "What a json holds: `\"object\"`, `\"array\"`, `\"string\"`, `\"number\"` or `\"bool\"`.",
		Signatures: []Signature{
			total(stringType, func(c *Call) value.Value { return value.OfString(loose.Type(c.Args[0].Str())) }, subjectJSON),
		},
		Examples: []Example{{`json.type(json.parse("[1]"))`, `"array"`}, {`json.type(json.parse("null"))`, `null`}},
	}}
}

func parseJSON(c *Call) (value.Value, error) {
	text, err := loose.Parse(c.Args[0].Str())
	if errors.Is(err, loose.ErrInvalid) {
		return missing, nil
	}
	return value.OfJSON(text), err
}

func stringOfJSON(c *Call) value.Value {
	if text, ok := loose.AsString(c.Args[0].Str()); ok {
		return value.OfString(text)
	}
	return missing
}

func boolOfJSON(c *Call) value.Value {
	if truth, ok := loose.AsBool(c.Args[0].Str()); ok {
		return value.OfBool(truth)
	}
	return missing
}

func intOfJSON(c *Call) value.Value {
	number, isNumber := loose.AsNumber(c.Args[0].Str())
	if n, fits := number.Int(); isNumber && fits {
		return value.OfInt(n)
	}
	return missing
}

func floatOfJSON(c *Call) value.Value {
	number, isNumber := loose.AsNumber(c.Args[0].Str())
	if f, fits := number.Float(); isNumber && fits {
		return value.OfFloat(f)
	}
	return missing
}

func decimalOfJSON(c *Call) value.Value {
	if number, ok := loose.AsNumber(c.Args[0].Str()); ok {
		return parseDecimal(string(number.Append(nil)))
	}
	return missing
}
