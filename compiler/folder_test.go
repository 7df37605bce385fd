package compiler_test

import (
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"cep/compiler"
)

// ruleFiles returns files that each hold one rule, which is named after its file.
func ruleFiles(names ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for _, name := range names {
		rule := strings.TrimSuffix(path.Base(name), path.Ext(name))
		files[name] = &fstest.MapFile{Data: []byte("rule " + rule + " { on E emit R {} }\n")}
	}
	return files
}

// outcome returns a program's name and rules, and then its warnings; or else its error.
func outcome(fsys fs.FS, paths ...string) string {
	cepx, warnings, err := compiler.Compile(fsys, paths, compiler.Options{})
	if err != nil {
		return err.Error()
	}
	net, err := compiler.Load(cepx)
	if err != nil {
		return err.Error()
	}
	words := []string{net.Name + ":"}
	for _, rule := range net.Rules {
		words = append(words, rule.Name)
	}
	for _, warning := range warnings {
		words = append(words, "/", warning.Message)
	}
	return strings.Join(words, " ")
}

const anEvent = "event E { at: time @time }\n"

func TestFolders(t *testing.T) {
	files := ruleFiles("rules/web/z.cep", "rules/web/deep/y.CEP", "rules/x.cep", "rules/.git/hidden.cep", "only/sub/w.cep", "bare/notes.txt")
	for name, text := range map[string]string{
		"rules/a.cep":      anEvent,
		"main.cep":         `import "rules/..."`,
		"plain.cep":        `import "rules"`,
		"lost.cep":         `import "bare/..."`,
		"self/a.cep":       anEvent + `import "./..."`,
		"self/sub/b.cep":   `import "../..." rule b { on E emit R {} }`,
		"part/a.cep":       anEvent + `import "sub/b.cep"`,
		"part/sub/b.cep":   `rule b { on E emit R {} }`,
		"part/sub/c.cep":   ``,
		"part/sub/d.cep":   ``,
		"part/sub/e.cep":   ``,
		"part/sub/g/f.cep": ``,
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	for paths, want := range map[string]string{
		"rules/...":           "rules: y z x",
		"rules/.../":          "rules: y z x",
		"main.cep":            "main: y z x",
		"rules/... rules/web": "rules: y z x",
		"rules rules/web/...": "rules: x y z",
		"self":                "self: b",
		"rules":               "rules: x / the folder `rules` leaves out rules/web/deep/y.CEP, rules/web/z.cep",
		"part":                "part: b / the folder `part` leaves out part/sub/c.cep, part/sub/d.cep, part/sub/e.cep and 1 more",
		"only":                `the folder only has no .cep file of its own; only/... takes those beneath it, such as "only/sub/w.cep"`,
		"bare/...":            "there is no .cep file in the folder bare or beneath it",
		"absent/...":          "cannot read absent: file does not exist",
	} {
		if got := outcome(files, strings.Fields(paths)...); got != want {
			t.Errorf("%s gives\n%s\nwant\n%s", paths, got, want)
		}
	}
	for name, want := range map[string]string{"plain.cep": `write "rules/..."`, "lost.cep": "lost.cep:1:8: error[E0209]: there is no .cep file"} {
		if got := outcome(files, name); !strings.Contains(got, want) {
			t.Errorf("%s gives\n%s\nwant %s", name, got, want)
		}
	}
}

func TestLinksInFolders(t *testing.T) {
	files := ruleFiles("rules/sub/a.cep", "common/b.cep", "neighbour.cep")
	files["rules/e.cep"] = &fstest.MapFile{Data: []byte(anEvent)}
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", files); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"rules/linked": "../common", "rules/twin": "sub", "rules/sub/up": "..", "rules/top": ".."} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	if got, want := outcome(compiler.OS, "rules/..."), "rules: b a"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
