package reference

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/lang/value"
	"cep/stdlib"
)

// call calls a function of the standard library. Whatever goes wrong gives a missing value.
func (in scope) call(e *network.Expr, args []value.Value) value.Value {
	switch {
	case slices.ContainsFunc(args, value.Value.IsMissing):
		return missing
	case args[0].Kind() == value.JSON:
		return callOnJSON(e, args[0])
	case e.Name == "json.parse":
		return parse(args[0].Str())
	case strings.HasPrefix(e.Name, "lists."):
		return value.OfList(callOnList(e.Name, slices.Clone(args[0].Elems()), args[1:]))
	case slices.Contains(matchers, e.Name):
		return in.matches(e.Name, args[0], args[1])
	case e.Name == "regex.groups":
		return groups(args[0].Str(), args[1].Str())
	case decoders[e.Name] != nil:
		return decoded(e.Name, args[0].Str())
	}
	var types []*value.Type
	for _, arg := range e.Args {
		types = append(types, arg.Type)
	}
	return in.callShared(e.Name, args, types)
}

// callShared calls the function that the engine calls too.
func (in scope) callShared(name string, args []value.Value, types []*value.Type) value.Value {
	c := stdlib.Call{Args: args, Types: types, Prepared: make([]any, len(args))}
	signatures := stdlib.Standard().Lookup(name).Signatures
	signature := signatures[slices.IndexFunc(signatures, func(s stdlib.Signature) bool { return s.Takes(c.Types) })]
	var err error
	for i, param := range signature.Params {
		if param.Prepare == nil {
			continue
		}
		if c.Prepared[i], err = param.Prepare(args[i].Str()); err != nil {
			in.witness.tell(overflow)
			return missing
		}
	}
	result, err := signature.Run(&c)
	switch {
	case err == nil:
		return result
	case errors.Is(err, stdlib.ErrDivisionByZero):
		in.witness.tell(divisionByZero)
	default:
		in.witness.tell(overflow)
	}
	return missing
}

func callOnJSON(e *network.Expr, x value.Value) value.Value {
	switch {
	case e.Name == "json.type":
		return value.OfString(typeOf(x))
	case e.Name != "len":
		return converted(x, e.Type.Kind)
	case typeOf(x) == "object":
		return value.OfInt(int64(len(membersOf(x).Elems()) / 2))
	}
	return value.OfInt(int64(len(itemsOf(x))))
}

func parse(text string) value.Value {
	if !json.Valid([]byte(text)) {
		return missing
	}
	return value.OfJSON(strings.TrimSpace(text))
}

func callOnList(name string, items, more []value.Value) []value.Value {
	switch name {
	case "lists.distinct":
		return distinct(items)
	case "lists.sort":
		slices.SortStableFunc(items, inOrder)
	case "lists.reverse":
		slices.Reverse(items)
	case "lists.slice":
		place := func(index value.Value) int64 {
			if index.Int() < 0 {
				return max(0, int64(len(items))+index.Int())
			}
			return min(index.Int(), int64(len(items)))
		}
		more = append(more, value.OfInt(int64(len(items))))
		return items[place(more[0]):max(place(more[0]), place(more[1]))]
	default:
		panic("unknown function " + name)
	}
	return items
}

// inOrder compares two items of a list. Of json, those of one type stand together, and scalars go by their values.
func inOrder(a, b value.Value) int {
	rank := func(x value.Value) int {
		return slices.Index([]string{"bool", "number", "string", "array", "object"}, typeOf(x))
	}
	switch {
	case a.Kind() != b.Kind() || a.Kind().IsScalar():
		return value.Compare(a, b)
	case a.Kind() != value.JSON:
		return slices.CompareFunc(a.Elems(), b.Elems(), inOrder)
	case rank(a) != rank(b):
		return rank(a) - rank(b)
	case typeOf(a) == "number":
		return numberIn(treeOf(a)).Cmp(numberIn(treeOf(b)))
	case typeOf(a) == "string":
		return value.Compare(converted(a, value.String), converted(b, value.String))
	}
	return value.Compare(a, b)
}

// distinct returns the first occurrences, in order.
func distinct(values []value.Value) (firsts []value.Value) {
	for _, v := range values {
		if !slices.ContainsFunc(firsts, func(first value.Value) bool { return same(first, v) }) {
			firsts = append(firsts, v)
		}
	}
	return firsts
}
