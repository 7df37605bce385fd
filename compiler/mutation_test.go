package compiler_test

import (
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cep/compiler"
	"cep/lang/diag"
)

var mutations = flag.Int("mutations", 300, "how many changed programs to compile")

// checkSound compiles any text, and reports whether it is a program. If it is, it must load, and the evaluator
// must take its expressions. If not, every mistake must have a place and a repair.
func checkSound(t *testing.T, text string) bool {
	t.Helper()
	program, err := compiler.CompileText("test.cep", text, compiler.Options{Index: &compiler.Index{}})
	diags, refused := errors.AsType[diag.List](err)
	if err == nil {
		err = makeClosures(program.Network.Program)
	}
	if err != nil && !refused {
		t.Fatalf("%v, in\n%s", err, text)
	}
	for _, d := range diags {
		if d.Span.File == nil || d.Help == "" && d.Code.ID > "E0200" || strings.Contains(d.Message+d.Help, "%!") && !strings.Contains(text, "%!") {
			t.Fatalf("%v\nlacks a place or sound help, in\n%s", diag.List{d}, text)
		}
	}
	return !refused
}

var token = regexp.MustCompile(`"[^"\n]*"|[\w.]+|[=!<>?]+|\S`)

// TestMutatedPrograms replaces a token by another of its sort, which mostly leaves the syntax sound.
// Changing bytes, as a fuzzer does, seldom gets as far as the checker.
func TestMutatedPrograms(t *testing.T) {
	names, _ := filepath.Glob("testdata/*/*.cep")
	names = append(names, slices.Repeat(validPrograms(t), 4)...)
	random, compiled := rand.New(rand.NewPCG(1, 2)), 0
	for range *mutations {
		source, err := os.ReadFile(names[random.IntN(len(names))])
		if err != nil {
			t.Fatal(err)
		}
		text := expectation.ReplaceAllString(string(source), "")
		for range 1 + random.IntN(2) {
			text = mutate(random, text)
		}
		if checkSound(t, text) {
			compiled++
		}
	}
	if compiled == 0 {
		t.Error("no changed program compiled")
	}
}

func mutate(random *rand.Rand, text string) string {
	values := []string{"null", "[]", "{}", "1", "0.5", "1s", `"x"`, "now", "prev", "[null]", "[][0]", "{ a: null }.a"}
	tokens := token.FindAllStringIndex(text, -1)
	isValue := func(at []int) bool {
		return strings.ContainsAny(text[at[0]:at[1]], `"0123456789abcdefghijklmnopqrstuvwxyzABCPQ`)
	}
	old := tokens[random.IntN(len(tokens))]
	if isValue(old) && random.IntN(3) == 0 {
		return text[:old[0]] + values[random.IntN(len(values))] + text[old[1]:]
	}
	for {
		if other := tokens[random.IntN(len(tokens))]; isValue(other) == isValue(old) {
			return text[:old[0]] + text[other[0]:other[1]] + text[old[1]:]
		}
	}
}
