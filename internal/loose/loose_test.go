package loose

import (
	"encoding/json"
	"errors"
	"maps"
	"math/big"
	"slices"
	"strings"
	"testing"
)

var spellings = map[string]string{
	`{ "b" : [ 1 , { } , [ ] ] ,` + "\r\n\t" + `"a" : null }`: `{"a":null,"b":[1,{},[]]}`,

	`{"a":1,"b":2,"\u0061":{"z":0,"y":true}}`: `{"a":{"y":true,"z":0},"b":2}`,
	`{"a b":1,"a":2,"":3,"a\"":4}`:            `{"":3,"a":2,"a b":1,"a\"":4}`,
	`{"😀":1,"\uffff":2}`:                      "{\"\uffff\":2,\"😀\":1}",
	"{\"\xff\":1,\"\\ud800\":2}":              `{"�":2}`,
	`["]\\",{"}":"\\\"{"}]`:                   `["]\\",{"}":"\\\"{"}]`,
	`"\/\u00e9\ud83d\ude00\u000a\u0001<"`:     `"/é😀\n\u0001<"`,
	`"\ud800\u0041"`:                          `"�A"`,
	`[1.0,10e-1,0.1E+1,-0,-0.0e9,100,1e2]`:    `[1,1,1,0,0,100,100]`,
	`[12.50,0.0120,-1200.0,12.34e1,12.34e-3]`: `[12.5,0.012,-1200,123.4,0.01234]`,
	`[1e20,1e21,1e-20,15e-22]`:                `[100000000000000000000,1e+21,0.00000000000000000001,1.5e-21]`,
	`123456789012345678901234567890.1`:        `123456789012345678901234567890.1`,
	`[1e999999,1e0000000000000000000000001]`:  `[1e+999999,10]`,
	`10e99999999999999999999`:                 `1e+100000000000000000000`,
	`0.01e1000000000000000000`:                `1e+999999999999999998`,
	`-120e-1000000000000000000`:               `-1.2e-999999999999999998`,
	`false`:                                   `false`,
}

func canonical(text string) string { return string(AppendCanonical(nil, text)) }

func TestCanonicalText(t *testing.T) {
	for text, want := range spellings {
		if got := canonical(text); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
}

// parsed is what a library makes of a text, with its numbers as they were written.
func parsed(t *testing.T, text string) (tree any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return tree
}

// exactly returns a number as a fraction, or nil if its exponent is too large for that.
func exactly(number string) *big.Rat {
	if _, exponent, _ := strings.Cut(strings.ToLower(number), "e"); len(exponent) > 4 {
		return nil
	}
	r, _ := new(big.Rat).SetString(number)
	return r
}

// holds reports whether the package finds in a text all that is in the tree, and no more.
func holds(text string, tree any) bool {
	switch tree := tree.(type) {
	case map[string]any:
		var names []string
		for name, member := range Members(text) {
			if names = append(names, name); Member(text, name) != member || !holds(member, tree[name]) {
				return false
			}
		}
		return Type(text) == "object" && slices.Equal(names, slices.Sorted(maps.Keys(tree))) && Len(text) == len(tree) &&
			Member(text, strings.Join(names, "")+"?") == "" && Element(text, 0) == ""
	case []any:
		items := slices.Collect(Items(text))
		for i, item := range items {
			if Element(text, int64(i)) != item {
				return false
			}
		}
		return Type(text) == "array" && slices.EqualFunc(items, tree, holds) && Len(text) == len(tree) &&
			Element(text, int64(len(tree))) == "" && Element(text, -1) == "" && Member(text, "0") == ""
	case string:
		got, ok := AsString(text)
		return Type(text) == "string" && ok && got == tree && Len(text) == 1
	case bool:
		got, ok := AsBool(text)
		return Type(text) == "bool" && ok && got == tree
	case json.Number:
		got, ok := AsString(text)
		a, b := exactly(got), exactly(string(tree))
		return Type(text) == "number" && ok && (a == nil || b == nil || a.Cmp(b) == 0)
	}
	return Type(text) == "null" && Len(text) == 0
}

func FuzzAgreesWithALibrary(f *testing.F) {
	for text := range spellings {
		f.Add(text)
	}
	f.Add(" [1] ")
	f.Add("[1,]")
	f.Fuzz(func(t *testing.T, input string) {
		text, err := Parse(input)
		if (err == nil) != json.Valid([]byte(input)) && !errors.Is(err, errTooDeep) {
			t.Fatalf("the error is %v", err)
		}
		if err != nil {
			return
		}
		tree, plain := parsed(t, input), canonical(text)
		if !holds(text, tree) || !holds(plain, tree) || !json.Valid([]byte(plain)) {
			t.Errorf("it, or %s, does not hold %#v", plain, tree)
		}
		var respelled strings.Builder
		encoder := json.NewEncoder(&respelled)
		encoder.SetIndent("", " ")
		if err := encoder.Encode(tree); err != nil || Compare(strings.TrimSpace(respelled.String()), text) != 0 {
			t.Errorf("it is not the same as %s: %v", &respelled, err)
		}
		if canonical(plain) != plain || CanonicalLen(text) != len(plain) || len(plain) > MaxGrowth*len(text) {
			t.Errorf("%s is not canonical, or has the wrong length", plain)
		}
	})
}

func FuzzNumbersAgreeWithFractions(f *testing.F) {
	numbers := []string{
		"0", "-0.0", "1", "+01.50", "-1.5", ".5", "5.", "1e-400", "1e400", "0.1", "9007199254740993", "1200e-2", "x", "1e", "",
		"9223372036854775807.9", "9223372036854775808", "-9223372036854775808.9", "-9223372036854775809", "2e19",
	}
	for _, a := range numbers {
		for _, b := range numbers {
			f.Add(a, b)
		}
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		n, nOK := ParseNumber(a)
		m, mOK := ParseNumber(b)
		if !nOK || !mOK {
			return
		}
		x, y := exactly(a), exactly(b)
		if x == nil || y == nil {
			return
		}
		if got := n.Compare(m); got != x.Cmp(y) || (got == 0) != (string(n.Append(nil)) == string(m.Append(nil))) {
			t.Errorf("the order is %d, of %s and %s", got, n.Append(nil), m.Append(nil))
		}
		whole := new(big.Int).Quo(x.Num(), x.Denom())
		if got, ok := n.Int(); ok != whole.IsInt64() || ok && got != whole.Int64() {
			t.Errorf("as an int it is %d, %v", got, ok)
		}
		want, _ := x.Float64()
		if got, _ := n.Float(); got != want {
			t.Errorf("as a float it is %v, want %v", got, want)
		}
	})
}

