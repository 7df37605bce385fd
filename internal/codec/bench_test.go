package codec_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"cep/internal/codec"
)

const (
	payments    = `event Payment { id: int  at: time @time  card: string @key  merchant: string  amount: int }`
	paymentJSON = `{"id":%d,"at":%q,"card":"c-%08d","merchant":"m-%04d","amount":%d,"currency":"EUR","country":"DE"}`
	benchRows   = 20_000
)

var benchLayouts = []struct{ name, head, row string }{
	{"lines", "", paymentJSON + "\n"},
	{"array", "[", paymentJSON + ",\n"},
	{"csv", "id,at,card,merchant,amount,currency,country\n", "%d,%s,c-%08d,m-%04d,%d,EUR,DE\n"},
	{"quoted_csv", "id,at,card,merchant,amount,currency,country\n", `%d,"%s","c-%08d","m-%04d",%d,"EUR","DE"` + "\n"},
}

func paymentRows(layout string, count int) string {
	var b strings.Builder
	random, at := rand.New(rand.NewPCG(1, 2)), time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	for i := range count {
		at = at.Add(time.Duration(random.IntN(20)) * time.Millisecond)
		fmt.Fprintf(&b, layout, 1e6+int64(i), at.Format("2006-01-02T15:04:05.000Z"), random.IntN(1e5), random.IntN(5000), random.IntN(1+random.IntN(50_000)))
	}
	return b.String()
}

// endless repeats a text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func endlessSplitter(tb testing.TB, f fixture, head, row string) *codec.Splitter {
	tb.Helper()
	splitter, err := codec.NewSplitter(io.MultiReader(strings.NewReader(head), &endless{text: paymentRows(row, benchRows)}), f.schema, codec.Source{})
	if err != nil {
		tb.Fatal(err)
	}
	return splitter
}

func decodeChunk(tb testing.TB, splitter *codec.Splitter, d *codec.Decoder, c *codec.Chunk) int {
	if err := splitter.Next(c); err != nil {
		tb.Fatal(err)
	}
	rows := 0
	for row := range d.Decode(c) {
		if rows++; row.Kind == codec.Bad {
			tb.Fatal(row.Problem)
		}
	}
	return rows
}

func TestGoodRowsAllocateNothing(t *testing.T) {
	f := compile(t, payments)
	for _, layout := range benchLayouts {
		splitter, d, c := endlessSplitter(t, f, layout.head, layout.row), f.schema.NewDecoder(), new(codec.Chunk)
		for range 5 {
			decodeChunk(t, splitter, d, c)
		}
		if n := testing.AllocsPerRun(20, func() { decodeChunk(t, splitter, d, c) }); n > 0 {
			t.Errorf("%s: %v allocations for a chunk", layout.name, n)
		}
	}
}

// BenchmarkRow splits and decodes one row. For comparison, jsontext only reads its tokens.
func BenchmarkRow(b *testing.B) {
	f := compile(b, payments)
	for _, layout := range benchLayouts {
		b.Run(layout.name, func(b *testing.B) {
			splitter, d, c := endlessSplitter(b, f, layout.head, layout.row), f.schema.NewDecoder(), new(codec.Chunk)
			decodeChunk(b, splitter, d, c)
			decodeChunk(b, splitter, d, c)
			b.ResetTimer()
			for n := 0; n < b.N; {
				n += decodeChunk(b, splitter, d, c)
			}
		})
	}
	b.Run("jsontext", func(b *testing.B) {
		tokens := jsontext.NewDecoder(&endless{text: paymentRows(paymentJSON+"\n", benchRows)}, jsontext.AllowDuplicateNames(true))
		for b.Loop() {
			for more := true; more; more = tokens.StackDepth() > 0 {
				if _, err := tokens.ReadToken(); err != nil {
					b.Fatal(err)
				}
			}
		}
	})
}
