package compiler_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"cep/compiler"
	"cep/compiler/network"
	"cep/lang/diag"
	"cep/lang/value"
	"cep/stdlib"
)

var project = fstest.MapFS{
	"app/rules.cep": {Data: []byte(`import "../lib/common.cep"
		rule over { on l: Load(kw > limit) emit Over { city: sites[site].city } }`)},
	"app/more.CEP":   {Data: []byte(`import "./rules.cep" import "../lib/../lib/common.cep" const limit = 5`)},
	"app/.#lock.cep": {Data: []byte(`not a program`)},
	"app/notes.txt":  {Data: []byte(`not a program`)},
	"lib/common.cep": {Data: []byte(`import "../app/more.CEP"
		event Load { site: string @key  at: time @time  kw: int }
		event Site { id: string @key  name: string  city: string = strings.upper(name) }
		table sites: Site from "sites.csv"`)},
	"lib/sites.csv": {Data: []byte("id,name\ns1,Rome\n")},
}

func writeProject(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, project); err != nil {
		t.Fatal(err)
	}
	return dir
}

func mustOpen(t *testing.T, name string) *compiler.Program {
	t.Helper()
	program, err := compiler.Open(name, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func TestOneProgramFromAnywhere(t *testing.T) {
	want, _, err := compiler.Compile(project, []string{"app"}, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	dir := writeProject(t)
	t.Chdir(filepath.Join(dir, "app"))
	if err := os.WriteFile("built.cepx", want, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{".", "../app/", filepath.Join(dir, "app"), "built.cepx"} {
		program := mustOpen(t, name)
		if !bytes.Equal(program.Cepx, want) {
			t.Errorf("%s gives other bytes", name)
		}
		if net := program.Network; net.Name != "app" || net.Tables[0].Rows[0].Field(2).Str() != "ROME" || len(net.Channels[0].Types) != 1 {
			t.Errorf("%s gives %+v", name, net.Program)
		}
	}
	if name := mustOpen(t, "rules.cep").Network.Name; name != "rules" {
		t.Errorf("a file's program is called %q", name)
	}
}

func TestMistakesInOtherFiles(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"../lib/sites.csv", "id,name\ns1,Rome\n,Turin\n", "../lib/sites.csv:3"},
		{"../lib/sites.csv", "id\ns1\n", "../lib/common.cep:4:26: error[E0503]"},
		{"more.CEP", "const limit = true", "./rules.cep:2:29: error[E0302]"},
		{"more.CEP", `import "rules"`, `did you mean "rules.cep"?`},
		{"more.CEP", `import "../lib"`, "more.CEP:1:8: error[E0209]: cannot read ../lib"},
	} {
		t.Chdir(filepath.Join(writeProject(t), "app"))
		if err := os.WriteFile(c.file, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := compiler.Open("./rules.cep", compiler.Options{})
		if diags, _ := errors.AsType[diag.List](err); len(diags) != 1 || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q in %s, want one mistake with %q, got\n%v", c.text, c.file, c.want, err)
		}
	}
}

func TestUnreadablePrograms(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("cut.cepx", []byte("CEPX\x01"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]error{"absent.cep": fs.ErrNotExist, "absent.cepx": fs.ErrNotExist, "cut.cepx": network.ErrDamaged} {
		if _, err := compiler.Open(name, compiler.Options{}); !errors.Is(err, want) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
	if _, err := compiler.Open(".", compiler.Options{}); err == nil || !strings.Contains(err.Error(), "has no .cep file") {
		t.Errorf("an empty folder gives %v", err)
	}
}

func TestOwnLibrary(t *testing.T) {
	text := value.Of(value.String)
	library := stdlib.Standard().With(stdlib.Function{Name: "acme.shout", Signatures: []stdlib.Signature{{
		Params: []stdlib.Param{{Name: "text", Type: text}},
		Result: text,
		Run:    func(c *stdlib.Call) (value.Value, error) { return value.OfString(c.Args[0].Str() + "!"), nil },
	}}})
	program, err := compiler.CompileText("x.cep", `state s: string = acme.shout("hey") global ttl never`, compiler.Options{Library: library})
	if err != nil {
		t.Fatal(err)
	}
	if got := program.Network.States[0].Initial.Str(); got != "hey!" {
		t.Errorf("got %q", got)
	}
}