func TestNumbersWithLongExponentsHaveTheirOrder(t *testing.T) {
	const far = "1000000000000000000"
	rising := []string{"-1e" + far, "-1e-" + far, "0e" + far, "1e-" + far + "0", "1e-" + far, "1", "0.01e" + far, "1e999999999999999999", "2e" + far}
	for i, a := range rising {
		for _, b := range rising[:i] {
			n, _ := ParseNumber(a)
			m, _ := ParseNumber(b)
			if n.Compare(m) != 1 || m.Compare(n) != -1 {
				t.Errorf("%s is not above %s", a, b)
			}
		}
	}
}

func TestNestingHasALimit(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for name, c := range map[string]struct {
		text string
		want error
	}{
		"at the limit":      {"[[]," + nested(MaxDepth-1) + "]", nil},
		"beyond it":         {`{"a":` + nested(MaxDepth) + "}", errTooDeep},
		"far beyond it":     {nested(1 << 20), errTooDeep},
		"in a string":       {`["` + nested(2*MaxDepth) + `"]`, nil},
		"after a mistake":   {"[x" + nested(2*MaxDepth) + "]", ErrInvalid},
		"after a whole one": {"1 " + nested(2*MaxDepth), ErrInvalid},
	} {
		if _, err := Parse(c.text); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestADeepTextIsReadOnce(t *testing.T) {
	const depth = MaxDepth - 1
	core := "[" + strings.Repeat("1,", 1<<20) + "1]"
	text := strings.Repeat(`{"b":0,"a":`, depth) + core + strings.Repeat("}", depth)
	if canonical(text) != strings.Repeat(`{"a":`, depth)+core+strings.Repeat(`,"b":0}`, depth) {
		t.Error("the canonical text is wrong")
	}
}

func TestLookingAllocatesNothing(t *testing.T) {
	const text = `{"caf\u00e9": "x", "tags": ["a", "b"], "n": 200, "f": "1.5"}`
	allocations := testing.AllocsPerRun(100, func() {
		tags := Member(text, "tags")
		n, _ := AsString(Member(text, "n"))
		number, _ := AsNumber(Member(text, "f"))
		if f, _ := number.Float(); f != 1.5 || n != "200" || Len(tags) != 2 || Element(tags, 1) != `"b"` || Member(text, "café") != `"x"` {
			t.Error("a part was misread")
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
