package lsp

import (
	"cmp"
	"errors"
	"iter"
	"path"
	"slices"
	"strings"

	"cep/cmd/internal/program"
	"cep/compiler"
	"cep/lang/diag"
)

// A compilation is what the compiler made of a file or a folder.
type compilation struct {
	root        string
	index       compiler.Index
	diagnostics diag.List
}

func (s *server) texts() program.Overlay {
	texts := program.Overlay{}
	for name, doc := range s.documents {
		texts[name] = doc.file.Text
	}
	return texts
}

func compile(root string, texts program.Overlay) *compilation {
	p := &compilation{root: root}
	_, warnings, err := compiler.Compile(texts, []string{root}, compiler.Options{Index: &p.index})
	p.diagnostics = warnings
	if err != nil && !errors.As(err, &p.diagnostics) {
		p.diagnostics.Add(diag.UnreadableFile, diag.Span{}, "%v", err)
	}
	return p
}

// compileAround compiles the program that a file belongs to. That is the file and its imports, unless it makes more
// sense together with the other files of its folder, or with all that is beneath a folder of the workspace.
func (s *server) compileAround(file string, texts program.Overlay) *compilation {
	best := compile(file, texts)
	if best.errors() == 0 {
		return best
	}
	for root := range s.rootsAround(file) {
		wider := compile(root, texts)
		if wider.has(diag.DuplicateName) {
			break // these are several programs
		}
		if wider.errors() < best.errors() && wider.includes(file) {
			best = wider
		}
		if !best.has(diag.UnknownName, diag.UnknownType, diag.UnknownFunction) {
			break
		}
	}
	return best
}

// maxAround is how many files and folders may be beneath a folder that is tried as a program, which is done at each keystroke.
const maxAround = 10_000

// rootsAround yields ever wider programs that a file may be a part of.
func (s *server) rootsAround(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !yield(path.Dir(file)) {
			return
		}
		for folder := path.Dir(file); s.root != "" && folder != path.Dir(folder) && isWithin(folder, s.root); folder = path.Dir(folder) {
			if _, err := program.Sources(folder+program.Beneath, maxAround); err != nil || !yield(folder+program.Beneath) {
				return
			}
		}
	}
}

func isWithin(name, folder string) bool {
	return strings.HasPrefix(name+"/", strings.TrimSuffix(folder, "/")+"/")
}

func (p *compilation) has(codes ...*diag.Code) bool {
	return slices.ContainsFunc(p.diagnostics, func(d *diag.Diagnostic) bool { return slices.Contains(codes, d.Code) })
}

// covers reports whether a file is one of those that the program was compiled from, not counting imports.
func (p *compilation) covers(file string) bool {
	folder, isTree := strings.CutSuffix(p.root, program.Beneath)
	return p.root == file || p.root == path.Dir(file) || isTree && isWithin(file, folder)
}

func (p *compilation) errors() int {
	n := 0
	for _, d := range p.diagnostics {
		if !d.Code.IsWarning() {
			n++
		}
	}
	return n
}

func (p *compilation) includes(file string) bool {
	return slices.ContainsFunc(p.index.Uses, func(u compiler.Use) bool { return u.Span.File.Name == file })
}

// inScope returns the names that can be used at a place, the innermost first.
func inScope(index *compiler.Index, file string, offset int) []*compiler.Symbol {
	var inner []compiler.Scope
	var global []*compiler.Symbol
	for _, scope := range index.Scopes {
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
