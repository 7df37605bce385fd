// Package lint holds the project's house rules, as tests.
package lint

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"cep/runtime/internal/testing/project"
)

// layers lists the packages from the top down, room by room as docs/architecture.md does. A package imports only from
// lines below its own. A name also stands for the folders inside it that are not listed, and those may import each other.
var layers = [][]string{
	{"runtime/internal/testing"},
	{"cmd"},
	{"examples"},

	{"runtime/node"},
	{"runtime/serve"},
	{"runtime/replay", "runtime/cep"},
	{"runtime/state"},

	{"runtime/internal/console"},

	{cluster},
	{cluster + "/worker"},
	{cluster + "/owner", cluster + "/leader"},
	{cluster + "/feed"},
	{cluster + "/seat", cluster + "/relay"},
	{cluster + "/link", cluster + "/client", cluster + "/carry"},
	{cluster + "/application", cluster + "/schema", cluster + "/health"},
	{cluster + "/broker", cluster + "/member"},
	{cluster + "/slot", cluster + "/clock", cluster + "/intake"},
	{cluster + "/record", cluster + "/status", cluster + "/task"},

	{live + "/connect"},
	{live + "/server", live + "/files", live + "/follow", live + "/kafka", live + "/webhook", live + "/output"},
	{live + "/driver", live + "/deliver"},
	{live + "/journal", live + "/decode", live + "/watermark"},
	{live, live + "/inode", "runtime/internal/broker"},

	{engine + "/stages", engine + "/statefile", engine + "/store"},
	{engine + "/order"},
	{engine, engine + "/scratch", engine + "/workers"},

	{"compiler"},
	{"compiler/internal"},
	{"internal/budget", "internal/codec", "internal/spell"},
	{"compiler/eval"},
	{"internal/weight"},
	{"compiler/network"},
	{"stdlib"},
	{"lang/format"},
	{"lang/parser", "lang/internal"},
	{"lang/ast", "internal/wire", "internal/checked", "internal/phrase"},
	{"lang/diag", "lang/value"},
	{"internal/logline", "internal/capture"},
	{"internal/timefmt", "internal/loose", "internal/pattern", "internal/cidr"},
	{"internal/zone", "internal/swar", "internal/aho", "internal/hashed", "internal/escape", "internal/secret", "internal/web"},
}

// homes gives the packages that may import each library: one for each use of it.
var homes = map[string]string{
	pulsar:                               cluster + "/broker",
	serf:                                 cluster + "/member",
	"github.com/cockroachdb/pebble":      engine + "/store " + live + "/journal",
	"github.com/dgraph-io/ristretto":     engine + "/store",
	"github.com/prometheus":              "runtime/internal/console",
	"github.com/twmb/avro":               cluster + "/schema",
	"google.golang.org/protobuf/reflect": cluster + "/schema",
	"github.com/gaissmai/bart":           "internal/cidr",
	"github.com/twmb/franz-go":           live + "/kafka runtime/internal/testing/kafkatest",
	"github.com/chromedp":                "runtime/internal/testing/browser",
	"github.com/alecthomas/participle":   "lang/parser",
}

const (
	cluster = "runtime/internal/cluster"
	live    = "runtime/internal/live"
	engine  = "runtime/internal/engine"

	module = "cep/"
	pulsar = "github.com/apache/pulsar-client-go"
	serf   = "github.com/hashicorp/serf"
)

func TestImportsPointDown(t *testing.T) {
	for pkg, imports := range readImports(t) {
		name, depth := layerOf(pkg)
		if depth < 0 {
			t.Errorf("%s has no place in the layers", pkg)
		}
		for _, imported := range imports {
			other, ours := strings.CutPrefix(imported, module)
			if otherName, otherDepth := layerOf(other); ours && otherName != name && otherDepth <= depth {
				t.Errorf("%s imports %s, which is not below it", pkg, other)
			}
		}
	}
}

func TestEachLibraryHasOneHome(t *testing.T) {
	packages := readImports(t)
	for library, home := range homes {
		var users []string
		for _, pkg := range slices.Sorted(maps.Keys(packages)) {
			if slices.ContainsFunc(packages[pkg], func(imported string) bool { return within(imported, library) }) {
				users = append(users, pkg)
			}
		}
		if !slices.Equal(users, strings.Fields(home)) {
			t.Errorf("%s is imported by %q, want only by %s", library, users, home)
		}
	}
}

func TestEmbeddingLinksNoCluster(t *testing.T) {
	packages := readImports(t)
	if len(packages["runtime/cep"]) == 0 {
		t.Fatal("runtime/cep is not there")
	}
	seen := map[string]bool{}
	var visit func(pkg, route string)
	visit = func(pkg, route string) {
		for _, imported := range packages[pkg] {
			if within(imported, pulsar) || within(imported, serf) {
				t.Errorf("%s imports %s", route, imported)
			}
			if next, ours := strings.CutPrefix(imported, module); ours && !seen[next] {
				seen[next] = true
				visit(next, route+" → "+next)
			}
		}
	}
	visit("runtime/cep", "runtime/cep")
}

func within(pkg, folder string) bool { return pkg == folder || strings.HasPrefix(pkg, folder+"/") }

// layerOf returns the longest listed name that covers a package, and its line, or -1.
func layerOf(pkg string) (name string, depth int) {
	depth = -1
	for i, line := range layers {
		for _, folder := range line {
			if within(pkg, folder) && len(folder) > len(name) {
				name, depth = folder, i
			}
		}
	}
	return name, depth
}

// readImports returns what each package imports, leaving out tests.
func readImports(t *testing.T) map[string][]string {
	t.Helper()
	packages := map[string][]string{}
	for name, source := range readSources(t) {
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		pkg := path.Dir(name)
		for _, spec := range file.Imports {
			if imported := strings.Trim(spec.Path.Value, `"`); !slices.Contains(packages[pkg], imported) {
				packages[pkg] = append(packages[pkg], imported)
			}
		}
	}
	return packages
}

// readSources returns the Go files by name, leaving out tests. It reads the files
// itself, and not through `go list`, so that the test cache notices when they change.
func readSources(t *testing.T) map[string][]byte {
	t.Helper()
	root, sources := os.DirFS(project.Path()), map[string][]byte{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == "bench" || entry.Name() == "testdata" || name != "." && entry.Name()[0] == '.'):
			return fs.SkipDir
		case strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go"):
			sources[name], err = fs.ReadFile(root, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return sources
}
