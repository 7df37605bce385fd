package stdlib

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"cep/lang/value"
)

// A Signature is one way to call a function.
type Signature struct {
	Params []Param
	// Result is optional if a call can come out missing without a fault.
	// A list with a nil Elem stands for the type of the first argument.
	Result *value.Type
	// Run computes the result. An error makes it missing, and is reported as a fault.
	// Many goroutines may be in it at once.
	Run func(*Call) (value.Value, error)

	total bool
}

// Total reports whether Run is known never to return an error, so that nothing but its result tells of a call.
func (s *Signature) Total() bool { return s.total }

// A Param is one parameter.
type Param struct {
	Name string
	Type *value.Type // nil takes anything, as does the nil Elem of a list or a map
	// Prepare, which only a parameter of strings may have, turns the argument into what Run needs, such as a
	// compiled pattern. For a constant it runs when the program is compiled and loaded, not for each call.
	// Of a list it prepares each item that is not missing, and Run receives those as a []any.
	Prepare func(string) (any, error)

	// combine makes of a constant list, and its prepared items, something that is quicker to search.
	combine func(items []string, prepared []any) any
}

// Check reports what is wrong with a constant as this parameter's argument.
func (p Param) Check(constant value.Value) error {
	p.combine = nil
	_, err := p.PrepareConstant(constant)
	return err
}

// PrepareConstant returns what Run is to receive for an argument that is the same in every call, or nil.
func (p Param) PrepareConstant(constant value.Value) (any, error) {
	switch {
	case p.Prepare == nil && p.combine == nil || constant.IsMissing():
		return nil, nil
	case constant.Kind() != value.List:
		return p.Prepare(constant.Str())
	}
	items, prepared := make([]string, 0, len(constant.Elems())), []any(nil)
	for i, item := range constant.Elems() {
		if item.IsMissing() {
			continue
		}
		items = append(items, item.Str())
		if p.Prepare == nil {
			continue
		}
		form, err := p.Prepare(item.Str())
		if err != nil {
			return nil, fmt.Errorf("item %d of the list: %w", i+1, err)
		}
		prepared = append(prepared, form)
	}
	if p.combine != nil {
		return p.combine(items, prepared), nil
	}
	return prepared, nil
}

// An Arg is what the checker knows of an argument.
type Arg struct {
	Type *value.Type
	// Literal says that its numbers are all literals, which take the type that their place needs.
	Literal bool
}

// Resolve returns the signature that takes the arguments with the fewest conversions, or nil if none takes them.
func (f *Function) Resolve(args []Arg) *Signature {
	var best *Signature
	fewest := math.MaxInt
	for i := range f.Signatures {
		if n, ok := f.Signatures[i].conversions(args); ok && n < fewest {
			best, fewest = &f.Signatures[i], n
		}
	}
	return best
}

func (s *Signature) conversions(args []Arg) (int, bool) {
	if len(args) != len(s.Params) {
		return 0, false
	}
	n := 0
	for i, arg := range args {
		switch param := s.Params[i].Type; {
		case takes(param, arg.Type):
		case !converts(param, arg):
			return 0, false
		case arg.Type.Kind == value.JSON && (param.Kind == value.Int || param.Kind == value.Decimal):
			n += len(args) + 1 // where it can be, a json number is a float, as in arithmetic
		default:
			n++
		}
	}
	return n, true
}

// Takes reports whether arguments of these types need no conversion.
func (s *Signature) Takes(types []*value.Type) bool {
	return slices.EqualFunc(s.Params, types, func(p Param, t *value.Type) bool { return takes(p.Type, t) })
}

func takes(param, arg *value.Type) bool {
	switch {
	case param == nil || arg.Kind == value.Missing:
		return true
	case param.Kind == value.List || param.Kind == value.Map:
		return param.Kind == arg.Kind && takes(param.Elem, arg.Elem)
	}
	return param.Same(arg)
}

func converts(param *value.Type, arg Arg) bool {
	switch arg.Type.Kind {
	case value.Int:
		return param.Kind == value.Float || param.Kind == value.Decimal
	case value.Float:
		return arg.Literal && param.Kind == value.Decimal
	case value.JSON:
		return param.Kind == value.Bool || param.Kind == value.String || param.Kind.IsNumber()
	case value.List:
		return arg.Literal && param.Kind == value.List && converts(param.Elem, Arg{arg.Type.Elem, true})
	}
	return false
}

// ParamType returns the type to which argument i, of type arg, has to be converted.
func (s *Signature) ParamType(i int, arg *value.Type) *value.Type {
	if param := s.Params[i].Type; !takes(param, arg) {
		return param.WithOptional(arg.Optional)
	}
	return arg
}

// ResultType returns the type of a call with arguments of these types.
func (s *Signature) ResultType(args []*value.Type) *value.Type {
	result := s.Result
	if result.Kind == value.List && result.Elem == nil {
		result = args[0]
	}
	optional := slices.ContainsFunc(args, func(t *value.Type) bool { return t.Optional })
	return result.WithOptional(s.Result.Optional || optional)
}

// Usage spells each signature as a program would declare it.
func (f *Function) Usage() []string {
	lines := make([]string, len(f.Signatures))
	for i, s := range f.Signatures {
		var words []string
		for _, p := range s.Params {
			words = append(words, p.Name+": "+spell(p.Type))
		}
		if f.Intervals {
			words = slices.Replace(words, 0, 4, "a: event", "b: event")
		}
		lines[i] = fmt.Sprintf("%s(%s): %s", f.Name, strings.Join(words, ", "), spell(s.Result))
	}
	return lines
}

func spell(t *value.Type) string {
	switch {
	case t == nil:
		return "any"
	case t.Optional && t.Elem != nil:
		return spell(t.WithOptional(false)) + "?"
	case t.Kind == value.List:
		return "[" + spell(t.Elem) + "]"
	case t.Kind == value.Map:
		return "map[" + spell(t.Elem) + "]"
	}
	return t.String()
}
