package stdlib

import (
	"slices"
	"strings"

	"cep/internal/loose"
	"cep/lang/value"
)

func listFunctions() []Function {
	anyList := value.ListOf(nil)
	list, from := param("list", anyList), param("from", intType)
	return []Function{{
		Name:       "lists.distinct",
		Doc:        "The first occurrence of each item, in their order.",
		Signatures: []Signature{total(anyList, distinctItems, list)},
		Examples:   []Example{{`lists.distinct(["b", "a", "b"])`, `["b","a"]`}},
	}, {
		Name: "lists.sort",
		Doc: "The items in ascending order, with missing ones first. Lists and records go by their first parts that differ. " +
			"Of json items, bools come first, then numbers, strings, arrays and objects.",
		Signatures: []Signature{total(anyList, sortItems, list)},
		Examples: []Example{
			{`lists.sort([10, 9, 2.5])`, `[2.5,9,10]`},
			{`lists.sort([{ n: 2, s: "a" }, { n: 1, s: "b" }])`, `[{"n":1,"s":"b"},{"n":2,"s":"a"}]`},
			{"lists.sort(json.parse(`[\"b\", 10, [], \"a\", 9, true]`))", `[true,9,10,"a","b",[]]`},
		},
	}, {
		Name:       "lists.reverse",
		Doc:        "The items from the last to the first.",
		Signatures: []Signature{total(anyList, reverseItems, list)},
		Examples:   []Example{{`lists.reverse([1, 2, 3])`, `[3,2,1]`}},
	}, {
		Name: "lists.slice",
		Doc: "The items from `from` up to, but not including, `to`. They count from 0, or if negative back from " +
			"the list's end. A place outside the list means its nearer edge.",
		Signatures: []Signature{total(anyList, sliceItems, list, from), total(anyList, sliceItems, list, from, param("to", intType))},
		Examples: []Example{
			{`lists.slice([4, 5, 6], 0, 2)`, `[4,5]`},
			{`lists.slice([4, 5, 6], 1, 10)`, `[5,6]`},
			{`lists.slice([4, 5, 6], 2, 1)`, `[]`},
			{`lists.slice([4, 5, 6], -1)`, `[6]`},
		},
	}}
}

func distinctItems(c *Call) value.Value {
	var items []value.Value
	var key []byte
	seen := map[string]bool{}
	for _, item := range c.Args[0].Elems() {
		key = value.Append(key[:0], item)
		if !seen[string(key)] {
			seen[string(key)], items = true, append(items, item)
		}
	}
	return value.OfList(items)
}

func sortItems(c *Call) value.Value {
	items := slices.Clone(c.Args[0].Elems())
	slices.SortFunc(items, compareItems)
	return value.OfList(items)
}

// compareItems is value.Compare, but that a json goes by its value and not by its text, in which 10 is before 9.
func compareItems(a, b value.Value) int {
	if a.Kind() == b.Kind() {
		switch a.Kind() {
		case value.List, value.Map, value.Record:
			return slices.CompareFunc(a.Elems(), b.Elems(), compareItems)
		case value.JSON:
			return compareJSON(a.Str(), b.Str())
		}
	}
	return value.Compare(a, b)
}

var jsonOrder = []string{"bool", "number", "string", "array", "object"}

func compareJSON(a, b string) int {
	switch kind, other := loose.Type(a), loose.Type(b); {
	case kind != other:
		return slices.Index(jsonOrder, kind) - slices.Index(jsonOrder, other)
	case kind == "number":
		m, _ := loose.AsNumber(a)
		n, _ := loose.AsNumber(b)
		return m.Compare(n)
	case kind == "string":
		s, _ := loose.AsString(a)
		t, _ := loose.AsString(b)
		return strings.Compare(s, t)
	}
	return loose.Compare(a, b)
}

func reverseItems(c *Call) value.Value {
	items := slices.Clone(c.Args[0].Elems())
	slices.Reverse(items)
	return value.OfList(items)
}

func sliceItems(c *Call) value.Value {
	items := c.Args[0].Elems()
	place := func(arg value.Value) int64 {
		i, length := arg.Int(), int64(len(items))
		if i < 0 {
			i += length
		}
		return min(max(i, 0), length)
	}
	from, to := place(c.Args[1]), int64(len(items))
	if len(c.Args) > 2 {
		to = place(c.Args[2])
	}
	return value.OfList(items[from:max(from, to)])
}
