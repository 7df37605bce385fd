package program

import (
	"errors"
	"maps"
	"regexp"
	"slices"

	"cep/compiler"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/parser"
)

const (
	// queryFile and rowsFile are what messages call a query's text and the declarations that were inferred for it.
	queryFile, rowsFile = "-e", "<inferred>"

	// bodyStart and bodyEnd make a rule of a body. The line break ends a comment that the body may end with.
	bodyStart, bodyEnd = "rule query { ", "\n}"
)

// Query compiles a program, or only a rule's body, that was given on the command line. Its imports and tables are
// found from the current folder. If it has no event of its own, declareRow is asked for the declaration of Row.
func Query(text string, declareRow func() (string, error), o compiler.Options) (*compiler.Program, error) {
	if !isBody(text) {
		return compileQuery(text, declareRow, o)
	}
	p, err := compileQuery(bodyStart+text+bodyEnd, declareRow, o)
	mistakes, _ := errors.AsType[diag.List](err)
	if p != nil {
		mistakes = p.Warnings
	}
	pointAtBody(mistakes, text)
	return p, err
}

// opening finds a text's first word, and the start of a name or a path after it.
var opening = regexp.MustCompile(`^(?:\s|//.*|/\*(?s:.*?)\*/)*(\w*)\s*([\w"]?)`)

// isBody reports whether a text starts with a clause, or at least with nothing like a declaration.
func isBody(text string) bool {
	found := opening.FindStringSubmatch(text)
	word, isNamed := found[1], found[2] != ""
	declarations, clauses := parser.Keywords()
	_, isNearly := diag.Closest(word, slices.Sorted(maps.Keys(declarations)))
	return clauses[word] != "" || declarations[word] == "" && (!isNearly || !isNamed)
}

// pointAtBody makes the diagnostics show the body as it was typed, without the rule around it.
func pointAtBody(list diag.List, body string) {
	file := diag.NewFile(queryFile, body)
	inBody := func(offset int) int { return min(max(offset-len(bodyStart), 0), len(body)) }
	for _, d := range list {
		switch {
		case d.Span.File == nil || d.Span.File.Name != queryFile:
		case d.Span.End <= len(bodyStart): // it is about the rule as a whole
			d.Span = file.Span(0, len(body))
		default:
			d.Span = file.Span(inBody(d.Span.Start), inBody(d.Span.End))
		}
	}
}

func compileQuery(text string, declareRow func() (string, error), o compiler.Options) (*compiler.Program, error) {
	tree, mistakes := parser.Parse(diag.NewFile(queryFile, text))
	if err := mistakes.Err(); err != nil {
		return nil, err // before any input is read
	}
	o.Name = "query"
	files := Overlay{queryFile: text}
	if declaresEvent := has[*ast.Event](tree); declaresEvent || has[*ast.Import](tree) {
		p, err := Load(compiler.Compile(files, []string{queryFile}, o))
		if declaresEvent || !lacksRow(err) {
			return p, err
		}
	}
	row, err := declareRow()
	if err != nil {
		return nil, err
	}
	files[rowsFile] = row
	return Load(compiler.Compile(files, []string{rowsFile, queryFile}, o))
}

func has[D ast.Decl](tree *ast.File) bool {
	return slices.ContainsFunc(tree.Decls, func(decl ast.Decl) bool {
		_, ok := decl.(D)
		return ok
	})
}

// lacksRow reports whether a program's mistake is that it names Row, which none of its imports declares.
func lacksRow(err error) bool {
	mistakes, _ := errors.AsType[diag.List](err)
	return slices.ContainsFunc(mistakes, func(d *diag.Diagnostic) bool {
		return d.Code == diag.UnknownType && d.Span.Source() == "Row"
	})
}
