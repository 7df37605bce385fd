package lsp

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"testing/fstest"

	"cep/compiler"
	"cep/lang/diag"
)

// A program is what the compiler made of a file or a folder.
type program struct {
	root        string
	index       compiler.Index
	diagnostics diag.List
}

// An overlay is the disk with some files replaced, by path.
type overlay map[string]string

func (s *server) texts() overlay {
	texts := overlay{}
	for name, doc := range s.documents {
		texts[name] = doc.file.Text
	}
	return texts
}

func compile(root string, texts overlay) *program {
	p := &program{root: root}
	_, warnings, err := compiler.Compile(texts, []string{root}, compiler.Options{Index: &p.index})
	if p.diagnostics = warnings; err != nil && !errors.As(err, &p.diagnostics) {
		p.diagnostics.Add(diag.UnreadableFile, diag.Span{}, "%v", err)
	}
	return p
}

// compileAround compiles the program that a file belongs to. That is the file and its
// imports, unless it makes more sense together with the other files of its folder.
func compileAround(file string, texts overlay) *program {
	alone := compile(file, texts)
	if alone.errors() == 0 {
		return alone
	}
	folder := compile(path.Dir(file), texts)
	unrelated := slices.ContainsFunc(folder.diagnostics, func(d *diag.Diagnostic) bool { return d.Code == diag.DuplicateName })
	if !unrelated && folder.errors() < alone.errors() && folder.includes(file) {
		return folder
	}
	return alone
}

func (p *program) errors() int {
	n := 0
	for _, d := range p.diagnostics {
		if !d.Code.IsWarning() {
			n++
		}
	}
	return n
}

func (p *program) includes(file string) bool {
	return slices.ContainsFunc(p.index.Uses, func(u compiler.Use) bool { return u.Span.File.Name == file })
}

// inScope returns the names that can be used at a place, the innermost first.
func (p *program) inScope(file string, offset int) []*compiler.Symbol {
	var inner []compiler.Scope
	var global []*compiler.Symbol
	for _, scope := range p.index.Scopes {
		if scope.Span.File == nil {
			global = append(global, scope.Symbols...)
		} else if scope.Span.File.Name == file && scope.Span.Contains(offset) {
			inner = append(inner, scope)
		}
	}
	slices.SortStableFunc(inner, func(a, b compiler.Scope) int { return cmp.Compare(b.Span.Start, a.Span.Start) })
	var symbols []*compiler.Symbol
	for _, scope := range inner {
		symbols = append(symbols, scope.Symbols...)
	}
	return slices.DeleteFunc(append(symbols, global...), func(s *compiler.Symbol) bool { return s.Name == "" })
}

// Open implements fs.FS.
func (o overlay) Open(name string) (fs.File, error) {
	if text, ok := o[name]; ok {
		return fstest.MapFS{"text": {Data: []byte(text)}}.Open("text")
	}
	return compiler.OS.Open(name)
}
