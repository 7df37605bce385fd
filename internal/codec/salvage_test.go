package codec_test

import (
	"strings"
	"testing"

	"cep/internal/codec"
)

func TestSalvageKeepsTheFieldsThatCanBeRead(t *testing.T) {
	f := compile(t, `
event E { k: string @key  at: time @time  n: int  twice: int = n * 2  loud: string = k + "!" }
rule r { on e: E  emit Seen { e } }`)
	const at = `"at":"2026-03-01T09:00:00Z"`
	for name, c := range map[string]struct{ text, want string }{
		"a bad field, and one computed from it": {`{"n":"x","k":"a",` + at + `}`, `E{"k":"a",` + at + `,"n":null,"twice":null,"loud":"a!"}`},
		"a bad time":                            {`{"at":"soon","k":"a","n":1}`, `E{"k":"a","at":null,"n":1,"twice":2,"loud":"a!"}`},
		"no key":                                {`{"n":1,` + at + `}`, `E{"k":null,` + at + `,"n":1,"twice":2,"loud":null}`},
		"CSV":                                   {"n,k,at\nx,a,2026-03-01T09:00:00Z\n", `E{"k":"a",` + at + `,"n":null,"twice":null,"loud":"a!"}`},
		"bad syntax":                            {`{"k":"a","n":}`, "nothing"},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			err := f.each(strings.NewReader(c.text), codec.Source{Name: "in"}, func(d *codec.Decoder, chunk *codec.Chunk, _ *codec.Row) {
				if typ, fields := d.Salvage(chunk); fields != nil {
					got = append(got, f.show(&codec.Row{Kind: codec.Event, Type: typ, Fields: fields}))
				} else {
					got = append(got, "nothing")
				}
			})
			if err != nil {
				t.Fatal(err)
			}
			expect(t, got, c.want)
		})
	}
}
