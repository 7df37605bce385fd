package eval_test

import (
	"fmt"
	"strings"
	"testing"

	"cep/lang/value"
)

const document = `{
	"status": 200, "code": "200", "half": 1.5, "one": 1.0, "big": 9007199254740993, "vast": 1e300, "unsigned": 18446744073709551615,
	"name": "Ann", "yes": true, "spelt": "true", "nothing": null, "price": 0.1, "a b": 1,
	"tags": ["a", 2, null, "b"], "user": {"z": 1, "id": 7, "gone": null}, "same": { "id": 7.0, "gone": null, "z": 1 }
}`

func TestJSON(t *testing.T) {
	expectValues(t, [][2]string{
		{`[e.d.user.id, e.d["a b"], e.d.tags[0], e.d.tags[-1], e.d.tags[9], e.d.name.x, e.d.user[0], e.d.nothing]`, `[7,1,"a",null,null,null,null,null]`},
		{`[e.d[e.d.tags[0] + " b"], e.d.tags[e.d.one], e.d.tags[e.d.half], e.d.tags[e.no_int]]`, `[1,2,null,null]`},
		{`[e.list[e.d.one], e.list[e.d.half], e.scores[strings.lower(e.d.name)]]`, `[7,null,2]`},
		{`[known[e.d.name].seven, known[e.d.user].seven]`, `[7,null]`},
		{`[e.d.nothing == null, e.d.user == null, e.d.user == e.d.same, e.d.status == e.d.code, e.d.x == e.d.y]`, `[true,false,true,false,false]`},

		{`[e.d.status == 200, e.d.code == 200, "200" == e.d.status, e.d.code == "200", e.d.one == 1, e.d.yes == true, e.d.spelt == true]`, trues(7)},
		{`[e.d.half != 1, e.d.half > 1, 2 > e.d.half, e.d.half == 1.5, e.d.half > e.zero + 1, e.d.name != 1, e.d.user != "x"]`, trues(7)},
		{`[e.d.big == 9007199254740993, e.d.big != 9007199254740992, e.d.big > 9007199254740992, e.d.vast > e.most, e.least < e.d.big]`, trues(5)},
		{`[e.d.unsigned == 18446744073709551615, e.d.unsigned != 18446744073709551614, e.d.unsigned > e.most]`, trues(3)},
		{`[-e.seven < json.parse("-6.5"), json.parse("-7.5") < -e.seven, json.parse("1e-400") > e.zero, json.parse("-1e30") < e.least]`, trues(4)},
		{`[json.parse("-0.0") == 0, json.parse("70e-1") >= e.seven, json.parse("-0.5") != 0, not (e.d.name <= e.seven), not (e.no_int <= e.d.one)]`, trues(5)},
		{`[e.d.price * 199 == e.price, e.d.price < e.price, e.d.vast > e.price, e.d.name < "B"]`, trues(4)},
		{`[e.d.half < e.d.code, e.d.user.id < e.d.status, e.d.name < e.d.spelt, not (e.d.name < e.d.one), not (e.d.name >= e.d.one)]`, trues(5)},

		{`[e.d.code in [200, 404], e.d.half not in [1], e.d.half in [1, 1.5], e.d.name in ["Ann"], e.d.user.id in e.list, e.d.name not in []]`, trues(6)},
		{`["a" in e.d.tags, 2 in e.d.tags, "2" in e.d.tags, "c" not in e.d.tags, "Ann" in e.d.name, "A" not in e.d.name, null not in e.d.tags]`, trues(7)},
		{`["id" in e.d.user, "gone" not in e.d.user, 7 not in e.d.user, e.d.tags[0] in e.d.tags, 200 in [e.d.name, e.d.code]]`, trues(5)},
		{`[t for t in ["b", "c"] if t in e.d.tags]`, `["b"]`},

		{`[e.d.half + 1, e.d.code / 8, e.d.half * e.d.half, -e.d.half, e.d.name + 1, e.d.half % 1]`, `[2.5,25,2.25,-1.5,null,0.5]`},
		{`{ a: e.d.price + e.price, b: e.d.half * 1m, c: e.d.name + "!", d: "${e.d.name} ${e.d.user} ${e.d.x}" }`,
			`{"a":20,"b":"1m30s","c":"Ann!","d":"Ann {\"gone\":null,\"id\":7,\"z\":1} null"}`},
		{`{ a: e.d.half ?? 0, b: e.d.name ?? 0, c: e.d.status ?? "", d: e.d.x ?? e.d.tags[0], e: e.no_int ?? e.d.half }`,
			`{"a":1.5,"b":0,"c":"200","d":"a","e":1.5}`},
		{`{ a: if e.yes then e.d.half else 1, b: if e.yes then e.d.status else "", c: [e.d.half, 1] }`, `{"a":1.5,"b":"200","c":[1.5,1]}`},
		{`[minus(e.d.code, e.d.half), minus(e.d.big ?? 0, 0), or_zero(e.d.name), minus(e.d.name, 1)]`, `[199,9007199254740993,0,null]`},
		{`[math.abs(e.d.half), math.max(e.d.half, 1), div(e.d.code, 3), len(e.d.tags), len(e.d.user)]`, `[1.5,1.5,66,4,3]`},
		{`[strings.lower(e.d.name), strings.slice(e.d.code, e.d.one), strings.join(e.d.tags, "-"), strings.lower(e.d.user)]`, `["ann","00","a-2-b",null]`},
		{`[strings.contains("cab", e.d.tags), strings.contains("Anna", e.d.name), strings.contains("b", [t for t in e.d.tags])]`, trues(3)},

		{`[e.d.user == { id: 7, z: 1.0, gone: null }, e.d.tags != [], e.d.x != [], e.list != e.d.tags, json.parse("[0, 7]") == e.list]`, trues(5)},
		{`[e.d.x ?? [], e.d.name ?? {}, e.d.x ?? e.scores, e.d.x ?? e.no_list]`, `[[],"Ann",{"":1,"ann":2},null]`},
		{`[same(1.5), same("a\"b"), same(e.hour), same(e.no_int), same({ b: [e.price], a: e.d.yes })]`, `[1.5,"a\"b","1h",null,{"a":true,"b":[19.9]}]`},

		{`[e.d.yes and true, not e.d.spelt, not e.d.one, not e.d.x, e.d.user or e.d.yes, if e.d.name then false else true]`, trues(6)},
		{`[t for t in [e.d.yes, e.d.spelt] if t]`, `[true]`},
		{`[any(v for k, v in e.d), not any(t for t in e.d.tags), not all(t for t in e.d.tags), all(t.x for t in e.d.tags)]`, trues(4)},

		{`[[t for t in e.d.tags], [t for t in e.d.name], [t.id for t in e.d.user], [t for t in e.d.nothing]]`, `[["a",2,"b"],["Ann"],[7],[]]`},
		{`[[k for k, v in e.d.user], [k for k, v in e.d.tags], [k for k, v in e.d.x]]`, `[["gone","id","z"],[],[]]`},
		{`[sum(v for k, v in e.d.user), max(t for t in [e.d.code, e.d.half]), count(t for t in e.d.tags), count_distinct(t for t in [e.d.user, e.d.same])]`, `[8,200,3,1]`},
		{`[[e.d[k] for k in ["half", "one", "one"]], lists.reverse(e.d.tags), lists.sort(e.d.x)]`, `[[1.5,1,1],["b",2,"a"],null]`},
	})
}

