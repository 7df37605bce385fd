package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"cep/compiler/network"
	"cep/internal/timefmt"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/parser"
	"cep/lang/value"
)

// A Refusal says why a setting cannot replace a constant.
type Refusal struct {
	Name    string
	Unknown bool
	Cause   string
}

// checkSettingNames refuses the settings that name no constant.
func (c *checker) checkSettingNames() {
	var constants []string
	for _, g := range c.globals.all {
		if k, ok := g.(*constant); ok {
			constants = append(constants, k.name.Text)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Settings)) {
		if slices.Contains(constants, name) {
			continue
		}
		cure := "it has " + listing(constants)
		if nearest, ok := diag.Closest(name, constants); ok {
			cure = fmt.Sprintf("did you mean `%s`?", nearest)
		}
		c.Refuse(Refusal{Name: name, Unknown: true, Cause: "the program has no `const` of that name; " + cure})
	}
}

// applySetting gives a constant the value that a text spells, if that has the constant's type.
func (c *checker) applySetting(k *constant, text string) {
	// The mistakes in a setting are not the program's.
	diags, errors := len(c.diags), c.errors
	replacement := c.settingValue(text, k.value.Type, k.decl.Value)
	c.diags, c.errors = c.diags[:diags], errors
	if replacement != nil {
		k.value = replacement
		return
	}
	example := string(value.AppendJSON(nil, k.value.Value, k.value.Type))
	if isLiteral(k.decl.Value) && quoted(k.decl.Value) != "…" {
		example = k.decl.Value.Loc().Source()
	} else if k.value.Type.Kind.IsScalar() {
		example = value.Text(k.value.Value)
	}
	c.Refuse(Refusal{Name: k.name.Text, Cause: fmt.Sprintf("it needs %s, such as %s, and not %.80q",
		described(k.value.Type), shortened(example), text)})
}

func (c *checker) settingValue(text string, declared *value.Type, at ast.Expr) *network.Expr {
	node := parseLiteral(text)
	if inQuotes, ok := node.(*ast.Text); ok {
		text = inQuotes.Value
	} else if len(text) > 1 && text[0] == '"' && text[len(text)-1] == '"' {
		return nil // it has a bad escape or the like, and its quotes were hardly meant as text
	}
	switch {
	case declared.Kind == value.String && utf8.ValidString(text):
		return c.constantValue(literal(value.OfString(text), declared.WithOptional(false)), at)
	case declared.Kind == value.Time:
		if nanos, err := timefmt.Parse(text); err == nil {
			return literal(value.OfTime(nanos), declared.WithOptional(false))
		}
	}
	if node == nil {
		return nil
	}
	e := c.constantScope("a `const`").expr(node)
	if e == nil || e.Type.Kind == value.Missing && !declared.Optional {
		return nil
	}
	// Where the constant is `null` or `[]`, it leaves its type to the setting.
	if !network.Assignable(declared, e.Type) {
		e = c.convert(e, declared)
	}
	e = c.constantValue(e, at)
	if e != nil && e.Type.Kind == value.List && len(e.Value.Elems()) == 0 {
		return literal(e.Value, declared)
	}
	return e
}

// parseLiteral returns the literal that is the whole of a text, or nil.
func parseLiteral(text string) ast.Expr {
	file, mistakes := parser.Parse(diag.NewFile("setting", "const setting = "+text))
	if len(mistakes) > 0 || len(file.Decls) != 1 {
		return nil
	}
	if node := file.Decls[0].(*ast.Const).Value; isLiteral(node) && node.Loc().Source() == strings.TrimSpace(text) {
		return node
	}
	return nil
}

func isLiteral(node ast.Expr) bool {
	switch n := node.(type) {
	case *ast.Number, *ast.Duration, *ast.Bool, *ast.Null, *ast.Text:
		return true
	case *ast.Unary:
		return n.Op == ast.Sub && isLiteral(n.X)
	case *ast.List:
		return !slices.ContainsFunc(n.Items, func(item ast.Expr) bool { return !isLiteral(item) })
	case *ast.Record:
		return !slices.ContainsFunc(n.Entries, func(entry *ast.Entry) bool { return !isLiteral(entry.Value) })
	}
	return false
}
