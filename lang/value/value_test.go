package value

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/quagmt/udecimal"
)

func decimal(text string) Value { return OfDecimal(udecimal.MustParse(text)) }

var point = &Type{Kind: Record, Fields: []Field{{Name: "x", Type: Of(Int)}, {Name: "secret", Type: Of(Int), Hidden: true}, {Name: "y", Type: Of(String)}}}

// samples rise within each type.
var samples = []struct {
	value Value
	typ   *Type
	json  string
}{
	{Value{}, Of(Missing), `null`},
	{OfBool(false), Of(Bool), `false`},
	{OfBool(true), Of(Bool), `true`},
	{OfInt(math.MinInt64), Of(Int), `-9223372036854775808`},
	{OfInt(0), Of(Int), `0`},
	{OfFloat(-1.5), Of(Float), `-1.5`},
	{OfFloat(math.Copysign(0, -1)), Of(Float), `0`},
	{OfFloat(3), Of(Float), `3`},
	{OfFloat(1e21), Of(Float), `1e+21`},
	{decimal("-12.50"), Of(Decimal), `-12.5`},
	{decimal("0.0000000000000000001"), Of(Decimal), `0.0000000000000000001`},
	{decimal("123456789012345678901234567890.5"), Of(Decimal), `123456789012345678901234567890.5`},
	{OfString(""), Of(String), `""`},
	{OfString("a\"<é>\n"), Of(String), `"a\"<é>\n"`},
	{OfTime(0), Of(Time), `"1970-01-01T00:00:00Z"`},
	{OfTime(1_500_000_000), Of(Time), `"1970-01-01T00:00:01.5Z"`},
	{OfDuration(int64(-90 * time.Second)), Of(Duration), `"-1m30s"`},
	{OfDuration(0), Of(Duration), `"0s"`},
	{OfDuration(int64(26*time.Hour + 250*time.Millisecond)), Of(Duration), `"1d2h250ms"`},
	{OfList(nil), ListOf(Of(Int)), `[]`},
	{OfList([]Value{OfInt(1), {}}), ListOf(Of(Int)), `[1,null]`},
	{OfMap(map[string]Value{"b": OfInt(2), "a": OfInt(1)}), MapOf(Of(Int)), `{"a":1,"b":2}`},
	{OfRecord([]Value{OfInt(1), OfInt(2), OfString("z")}), point, `{"x":1,"y":"z"}`},
	{OfJSON(`"\u0061"`), Of(JSON), `"a"`},
	{OfJSON(`1.50`), Of(JSON), `1.5`},
	{OfJSON(`{ "b": [ null ], "a": 1, "a": 2e0 }`), Of(JSON), `{"a":2,"b":[null]}`},
}

func TestTimesPrintAsRFC3339(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	times := []int64{math.MinInt64, -1, 0, 1, math.MaxInt64}
	for range 20_000 {
		unit := int64(math.Pow10(r.IntN(12)))
		times = append(times, int64(r.Uint64())/unit*unit)
	}
	for _, nanos := range times {
		if got, want := Text(OfTime(nanos)), time.Unix(0, nanos).UTC().Format(time.RFC3339Nano); got != want {
			t.Fatalf("printed %s, want %s", got, want)
		}
	}
}

func TestEachValuePrintsStoresAndOrders(t *testing.T) {
	for i, s := range samples {
		if got := string(AppendJSON(nil, s.value, s.typ)); got != s.json {
			t.Errorf("printed %s, want %s", got, s.json)
		}
		if s.value.Kind() != s.typ.Kind || !s.typ.Fits(s.value) {
			t.Errorf("%s is a %v, which does not fit %v", s.json, s.value.Kind(), s.typ)
		}
		stored := Append(nil, s.value)
		if back, rest, err := Decode(stored); err != nil || len(rest) > 0 || Compare(back, s.value) != 0 {
			t.Errorf("%s came back as %v, %v", s.json, back, err)
		}
		if _, _, err := Decode(stored[:len(stored)-1]); err == nil {
			t.Errorf("%s was read from too few bytes", s.json)
		}
		if i > 0 && Compare(samples[i-1].value, s.value) >= 0 {
			t.Errorf("%s is not below %s", samples[i-1].json, s.json)
		}
	}
}

func TestEqualDecimalsHaveTheSameBytes(t *testing.T) {
	for _, pair := range [][2]string{{"1.50", "1.5"}, {"-0.0", "0"}, {"10.0000000000000000000", "10"}} {
		if a, b := decimal(pair[0]), decimal(pair[1]); !Equal(a, b) || !bytes.Equal(Append(nil, a), Append(nil, b)) {
			t.Errorf("%s and %s differ", pair[0], pair[1])
		}
	}
}

func TestEqualJSONHasTheSameBytes(t *testing.T) {
	long := `"` + strings.Repeat("x", 200) + `"`
	a, b := OfJSON(`{"a":`+long+`,"b":10}`), OfJSON(`{ "b": 1e1, "\u0061": `+long+` }`)
	if !Equal(a, b) || !bytes.Equal(Append([]byte("before"), a), Append([]byte("before"), b)) {
		t.Error("two spellings differ")
	}
	if back, _, err := Decode(Append(nil, b)); err != nil || back.Str() != a.Str() {
		t.Errorf("it came back as %s, %v", back.Str(), err)
	}
}

func TestDamagedJSONIsRefused(t *testing.T) {
	for _, text := range []string{"", "null", " 1", "1 ", "1 2", `{"a":`, `"a`, "tru", strings.Repeat("[", 1<<20)} {
		if _, _, err := Decode(appendSized([]byte{byte(JSON)}, text)); err == nil {
			t.Errorf("%.20q was read", text)
		}
	}
}

func TestJSONInTextHasNoQuotesAroundAString(t *testing.T) {
	for raw, want := range map[string]string{`"a\tb"`: "a\tb", `2.0`: `2`, `[ "a" ]`: `["a"]`, `null`: `null`} {
		if got := Text(OfJSON(raw)); got != want {
			t.Errorf("%s is shown as %s", raw, got)
		}
	}
}

func TestMissingEqualsNothing(t *testing.T) {
	if Equal(Value{}, Value{}) || Equal(Value{}, OfInt(0)) {
		t.Error("a missing value is equal to something")
	}
}

func TestACloneBorrowsNothing(t *testing.T) {
	buffer := []byte("123")
	elems := []Value{Borrow(buffer), OfJSON(Borrow(buffer).Str())}
	clone := OfList(elems).Clone()
	copy(buffer, "456")
	elems[0] = Value{}
	if got := clone.Elems()[0].Str() + clone.Elems()[1].Str(); got != "123123" {
		t.Errorf("the clone became %q", got)
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{"250ms": 250 * time.Millisecond, "1.5h": 90 * time.Minute, "-1d2h": -26 * time.Hour, "1us1ns": 1001} {
		if got, err := ParseDuration(text); err != nil || got != int64(want) {
			t.Errorf("%s is %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "5", "h", "1x", "1..2s", "1 s", "200000d"} {
		if _, err := ParseDuration(text); err == nil {
			t.Errorf("%q was read", text)
		}
	}
}
