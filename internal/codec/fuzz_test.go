package codec_test

import (
	"encoding/csv"
	"errors"
	"io"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"cep/internal/codec"
	"cep/lang/value"
)

// FuzzJSON checks the scanner against jsontext, and what it reads against package json.
// The first row leaves the decoder with expectations, which the second may or may not meet.
func FuzzJSON(f *testing.F) {
	const usual = `{"s":"a","n":12,"o":{"a_name_beyond_two_words":1.5},"l":["x", "y"],"other":[{"x":null},true]}`
	for _, row := range []string{
		usual, `{}`, ` { "s" : "\u00e9\n" , "n" : -0 } `, `{"s":"a",}`, `{"n":01}`, `{"n":1e2,"z":"\ud800"}`, `{"s":"a"}x`, `[]`,
		`{"\u0073":"é"}`, "{\"s\":\"\t\"}", `{"o":{"a_name_beyond_two_wordz":1}}`, `{"z":[1,]}`, `{"z":tru}`, `{"s":"a","s":"b"}`,
	} {
		f.Add(usual, row)
	}
	fix := compile(f, `event E { s: string?  n: int?  f: float? @from("o.a_name_beyond_two_words")  l: [string]?
		item: string? @from("l[1]") }`)
	f.Fuzz(func(t *testing.T, first, second string) {
		if strings.Count(second, "[")+strings.Count(second, "{") > 1000 {
			t.Skip("may be too deep")
		}
		d := fix.schema.NewDecoder()
		d.DecodeMessage(codec.Message{Payload: []byte(first)})
		row := d.DecodeMessage(codec.Message{Payload: []byte(second)})
		text := jsontext.Value(strings.TrimPrefix(second, "\ufeff"))
		valid := text.IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) && text.Kind() == '{'
		if accepted := row.Problem == nil || row.Problem.Field != ""; accepted != valid {
			t.Fatalf("valid is %v, but the row is %s", valid, fix.show(&row))
		}
		var want struct {
			S *string            `json:"s"`
			N *int64             `json:"n"`
			O map[string]float64 `json:"o"`
			L []*string          `json:"l"`
		}
		var members map[string]jsontext.Value
		if !valid || json.Unmarshal(text, &want) != nil || json.Unmarshal(text, &members) != nil || slices.Contains(want.L, nil) {
			return
		}
		for name := range members {
			if name == "$clock" || strings.ContainsAny(name, ".[") {
				return
			}
		}
		if row.Kind != codec.Event {
			if strings.Contains(row.Problem.Cause, "letter case") {
				return
			}
			t.Fatal(fix.show(&row))
		}
		got := row.Fields
		if got[0].IsMissing() != (want.S == nil) || want.S != nil && got[0].Str() != *want.S ||
			got[1].IsMissing() != (want.N == nil) || want.N != nil && got[1].Int() != *want.N ||
			got[4].IsMissing() != (len(want.L) < 2) || len(want.L) > 1 && got[4].Str() != *want.L[1] ||
			got[2].Float() != want.O["a_name_beyond_two_words"] ||
			!slices.EqualFunc(got[3].Elems(), want.L, func(v value.Value, s *string) bool { return v.Str() == *s }) {
			t.Fatal(fix.show(&row))
		}
	})
}

// FuzzCSV checks that what encoding/csv accepts is read as it reads it, but for space and empty rows.
func FuzzCSV(f *testing.F) {
	for _, body := range []string{"1,2\n", "\"a\"\"b\",\"c\r\nd\"\r\n,x", "longer than a word,and longer still\n\n\"\n,\n\",\"\"\"\""} {
		f.Add(body)
	}
	fix := compile(f, `event E { first: string?  second: string?  at: time @time = time.parse("2026", "%Y") }`)
	f.Fuzz(func(t *testing.T, body string) {
		text := "first,second\n" + body
		records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		if err != nil || !utf8.ValidString(body) || strings.Contains(body, "first") || strings.Contains(body, "null") {
			return
		}
		var want, got []string
		add := func(rows []string, a, b string) []string {
			if strings.Trim(a+b, "\", \t\r\n") == "" {
				return rows
			}
			return append(rows, strings.TrimSpace(a)+"|"+strings.TrimSpace(b))
		}
		for _, record := range records[1:] {
			want = add(want, record[0], record[1])
		}
		err = fix.each(strings.NewReader(text), codec.Source{}, func(_ *codec.Decoder, _ *codec.Chunk, row *codec.Row) {
			if row.Kind != codec.Event {
				t.Fatal(fix.show(row))
			}
			got = add(got, row.Fields[0].Str(), row.Fields[1].Str())
		})
		blank := func(row string) bool { return strings.Trim(row, "|\", \t\r\n") == "" }
		if got, want = slices.DeleteFunc(got, blank), slices.DeleteFunc(want, blank); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q and %v, want %q", got, err, want)
		}
	})
}

// FuzzSplitter checks that any bytes give the same rows however they arrive, and that each row can be sent.
func FuzzSplitter(f *testing.F) {
	for _, text := range savedForms {
		f.Add(text)
	}
	fix := compile(f, logins)
	f.Fuzz(func(t *testing.T, text string) {
		whole := fix.readFrom(strings.NewReader(text), codec.Source{Name: "in", Live: true})
		trickled := fix.readFrom(iotest.OneByteReader(strings.NewReader(text)), codec.Source{Name: "in", Live: true})
		if compressed := strings.HasPrefix(text, "\x1f") || strings.HasPrefix(text, "\x28"); !compressed && !slices.Equal(whole, trickled) {
			t.Fatalf("whole: %q\ntrickled: %q", whole, trickled)
		}
		checkPayloads(t, fix, text)
		if sample, err := codec.NewSample(strings.NewReader(text), "in"); err == nil {
			defer sample.Close()
			if err := sample.Each(func(codec.SampleRow) {}); errors.Is(err, io.EOF) {
				t.Fatal("the end is an error")
			}
		}
	})
}

// FuzzNumber checks that a number that is accepted has the value that it spells.
func FuzzNumber(f *testing.F) {
	for _, text := range []string{"0", "-12.50", "1e3", "+.5", "123456789012345678901234.5e-3", "9007199254740993", "0.1e-18"} {
		f.Add(text)
	}
	decoders := map[string]*codec.Decoder{}
	for _, kind := range []string{"int", "float", "decimal"} {
		decoders[kind] = compile(f, `event E { x: `+kind+` @from("$key") }`).schema.NewDecoder()
	}
	f.Fuzz(func(t *testing.T, text string) {
		for kind, d := range decoders {
			row := d.DecodeMessage(codec.Message{Payload: []byte("{}"), Key: text, HasKey: true})
			if row.Kind == codec.Bad {
				continue
			}
			nearest, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			right := err == nil && (kind == "float" && row.Fields[0].Float() == nearest)
			if got, _ := new(big.Rat).SetString(value.Text(row.Fields[0])); kind != "float" && err == nil {
				want, ok := new(big.Rat).SetString(strings.TrimSpace(text))
				right = ok && got.Cmp(want) == 0 || !ok && nearest == 0
			}
			if !right {
				t.Fatalf("as %s, %q is %s", kind, text, value.Text(row.Fields[0]))
			}
		}
	})
}
