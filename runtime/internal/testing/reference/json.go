package reference

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"cep/lang/value"
)

// A json is parsed whole, by Go's own library, each time that it is looked at.

// treeOf returns a json as maps, slices, strings, bools and numerals. A missing one is nil.
func treeOf(v value.Value) (tree any) {
	decoder := json.NewDecoder(strings.NewReader(v.Str()))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil && !v.IsMissing() {
		panic(fmt.Sprintf("%q is no json: %v", v.Str(), err))
	}
	return tree
}

func ofTree(tree any) value.Value {
	text, err := json.Marshal(tree)
	if err != nil {
		panic(err) // it has been parsed
	}
	return value.OfJSON(string(text))
}

// SameJSON reports whether two texts are the same JSON.
func SameJSON(a, b string) bool { return same(value.OfJSON(a), value.OfJSON(b)) }

// same reports whether two values of one type are equal, or both missing.
func same(a, b value.Value) bool {
	switch {
	case a.Kind() != b.Kind():
		return false
	case a.Kind() == value.JSON:
		return sameTree(treeOf(a), treeOf(b))
	case a.Kind().IsScalar():
		return value.Compare(a, b) == 0
	}
	return slices.EqualFunc(a.Elems(), b.Elems(), same)
}

func sameTree(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, sameTree)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, sameTree)
	case json.Number:
		b, ok := b.(json.Number)
		return ok && numberIn(a).Cmp(numberIn(b)) == 0
	}
	return a == b
}

// part returns x.name or x[index].
func part(of, index value.Value) value.Value {
	switch tree := treeOf(of).(type) {
	case map[string]any:
		if index.Kind() == value.String {
			return ofTree(tree[index.Str()])
		}
	case []any:
		if index.Kind() == value.Int && 0 <= index.Int() && index.Int() < int64(len(tree)) {
			return ofTree(tree[index.Int()])
		}
	}
	return missing
}

// itemsOf returns what `for i in x` goes through.
func itemsOf(x value.Value) (items []value.Value) {
	switch tree := treeOf(x).(type) {
	case nil:
		return nil
	case []any:
		for _, item := range tree {
			items = append(items, ofTree(item))
		}
		return items
	}
	return []value.Value{x}
}

// membersOf returns what `for k, v in x` goes through, as a map.
func membersOf(x value.Value) value.Value {
	object, _ := treeOf(x).(map[string]any)
	members := map[string]value.Value{}
	for name, member := range object {
		members[name] = ofTree(member)
	}
	return value.OfMap(members)
}

func typeOf(x value.Value) string {
	switch treeOf(x).(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "bool"
	}
	return "number"
}

var numeral = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// numberIn returns a number, or the one that a string spells, or nil.
func numberIn(tree any) *big.Rat {
	text := strings.TrimSpace(fmt.Sprint(tree))
	if !numeral.MatchString(text) {
		return nil
	}
	r, _ := new(big.Rat).SetString(text)
	return r
}

// converted returns a json as a string, an int, a float, a decimal or a bool.
func converted(x value.Value, kind value.Kind) value.Value {
	tree := treeOf(x)
	text, number := fmt.Sprint(tree), numberIn(tree)
	switch word := strings.ToLower(strings.TrimSpace(text)); {
	case tree == nil || typeOf(x) == "object" || typeOf(x) == "array":
	case kind == value.String && typeOf(x) == "number":
		return value.OfString(spell(number))
	case kind == value.String:
		return value.OfString(text)
	case kind == value.Bool && (word == "true" || word == "false"):
		return value.OfBool(word == "true")
	case kind == value.Bool || number == nil:
	case kind == value.Int:
		return rounded(new(big.Rat).SetInt(truncated(number)), kind)
	case kind == value.Float || new(big.Rat).Mul(number, new(big.Rat).SetInt(decimalUnits)).IsInt():
		return rounded(number, kind)
	}
	return missing
}

// whole returns the int that a json is or spells.
func whole(x value.Value) value.Value {
	if number := numberIn(treeOf(x)); number != nil && number.IsInt() {
		return rounded(number, value.Int)
	}
	return missing
}

// order compares a json with a number or with another json: as numbers if both are, and else if both are strings, as those.
func order(a, b value.Value) value.Value {
	numberOf := func(v value.Value) *big.Rat {
		if v.Kind().IsNumber() {
			return exact(v)
		}
		return numberIn(treeOf(v))
	}
	isString := func(v value.Value) bool { return v.Kind() == value.JSON && typeOf(v) == "string" }
	switch x, y := numberOf(a), numberOf(b); {
	case x != nil && y != nil:
		return value.OfInt(int64(x.Cmp(y)))
	case isString(a) && isString(b):
		return value.OfInt(int64(value.Compare(converted(a, value.String), converted(b, value.String))))
	}
	return missing
}

// spell writes all of a number's digits, with an exponent if they would need more than 20 zeros.
func spell(number *big.Rat) string {
	places, _ := number.FloatPrec()
	plain := number.FloatString(places)
	all := strings.NewReplacer("-", "", ".", "").Replace(plain)
	digits := strings.Trim(all, "0")
	if len(all)-len(digits) <= 20 {
		return plain
	}
	sign, exponent := plain[:strings.Count(plain, "-")], len(strings.TrimLeft(all, "0"))-places-1
	return fmt.Sprintf("%s%se%+d", sign, strings.TrimSuffix(digits[:1]+"."+digits[1:], "."), exponent)
}
