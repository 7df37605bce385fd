package lint

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"testing"
)

// The statement before a condition may only get what the condition tests, as in `if err := f(); err != nil`.
// Any other work is easily overlooked there, and stands on a line of its own.
func TestNoConditionHidesWork(t *testing.T) {
	for name, source := range readSources(t) {
		for _, place := range hiddenWork(t, name, source) {
			t.Errorf("%s: put the statement before the condition on a line of its own", place)
		}
	}
}

func TestHiddenWorkIsFound(t *testing.T) {
	for statement, want := range map[string]int{
		"if err := f(); err != nil {}":      0,
		"if s.x, err = f(); err != nil {}":  0,
		"if s.prev = nil; a != nil {}":      1,
		"if n++; n > 3 {}":                  1,
		"if f(); done {}":                   1,
		"if l = append(l, x); l != nil {}":  1,
		"if a {} else if b, c = c, b; b {}": 1,
		"switch seen = true; { case a: }":   1,
	} {
		if got := hiddenWork(t, "x.go", []byte("package x; func _() { "+statement+" }")); len(got) != want {
			t.Errorf("%s: found at %v", statement, got)
		}
	}
}

func hiddenWork(t *testing.T, name string, source []byte) (places []token.Position) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, name, source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		var init ast.Stmt
		var tested ast.Node
		switch s := node.(type) {
		case *ast.IfStmt:
			init, tested = s.Init, s.Cond
		case *ast.SwitchStmt:
			init, tested = s.Init, s.Body
			if s.Tag != nil {
				tested = s.Tag
			}
		}
		if init != nil && !onlyGets(init, tested) {
			places = append(places, files.Position(node.Pos()))
		}
	}
	return places
}

func onlyGets(init ast.Stmt, tested ast.Node) bool {
	assign, ok := init.(*ast.AssignStmt)
	if !ok || assign.Tok == token.DEFINE {
		return ok
	}
	if assign.Tok != token.ASSIGN || len(assign.Rhs) > 1 {
		return false
	}
	if call, ok := assign.Rhs[0].(*ast.CallExpr); ok && nameOf(call.Fun) == "append" {
		return false
	}
	for node := range ast.Preorder(tested) {
		if name := nameOf(node); name != "" && slices.ContainsFunc(assign.Lhs, func(e ast.Expr) bool { return nameOf(e) == name }) {
			return true
		}
	}
	return false
}

func nameOf(node ast.Node) string {
	if name, ok := node.(*ast.Ident); ok {
		return name.Name
	}
	return ""
}