func trues(n int) string { return "[" + strings.Repeat("true,", n-1) + "true]" }

func TestALoopRemembersNothingOfAnEarlierEvent(t *testing.T) {
	test, env := filter(t, `any(i == d.n for i in list)`), newEnv()
	buffer := []byte(`{"n": 7, "padding": "` + strings.Repeat("x", 1000) + `"}`)
	fields := value.CloneAll(event.Elems())
	fields[len(fields)-1] = value.OfJSON(value.Borrow(buffer).Str())
	env.This = value.OfRecord(fields)
	before := test(env)
	copy(buffer, `{"n": 8`)
	if after := test(env); !before || after {
		t.Errorf("7 is in the list: %t, and 8: %t", before, after)
	}
}

// Inside a loop, long values are searched through indexes, which must find what a scan does.
func TestALoopFindsInLongValuesWhatItDoesInShortOnes(t *testing.T) {
	for _, n := range []int{5, 200} {
		var numbers, members []string
		for i := range n {
			numbers, members = append(numbers, fmt.Sprint(3*i)), append(members, fmt.Sprintf(`"k%d": 0, "k%[1]d": %d`, i, 3*i))
		}
		array, object := "["+strings.Join(numbers, ", ")+", null]", "{"+strings.Join(members, ", ")+"}"
		for expr, want := range map[string]int{
			`sum(int(a[i - 1]) for i in e.list)`:                           3 * n * (n - 1) / 2,
			`sum(int(o["k${i - 1}"]) for i in e.list)`:                     3 * n * (n - 1) / 2,
			`count(o[i] ?? a["${i}"] for i in e.list)`:                     0,
			`sum(len(x) for i in e.list for x in [a, a, o])`:               (n + 9) * (3*n + 2),
			`count(i for i in e.list if 3 * i in e.list)`:                  (n+8)/3 + 1,
			`count(i for i in e.list if e.no_int in e.list)`:               0,
			`count(i for i in e.list if i in [j + i + 1 for j in e.list])`: 0,
		} {
			whole := fmt.Sprintf("first(%s for a in [json.parse(`%s`)] for o in [json.parse(`%s`)])", expr, array, object)
			got, fault := withList(t, whole, n+9)
			if value.Text(got) != fmt.Sprint(want) {
				t.Errorf("%s with %d items is %s %s, want %d", expr, n, value.Text(got), fault, want)
			}
		}
	}
}

// A checkpoint changes how a json is spelled, which no rule may notice.
func TestAJSONCountsByItsCanonicalSize(t *testing.T) {
	test, env := filter(t, `[d, d, d] != null`), newEnv()
	for text, fits := range map[string]bool{
		"[" + strings.Repeat(" ", 3<<20) + "]":        true,
		"[" + strings.Repeat("1e20,", 200_000) + "0]": false,
	} {
		fields := value.CloneAll(event.Elems())
		fields[len(fields)-1] = value.OfJSON(text)
		if env.This = value.OfRecord(fields); test(env) != fits {
			t.Errorf("three of %.10q… fit in a list: %t", text, !fits)
		}
	}
}
