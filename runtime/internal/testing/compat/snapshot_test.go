//go:build compat

package compat

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cep/compiler"
	"cep/compiler/network"
	"cep/runtime/internal/testing/project"
	"cep/runtime/internal/testing/release"
)

// An embedder is the program in ./embedder, built with the library of one release.
type embedder string

func embedderOf(t *testing.T, module string) embedder {
	return embedder(build(t, module, must(filepath.Abs("embedder/main.go"))))
}

func (e embedder) run(t *testing.T, verb string, c goldenCase, snapshots string) string {
	net := must(compiler.Open(c.program, compiler.Options{})).Network
	inbound := net.Channels[slices.IndexFunc(net.Channels, func(c *network.Channel) bool { return c.From != "" })]
	return project.Run(t, ".", string(e), verb, c.program, inbound.Name, c.input, snapshots)
}

// everything returns a case that keeps every kind of state, with rows that are repeated, share instants, and come
// out of order.
func everything(t *testing.T) goldenCase {
	random, rows := rand.New(rand.NewPCG(1, 0)), ""
	for i := range 600 {
		row := fmt.Sprintf(`{"k":"key-%d","at":%d,"serial":%d,"kind":"%c","n":%d,"price":"%d.25"}`+"\n",
			random.IntN(4)*random.IntN(4), 1_772_355_600+i/3*5-random.IntN(2)*10, i, "aaabc"[random.IntN(5)], random.IntN(4), random.IntN(9))
		rows += strings.Repeat(row, 1+random.IntN(10)/9)
	}
	c := goldenCase{must(filepath.Abs("testdata/everything.cep")), filepath.Join(t.TempDir(), "everything.jsonl")}
	if err := os.WriteFile(c.input, []byte(rows), 0o666); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestSnapshots(t *testing.T) {
	present, everything := embedderOf(t, project.Path()), everything(t)
	release.Each(t, func(t *testing.T, old release.Build) {
		released := embedderOf(t, old.Source)
		for _, c := range append(casesOf(t, old), everything) {
			if filepath.Ext(c.input) != ".jsonl" {
				continue // Embedding takes JSON alone.
			}
			snapshots := t.TempDir()
			want := released.run(t, "save", c, snapshots)
			if difference := firstDifference(present.run(t, "restore", c, snapshots), want); difference != "" {
				t.Errorf("from a snapshot of %s, %s", c.name(), difference)
			}
		}
	})
}

// Without a snapshot, each rule must give other results, or its state could be lost and the test above not notice.
func TestSnapshotsMatterToEveryRule(t *testing.T) {
	present, c := embedderOf(t, project.Path()), everything(t)
	with, without := present.run(t, "save", c, t.TempDir()), present.run(t, "forget", c, "")
	for _, rule := range must(compiler.Open(c.program, compiler.Options{})).Network.Rules {
		results := regexp.MustCompile(`"rule":"` + rule.Name + `".*`)
		if got := results.FindAllString(with, -1); got != nil && slices.Equal(got, results.FindAllString(without, -1)) {
			t.Errorf("rule %s gives the same results with no state", rule.Name)
		} else if got == nil && !strings.HasPrefix(rule.Name, "feeds_") {
			t.Errorf("rule %s gives no result", rule.Name)
		}
	}
}
