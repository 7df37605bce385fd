package eval_test

import (
	"fmt"
	"strings"
	"testing"

	"cep/lang/value"
)

func expectValues(t *testing.T, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		if got, env := evaluate(t, c[0]); got != c[1] || env.Fault != "" {
			t.Errorf("%s\n got %s %s\nwant %s", c[0], got, env.Fault, c[1])
		}
	}
}

func TestFor(t *testing.T) {
	expectValues(t, [][2]string{
		{`[i * 2 for i in e.list]`, `[0,14]`},
		{`[i for i in e.list if i > 0]`, `[7]`},
		{`[i for i in e.no_list]`, `[]`},
		{`[i for i in [1, e.no_int, 3]]`, `[1,3]`},
		{`[i ?? 0 for i in [1, e.no_int, 3]]`, `[1,0,3]`},
		{`[a + b for a in e.list for b in [a, 100]]`, `[0,100,14,107]`},
		{`[[b - a for b in e.list] for a in e.list]`, `[[0,7],[-7,0]]`},
		{`[i for i in [e.list] for i in i]`, `[0,7]`},
		{`[e for e in e.list]`, `[0,7]`},
		{`["${k}=${v}" for k, v in e.scores]`, `["=1","ann=2"]`},
		{`[k for k, v in { b: 1, a: 2 } if v <= e.seven]`, `["a","b"]`},
		{`[if i > 0 then "y" else "n" for i in e.list if true]`, `["n","y"]`},
		{`[minus(a, b) for a in e.list for b in e.list]`, `[0,-7,7,0]`},
		{`[total([a, 1]) for a in e.list]`, `[1,8]`},
		{`[shifted([a, b], a) for a in e.list for b in [1]]`, `[[7,8],[21,15]]`},

		{`[sum(i for i in e.list), count(i for i in e.list), count_distinct(1 for i in e.list), min(i for i in e.list)]`, `[7,2,1,0]`},
		{`[avg(i for i in e.list), percentile(i for i in e.list, 100), stddev(i for i in [1, 2, 3, e.no_int])]`, `[3.5,7,1]`},
		{`[sum(i for i in e.no_list), count(i for i in e.no_list), max(i for i in e.no_list), avg(i for i in e.no_list)]`, `[0,0,null,null]`},
		{`[any(i == 7 for i in e.list), all(i == 7 for i in e.list), any(true for i in e.no_list), all(false for i in e.no_list)]`, `[true,false,false,true]`},
		{`all(b for b in [e.no_bool, true])`, `true`},
		{`[first(i for i in e.list), first(i for i in e.list if i > 0), last(i for i in [1, 2, e.no_int]), last(i for i in e.no_list)]`, `[0,7,2,null]`},
		{`[first(b * e.most for b in [1, 2]), last(first(a + b for a in e.list) for b in e.list)]`, `[9223372036854775807,7]`},
		{`[sum(i for i in events) for events in [e.list]]`, `[7]`},
		{`collect(i for i in e.list)`, `[0,7]`},
		{`sum(x for x in [e.huge, 1, -e.huge])`, `1`},
		{`sum(x for x in [e.most, 1, -2])`, `9223372036854775806`},
		{`sum(e.price * i for i in e.list)`, `139.3`},
		{`sum(e.hour for i in e.list)`, `"2h"`},
		{`any(i * e.most == 0 for i in e.list)`, `true`},

		{`lists.sort([e.seven, e.no_int, -1])`, `[null,-1,7]`},
		{`lists.distinct([{ a: i % 7 } for i in e.list])[0].a`, `0`},
		{`[lists.reverse(e.list), e.list, lists.reverse(e.no_list)]`, `[[7,0],[0,7],null]`},
		{`[lists.slice(e.list, e.least, e.most), lists.slice([], 0, 1)]`, `[[0,7],[]]`},
	})
}

// withItems returns the event with a list that counts from 0.
func withItems(length int) value.Value {
	fields, items := value.CloneAll(event.Elems()), make([]value.Value, length)
	for i := range items {
		items[i] = value.OfInt(int64(i))
	}
	fields[listField] = value.OfList(items)
	return value.OfRecord(fields)
}

