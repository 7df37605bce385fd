package format_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"cep/lang/diag"
	"cep/lang/format"
	"cep/lang/internal/asttest"
	"cep/lang/parser"
)

type failer interface{ Fatalf(string, ...any) }

// reformat formats text and checks the formatter's three promises on the way.
func reformat(t failer, text string) string {
	source := diag.NewFile("before", text)
	once, err := format.Source(source)
	if err != nil {
		t.Fatalf("%v", err)
	}
	result := diag.NewFile("after", once)
	if twice, err := format.Source(result); err != nil || twice != once {
		t.Fatalf("it does not settle (%v):\n%s\nbecomes\n%s", err, once, twice)
	}
	before, _ := parser.Parse(source)
	after, _ := parser.Parse(result)
	if asttest.Dump(before.Decls) != asttest.Dump(after.Decls) {
		t.Fatalf("the tree changed:\n%s", once)
	}
	sameWords := func(a, b diag.Span) bool { return slices.Equal(strings.Fields(a.Source()), strings.Fields(b.Source())) }
	if !slices.EqualFunc(before.Comments, after.Comments, sameWords) {
		t.Fatalf("the comments changed:\n%s", once)
	}
	return once
}

func TestLayout(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/layout.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for pair := range slices.Chunk(archive.Files, 2) {
		if got := reformat(t, string(pair[0].Data)); got != string(pair[1].Data) {
			t.Errorf("%s:\n%s\nwant:\n%s", pair[0].Name, got, pair[1].Data)
		}
	}
}

func TestStandardLayoutIsKept(t *testing.T) {
	windows := "\uFEFF" + strings.ReplaceAll(asttest.Everything, "\n", "\r\n")
	for _, text := range []string{asttest.Everything, windows} {
		if got := reformat(t, text); got != asttest.Everything {
			t.Errorf("got:\n%s", got)
		}
	}
	if got := reformat(t, " \n"); got != "" {
		t.Errorf("an empty file became %q", got)
	}
}

func TestAnySpacingSettles(t *testing.T) {
	file, _ := parser.Parse(diag.NewFile("", asttest.Everything))
	spaces := rapid.SampledFrom([]string{
		" ", " ", " ", " ", "\n", "\n\n\n", "\r\n\t",
		" // a\n", "\n// b \n\n", " /* c */ ", "\n/* d */ ", " /* e\n  f */\n",
	})
	rapid.Check(t, func(t *rapid.T) {
		var text strings.Builder
		for _, decl := range rapid.SliceOfN(rapid.SampledFrom(file.Decls), 1, 4).Draw(t, "declarations") {
			for _, token := range parser.Tokens(diag.NewFile("", decl.Loc().Source())) {
				if !strings.HasPrefix(token.Source(), "//") {
					text.WriteString(spaces.Draw(t, "space") + token.Source())
				}
			}
		}
		reformat(t, text.String()+spaces.Draw(t, "end"))
	})
}

func FuzzSource(f *testing.F) {
	for part := range strings.SplitSeq(asttest.Everything, "\n\n") {
		f.Add(part)
	}
	f.Add(asttest.Everything)
	f.Fuzz(func(t *testing.T, text string) {
		if _, mistakes := parser.Parse(diag.NewFile("", text)); mistakes == nil {
			reformat(t, text)
		}
	})
}
