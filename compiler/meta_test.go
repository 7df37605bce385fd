package compiler_test

import (
	"fmt"
	"strings"
	"testing"

	"cep/compiler"
)

func withMeta(header string) (*compiler.Program, error) {
	return compiler.CompileText("x.cep", `const owner = { team: "ops" }
		event E { at: time @time  k: string }
		rule r `+header+` { on E{2} within 1m emit R {} }`, compiler.Options{})
}

func TestMeta(t *testing.T) {
	plain, err := withMeta("by k")
	if err != nil {
		t.Fatal(err)
	}
	for header, want := range map[string]string{
		`@meta({ z: 1 + 1, a: ["x"], snooze: 90s }) by k`: `{"z":2,"a":["x"],"snooze":"1m30s"}`,
		`by k @meta({ owner, link: null })`:               `{"owner":{"team":"ops"},"link":null}`,
		`@meta(owner) by k`:                               `{"team":"ops"}`,
		`@meta({}) by k`:                                  `{}`,
	} {
		if p, err := withMeta(header); err != nil {
			t.Errorf("%s: %v", header, err)
		} else if got := p.Network.Rules[0].Meta; got != want {
			t.Errorf("%s gives %s, want %s", header, got, want)
		} else if p.Network.Plans[0].Fingerprint != plain.Network.Plans[0].Fingerprint {
			t.Errorf("%s changes the rule's fingerprint", header)
		}
	}
}

func TestMistakesInMeta(t *testing.T) {
	for header, want := range map[string]string{
		`@meta`:                     "`@meta` takes a record",
		`@meta(["a"])`:              "`@meta` takes a record, but this is a list",
		`@meta({ at: now })`:        "`@meta`",
		`by k @meta({ k })`:         "`k`",
		`@meta(owner) @meta(owner)`: "error",
		`@mta(owner)`:               "@meta",
		`@meta({ a: "` + strings.Repeat("x", 16<<10) + `" })`: "longer than 16 KiB",
	} {
		if _, err := withMeta(header); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40s gives %v, want %s", header, err, want)
		}
	}
}
