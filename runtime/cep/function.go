package cep

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"

	"cep/internal/loose"
	"cep/lang/parser"
	"cep/lang/value"
	"cep/stdlib"
)

// A Function is Go code that rules may call.
type Function struct {
	// Name is a module and a name, as in "risk.score".
	Name string
	// Func takes and returns bool, int, int64, float64, string, time.Time, time.Duration or json.RawMessage. It may have
	// a second result: a bool, which is false if the first is missing, or an error, which is a fault of the rule.
	//
	// A json.RawMessage is a json. As an argument it is spelled as results print it. As a result it is missing
	// if it is empty or null, and a fault if it is not JSON.
	//
	// Its result must depend on its arguments alone, since rules share calls and may repeat them.
	// It is not called with a missing argument: the result is then missing.
	Func any
}

// A conversion carries one Go type to and from the language.
type conversion struct {
	kind value.Kind
	toGo func(value.Value) any
}

var conversions = map[reflect.Type]conversion{
	reflect.TypeFor[bool]():          {value.Bool, func(v value.Value) any { return v.Bool() }},
	reflect.TypeFor[int]():           {value.Int, func(v value.Value) any { return int(v.Int()) }},
	reflect.TypeFor[int64]():         {value.Int, func(v value.Value) any { return v.Int() }},
	reflect.TypeFor[float64]():       {value.Float, func(v value.Value) any { return v.Float() }},
	reflect.TypeFor[string]():        {value.String, func(v value.Value) any { return strings.Clone(v.Str()) }},
	reflect.TypeFor[time.Time]():     {value.Time, func(v value.Value) any { return timeOf(v.Int()) }},
	reflect.TypeFor[time.Duration](): {value.Duration, func(v value.Value) any { return time.Duration(v.Int()) }},
	// The spelling that the input had is lost in a snapshot, so a function must not see it.
	reflect.TypeFor[json.RawMessage](): {value.JSON, func(v value.Value) any { return json.RawMessage(value.AppendJSON(nil, v, nil)) }},
}

func fromGo(result reflect.Value, kind value.Kind) (value.Value, error) {
	switch kind {
	case value.Bool:
		return value.OfBool(result.Bool()), nil
	case value.Int:
		return value.OfInt(result.Int()), nil
	case value.Duration:
		return value.OfDuration(result.Int()), nil
	case value.String:
		return value.OfString(result.String()), nil
	case value.JSON:
		if result.Len() == 0 {
			return value.Value{}, nil
		}
		text, err := loose.Parse(string(result.Bytes()))
		return value.OfJSON(text), err
	case value.Float:
		if f := result.Float(); !math.IsNaN(f) && !math.IsInf(f, 0) {
			return value.OfFloat(f), nil
		}
	case value.Time:
		if t, _ := reflect.TypeAssert[time.Time](result); timeOf(t.UnixNano()).Equal(t) {
			return value.OfTime(t.UnixNano()), nil
		}
	}
	return value.Value{}, fmt.Errorf("the result %v is out of range", result)
}

func libraryWith(functions []Function) (*stdlib.Library, error) {
	var extra []stdlib.Function
	for _, f := range functions {
		signature, err := f.signature()
		if err != nil {
			return nil, fmt.Errorf("function %q: %w", f.Name, err)
		}
		extra = append(extra, stdlib.Function{Name: f.Name, Signatures: []stdlib.Signature{signature}})
	}
	return stdlib.Standard().With(extra...), nil
}

func (f Function) signature() (s stdlib.Signature, err error) {
	if module, name, _ := strings.Cut(f.Name, "."); !parser.IsName(module) || !parser.IsName(name) {
		return s, errors.New("its name needs a module, as in risk.score")
	}
	fn := reflect.ValueOf(f.Func)
	if fn.Kind() != reflect.Func || fn.IsNil() {
		return s, errors.New("its Func is not a function")
	}
	var params []conversion
	for in := range fn.Type().Ins() {
		param, ok := conversions[in]
		if !ok {
			return s, fmt.Errorf("the language has no type for a parameter of type %v", in)
		}
		params = append(params, param)
		s.Params = append(s.Params, stdlib.Param{Name: fmt.Sprint("arg", len(params)), Type: value.Of(param.kind)})
	}
	if s.Result, err = resultType(fn.Type()); err != nil {
		return s, err
	}
	kind := s.Result.Kind
	s.Run = func(call *stdlib.Call) (value.Value, error) {
		args := make([]reflect.Value, len(params))
		for i, param := range params {
			args[i] = reflect.ValueOf(param.toGo(call.Args[i]))
		}
		results := fn.Call(args)
		if len(results) == 2 {
			second := results[1].Interface()
			if err, failed := second.(error); failed || second == false {
				return value.Value{}, err
			}
		}
		return fromGo(results[0], kind)
	}
	return s, nil
}

func resultType(fn reflect.Type) (*value.Type, error) {
	optional := fn.NumOut() == 2 && fn.Out(1) == reflect.TypeFor[bool]()
	if fn.NumOut() != 1 && !optional && (fn.NumOut() != 2 || fn.Out(1) != reflect.TypeFor[error]()) {
		return nil, errors.New("it must return a value, and perhaps a bool or an error")
	}
	result, ok := conversions[fn.Out(0)]
	if !ok {
		return nil, fmt.Errorf("the language has no type for a result of type %v", fn.Out(0))
	}
	return value.Of(result.kind).WithOptional(optional || result.kind == value.JSON), nil
}

func timeOf(nanos int64) time.Time { return time.Unix(0, nanos).UTC() }
