package codec_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"cep/internal/codec"
)

// benchShapes are the ways in which writers vary. Each gives the members of a row that follow its time.
var benchShapes = []struct {
	name, program string
	members       func(r *rand.Rand) string
}{
	{"python", `event E { at: time @time  card: string  amount: float  ok: bool }`, func(r *rand.Rand) string {
		return fmt.Sprintf(`"card": "c-%d", "amount": %.2f, "ok": true, "note": null, "lat": %.5f`, r.IntN(1e6), r.Float64()*500, r.Float64()-1)
	}},
	{"nested", `event E { at: time @time  name: string @from("user.name")  port: int @from("source.port") }`, func(r *rand.Rand) string {
		return fmt.Sprintf(`"user":{"id":%d,"name":"u%d"},"source":{"ip":"10.0.0.%d","port":%d},"host":{"os":"linux","tags":["a","b"]}`,
			r.IntN(1e6), r.IntN(1e4), r.IntN(256), r.IntN(1<<16))
	}},
	{"optional", `event E { at: time @time  m0: int?  m1: int?  m2: int?  m3: int?  n: int }`, func(r *rand.Rand) (members string) {
		for i := range 10 {
			if r.IntN(2) == 0 {
				members += fmt.Sprintf(`"m%d":%d,`, i, r.IntN(1000))
			}
		}
		return members + `"n":1`
	}},
	{"types", `event T0 { at: time @time  id: int  user: string }  event T1 { at: time @time  user: string  sku: string }
		channel c: T0 | T1 from "c"`, func(r *rand.Rand) string {
		return fmt.Sprintf(`"type":"T%d","id":%d,"user":"u-%d","sku":"s%d"`, r.IntN(4), r.IntN(1e9), r.IntN(1e6), r.IntN(100))
	}},
	{"long_text", `event E { at: time @time  level: string  message: string }`, func(r *rand.Rand) string {
		return fmt.Sprintf(`"level":"info","message":%q,"agent":%q`, strings.Repeat("a word ", r.IntN(60)), `Zoë's "browser" 5.0 (X11; Linux x86_64)`)
	}},
	{"json", `event E { at: time @time  r: json @from("$row") }
		rule r { on e: E(e.r.user.id == 1 and e.r.action == "x") emit Seen { n: 1 } }`, func(r *rand.Rand) string {
		return fmt.Sprintf(`"action":"get","user":{"id":%d,"name":"u%d"},"status":200,"region":"eu-west"`, r.IntN(1e6), r.IntN(1e4))
	}},
	{"shuffled", `event E { at: time @time  m0: int  m1: int  m2: int }`, func(r *rand.Rand) (members string) {
		for _, i := range r.Perm(12) {
			members += fmt.Sprintf(`"m%d":%d,`, i, r.IntN(1000))
		}
		return members + `"n":1`
	}},
	{"never_again", `event E { at: time @time  n: int }`, func(r *rand.Rand) string {
		return fmt.Sprintf(`"n":1,"k%d":1,"k%d":"a","k%d":true`, r.IntN(1e9), r.IntN(1e9), r.IntN(1e9))
	}},
}

// BenchmarkShapes splits and decodes one row.
func BenchmarkShapes(b *testing.B) {
	for _, shape := range benchShapes {
		b.Run(shape.name, func(b *testing.B) {
			var text strings.Builder
			random, at := rand.New(rand.NewPCG(1, 2)), time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
			for range benchRows {
				at = at.Add(time.Duration(random.IntN(1e6)) * time.Microsecond)
				fmt.Fprintf(&text, "{\"at\":%q,%s}\n", at.Format("2006-01-02T15:04:05.000000-07:00"), shape.members(random))
			}
			f := compile(b, shape.program)
			f.schema.KeepParts(f.Program)
			splitter, err := codec.NewSplitter(&endless{text: text.String()}, f.schema, codec.Source{})
			if err != nil {
				b.Fatal(err)
			}
			d, c := f.schema.NewDecoder(), new(codec.Chunk)
			b.ResetTimer()
			for n := 0; n < b.N; {
				n += decodeChunk(b, splitter, d, c)
			}
		})
	}
}
