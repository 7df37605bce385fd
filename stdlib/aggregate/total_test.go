package aggregate_test

import (
	"encoding/hex"
	"math/rand/v2"
	"testing"

	"github.com/quagmt/udecimal"

	"cep/lang/value"
	"cep/stdlib/aggregate"
)

type merger interface {
	aggregate.Accumulator
	Append(dst []byte) []byte
	Merge(total []byte) bool
	AddTo(total []byte, v value.Value) bool
}

// addTo returns a total with one more value, in the same bytes if they have room.
func addTo(t *testing.T, acc merger, bytes []byte, v value.Value) []byte {
	if acc.AddTo(bytes, v) {
		return bytes
	}
	if acc.Reset(); !acc.Merge(bytes) {
		t.Fatalf("%x is refused", bytes)
	}
	acc.Add(v)
	return acc.Append(nil)
}

func TestMergedTotalsAgreeWithExactArithmetic(t *testing.T) {
	for _, name := range []string{"count", "sum", "avg", "stddev"} {
		for source, next := range sources {
			r := rand.New(rand.NewPCG(5, 13))
			arg := value.Of(next(r).Kind())
			if aggregate.New(name, arg, 0) == nil {
				continue
			}
			part, whole := aggregate.New(name, arg, 0).(merger), aggregate.New(name, arg, 0).(merger)
			for range 40 {
				var values []value.Value
				whole.Reset()
				for range r.IntN(5) {
					part.Reset()
					bytes := part.Append(nil)
					for range r.IntN(8) {
						values = append(values, next(r))
						bytes = addTo(t, part, bytes, values[len(values)-1])
					}
					if !whole.Merge(bytes) {
						t.Fatalf("%s of %s: %x is refused", name, source, bytes)
					}
				}
				got, err := whole.Result()
				if want, overflow := exactly(name, arg.Kind, values, ""); value.Compare(got, want) != 0 || overflow != (err != nil) {
					t.Fatalf("%s of %s: got %s (%v), want %s", name,
						value.AppendJSON(nil, value.OfList(values), value.ListOf(arg)), value.Text(got), err, value.Text(want))
				}
			}
		}
	}
}

// Checkpoints hold these bytes.
func TestTheBytesOfTotals(t *testing.T) {
	huge := value.OfDecimal(udecimal.MustParse("9000000000000000000.0000000000000000001"))
	for _, c := range []struct {
		name   string
		values []value.Value
		want   string
	}{
		{"count", []value.Value{value.OfInt(7), value.OfInt(7)}, "0000000000000000" + "0000" + "0200000000"},
		{"sum", []value.Value{value.OfInt(-2)}, "feffffffffffffff" + "0000" + "0100000000"},
		{"avg", []value.Value{value.OfFloat(0.5), value.OfFloat(1)}, "0300000000000000" + "ffff" + "0200000000"},
		{"sum", []value.Value{value.OfInt(1 << 62), value.OfInt(1 << 62)}, "0000000000000080" + "0000" + "0200000000000000" + "0000000000000000"},
		{"sum", []value.Value{value.OfFloat(-0x1p200), value.OfFloat(1)},
			"0100000000000000" + "0000" + "0200000000000000" + "0000000000000000" + "01" + "0101" + "9003"},
		{"sum", []value.Value{huge, huge}, "0000000000000000" + "0000" + "0200000000000000" + "0000000000000000" +
			hex.EncodeToString([]byte("18000000000000000000.0000000000000000002"))},
	} {
		acc := aggregate.New(c.name, value.Of(c.values[0].Kind()), 0).(merger)
		for _, v := range c.values {
			acc.Add(v)
		}
		if got := hex.EncodeToString(acc.Append(nil)); got != c.want {
			t.Errorf("%s of %s and so on is\n%s, and not\n%s", c.name, value.Text(c.values[0]), got, c.want)
		}
	}
}

func TestACountOutgrowsItsShortForm(t *testing.T) {
	acc := aggregate.New("count", value.Of(value.Int), 0).(merger)
	full, _ := hex.DecodeString("0000000000000000" + "0000" + "ffffffffff")
	bytes := addTo(t, acc, addTo(t, acc, full, value.OfInt(1)), value.OfInt(1))
	acc.Reset()
	acc.Merge(bytes)
	if got, _ := acc.Result(); got.Int() != 1<<40+1 {
		t.Errorf("it is %d", got.Int())
	}
}