// withList evaluates an expression of an event whose list has so many items.
func withList(t *testing.T, expr string, length int) (result value.Value, fault string) {
	t.Helper()
	c, rule := compileRule(t, "on e: E emit Out { result: "+expr+" }")
	env := newEnv()
	env.Events[0] = withItems(length)
	result = c.Func(rule.Actions[0].Fields[0])(env)
	return result, env.Fault
}

func TestTheWorkOfForIsBounded(t *testing.T) {
	const beyond = "overflow: the work passes 1000000 steps at item %d, in `for %s`"
	for _, c := range []struct {
		expr        string
		length      int
		want, fault string
	}{
		{`count(i for i in e.list)`, 1_000_000, "1000000", ""},
		{`count(i for i in e.list)`, 1_000_001, "null", fmt.Sprintf(beyond, 1_000_001, "i")},
		{`sum(i * 2 for i in e.list if i < 0)`, 200_000, "null", fmt.Sprintf(beyond, 166_667, "i")},
		{`count(1 for a in e.list for b in e.list)`, 998, "996004", ""},
		{`count(1 for a in e.list for b in e.list)`, 100_000, "null", fmt.Sprintf(beyond, 999_981, "b")},
		{`sum(total(e.list) ?? 0 for a in e.list)`, 2000, "null", "overflow: the work passes"},
		{`total_twice(e.list)`, 600_000, "null", "overflow: the work passes"},
		{`any(i == 3 for i in e.list)`, 1_000_000, "true", ""},
		{`[i for i in e.list]`, 600_000, "null", "overflow: the result is larger than 8 MiB"},

		// A list of 16,000 weighs 1,000 steps, and the text of 3,000,000 bytes 2,929.
		{`count(len(lists.reverse(e.list)) for i in e.list if i < 800)`, 16_000, "800", ""},
		{`count(len(lists.reverse(e.list)) for i in e.list)`, 16_000, "null", "overflow: the work passes 1000000 steps at item 997, in `lists.reverse`"},
		{`count(i for s in [million(e.name)] for i in e.list if strings.contains(s, "a"))`, 300, "300", ""},
		{`count(i for s in [million(e.name)] for i in e.list if strings.contains(s, "a"))`, 400, "null", "overflow: the work passes"},
		{`count(backwards(e.list)[0] for i in e.list) + len(backwards(e.list))`, 16_000, "null", "overflow: the work passes"},
		{`len(backwards(e.list)) + count(backwards(e.list)[0] for i in e.list)`, 16_000, "null", "overflow: the work passes"},
		{`count_distinct(e.list for i in e.list)`, 16_000, "null", "overflow: the work passes"},
		{`count(k for d in [json.parse("{\"a\":\"${million(e.name)}\"}")] for i in e.list for k, v in d)`, 30, "null", "overflow: the work passes"},
		{`count(i for i in e.list if e.list == e.list)`, 16_000, "null", "overflow: the work passes"},
		{`count(i for i in e.list if [e.list] != null)`, 16_000, "null", "overflow: the work passes"},
		{`count(r for rs in [[{ i } for i in e.list]] for r in rs if r in rs)`, 16_000, "null", "overflow: the work passes"},
		{`count(i for i in e.list if i in e.list and len(lists.slice(e.list, i)) <= len(e.list))`, 16_000, "16000", ""},

		{`sum(e.most for i in e.list)`, 2, "null", "overflow"},
	} {
		got, fault := withList(t, c.expr, c.length)
		if value.Text(got) != c.want || !strings.HasPrefix(fault, c.fault) || c.fault == "" && fault != "" {
			t.Errorf("%s with %d items: got %s and %q, want %s and %q", c.expr, c.length, value.Text(got), fault, c.want, c.fault)
		}
	}
}

// The time for each item should not grow with their number.
func BenchmarkListAgainstList(b *testing.B) {
	for _, length := range []int{100, 10_000} {
		b.Run(fmt.Sprint(length, " items"), func(b *testing.B) {
			test, env := filter(b, `any(-1 - i in list for i in list)`), newEnv()
			env.This = withItems(length)
			for b.Loop() {
				test(env)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*length), "ns/item")
		})
	}
}
