package codec_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/fstest"

	"cep/compiler"
	"cep/compiler/network"
	"cep/internal/codec"
	"cep/internal/phrase"
	"cep/lang/value"
	"cep/stdlib"
)

// A fixture is a program and the schema of its first channel.
type fixture struct {
	*network.Program
	schema *codec.Schema
}

func compile(t testing.TB, source string) fixture {
	t.Helper()
	cepx, _, err := compiler.Compile(fstest.MapFS{"x.cep": {Data: []byte(source)}}, []string{"x.cep"}, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	net, err := compiler.Load(cepx)
	if err != nil {
		t.Fatal(err)
	}
	schema, err := codec.ForChannel(net.Program, 0, stdlib.Standard())
	if err != nil {
		t.Fatal(err)
	}
	return fixture{net.Program, schema}
}

// each calls visit on every row of a stream, and returns why it broke off, if it did.
func (f fixture) each(r io.Reader, source codec.Source, visit func(*codec.Decoder, *codec.Chunk, *codec.Row)) error {
	splitter, err := codec.NewSplitter(r, f.schema, source)
	if err != nil {
		return err
	}
	defer splitter.Close()
	for d, c := f.schema.NewDecoder(), new(codec.Chunk); ; {
		if err := splitter.Next(c); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for row := range d.Decode(c) {
			visit(d, c, row)
		}
		if d.Misdated(c) {
			return errors.New("a chunk was misdated, though all before it had been decoded")
		}
	}
}

// show spells a row: an event as its type and fields, a bad one with its line.
func (f fixture) show(row *codec.Row) string {
	switch row.Kind {
	case codec.Clock:
		return "clock " + phrase.Time(row.Time)
	case codec.Other:
		if row.Fields == nil {
			return "other"
		}
		return "other " + row.Fields[0].Str()
	case codec.Bad:
		return fmt.Sprintf("line %d: %v", row.Line, row.Problem)
	default:
		t := f.Types[row.Type]
		return t.Name + string(value.AppendJSON(nil, value.OfRecord(row.Fields), t.Record))
	}
}

// readFrom spells each row of a stream, and then its error.
func (f fixture) readFrom(r io.Reader, source codec.Source) []string {
	var shown []string
	err := f.each(r, source, func(_ *codec.Decoder, _ *codec.Chunk, row *codec.Row) { shown = append(shown, f.show(row)) })
	if err != nil {
		shown = append(shown, "failed: "+err.Error())
	}
	return shown
}

func (f fixture) read(text string) []string {
	return f.readFrom(strings.NewReader(text), codec.Source{Name: "in", Year: 2026})
}

// expect checks what was read. In what is wanted, * stands for any text.
func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	same := len(got) == len(want)
	for i := 0; same && i < len(want); i++ {
		same = matches(got[i], want[i])
	}
	if !same {
		t.Errorf("got:\n%.2000s\nwant:\n%.2000s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func matches(text, pattern string) bool {
	head, pattern, wild := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, head)
	if !ok || !wild {
		return ok && text == ""
	}
	for i := range len(text) + 1 {
		if matches(text[i:], pattern) {
			return true
		}
	}
	return false
}
