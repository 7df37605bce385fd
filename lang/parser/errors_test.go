package parser_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"cep/lang/diag"
	"cep/lang/parser"
)

var update = flag.Bool("update", false, "rewrite the expected messages")

func readMistakes(t testing.TB) []txtar.File {
	archive, err := txtar.ParseFile("testdata/mistakes.txtar")
	if err != nil {
		t.Fatal(err)
	}
	return archive.Files
}

func TestMessages(t *testing.T) {
	var got strings.Builder
	for _, c := range readMistakes(t) {
		_, mistakes := parser.Parse(diag.NewFile(c.Name, string(c.Data)))
		if mistakes == nil {
			t.Errorf("%s parses", c.Name)
		}
		got.WriteString(mistakes.Error() + "\n\n")
	}
	const golden = "testdata/mistakes.golden"
	if *update {
		if err := os.WriteFile(golden, []byte(got.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(golden); err != nil || got.String() != string(want) {
		t.Errorf("the messages differ from %s (%v); run with -update and read the diff", golden, err)
	}
}

func TestOtherEncodingsAreNamed(t *testing.T) {
	for _, text := range []string{"\xff\xfec\x00o\x00", "c\x00o\x00", "// caf\xe9\n"} {
		if _, mistakes := parse(text); len(mistakes) != 1 || !strings.Contains(mistakes.Error(), "not UTF-8") {
			t.Errorf("%q: got %v", text, mistakes)
		}
	}
}
