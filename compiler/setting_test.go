package compiler_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"cep/compiler"
)

// withConstant returns a program that uses the constant c, also through another.
func withConstant(value string) string {
	return fmt.Sprintf("const d = c\nconst c = %s\n%srule r { on E emit R { c, d } }", value, anEvent)
}

func TestASettingIsLikeAnEdit(t *testing.T) {
	for _, c := range []struct{ declared, setting, edited string }{
		{`1`, `-20`, `-20`},
		{`1 + 2`, ` 1_000 `, `1000`},
		{`1.5`, `2`, `2.0`},
		{`decimal("1.5")`, `2.25`, `decimal("2.25")`},
		{`true`, `false`, `false`},
		{`5m`, `1h30m`, `90m`},
		{`"a"`, `"b\n"`, `"b\n"`},
		{`"a"`, `two words`, `"two words"`},
		{`"a"`, `12`, `"12"`},
		{`"a"`, ``, `""`},
		{`"a"`, `x" + "y`, "`x\" + \"y`"},
		{`"a"`, `^\d{3}$`, "`^\\d{3}$`"},
		{`time.parse("2026-01-01", "")`, `2026-03-01T09:00:00Z`, `time.parse("2026-03-01T09:00:00Z", "")`},
		{`["a"]`, `["b", "c"]`, `["b", "c"]`},
		{`[1.5]`, `[1, 2]`, `[1.0, 2.0]`},
		{`{ low: 1, high: 2 }`, `{ low: 3, high: 4 }`, `{ low: 3, high: 4 }`},
	} {
		want, err := compiler.CompileText("x.cep", withConstant(c.edited), compiler.Options{})
		if err != nil {
			t.Errorf("%s: %v", c.edited, err)
			continue
		}
		got, err := compiler.CompileText("x.cep", withConstant(c.declared), compiler.Options{Set: &compiler.Settings{"c": c.setting}})
		if err != nil || !bytes.Equal(got.Cepx, want.Cepx) {
			t.Errorf("%s set to %s is not %s: %v", c.declared, c.setting, c.edited, err)
		}
	}
}

func TestRefusedSettings(t *testing.T) {
	for _, c := range []struct{ declared, name, setting, want string }{
		{`1`, "cc", `1`, "cc: the program has no `const` of that name"},
		{`1`, "r", `1`, "r: the program has no `const` of that name"},
		{`1`, "c", `1.5`, `c: it needs an int, such as 1, and not "1.5"`},
		{`1`, "c", ``, "it needs an int"},
		{`1`, "c", `null`, "it needs an int"},
		{`1`, "c", `1 + 1`, "it needs an int"},
		{`1`, "c", `d`, "it needs an int"},
		{`1`, "c", `1 const e = 2`, "it needs an int"},
		{`1`, "c", `9223372036854775808`, "it needs an int"},
		{`2 * 5m`, "c", `5`, "it needs a duration, such as 10m"},
		{`true`, "c", `yes`, "it needs a bool"},
		{`"a"`, "c", `"\q"`, "it needs a string"},
		{`"a"`, "c", "\xff", "it needs a string"},
		{`["a"]`, "c", `a,b`, `such as ["a"]`},
		{`["a"]`, "c", `[1]`, `such as ["a"]`},
	} {
		_, err := compiler.CompileText("x.cep", withConstant(c.declared), compiler.Options{Set: &compiler.Settings{c.name: c.setting}})
		refusal, ok := errors.AsType[*compiler.SettingError](err)
		if !ok || refusal.Unknown != (c.name != "c") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s=%s gives %v, want %s", c.declared, c.name, c.setting, err, c.want)
		}
	}
}

func TestASettingIsCheckedWhereItIsUsed(t *testing.T) {
	const program = anEvent + "const c = `a`  rule r { on E(regex.match(\"x\", c)) emit R {} }"
	_, err := compiler.CompileText("x.cep", program, compiler.Options{Set: &compiler.Settings{"c": "("}})
	if !strings.Contains(fmt.Sprint(err), "x.cep:2:") {
		t.Errorf("got %v", err)
	}
}
