package lsp

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"cep/cmd/internal/program"
	"cep/compiler"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/parser"
)

// maxSearched is how many files and folders are looked at for other users of a name.
// An editor that was opened on a whole disk should get an answer, not a wait.
const maxSearched = 200_000

// An occurrence is a place where a symbol is named.
type occurrence struct {
	at      diag.Span
	program *compilation
	others  []*compiler.Symbol // what else the same word means there
}

func (s *server) prepareRename(doc *document, p params) (any, error) {
	use, err := doc.renameable(p.Position)
	if err != nil {
		return nil, err
	}
	return rangeOf(use.Span), nil
}

func (doc *document) renameable(p position) (compiler.Use, error) {
	use, ok := doc.useAt(p)
	switch {
	case doc.program.errors() > 0:
		return use, refusef("mend the errors first: uses of a name could hide behind them")
	case !ok:
		return use, refusef("there is no name here")
	case use.Symbol.Def.File == nil:
		return use, refusef("`%s` is built in", use.Symbol.Name)
	}
	return use, nil
}

// rename changes a name in every program that uses it, and refuses if one would no longer compile.
func (s *server) rename(doc *document, p params) (any, error) {
	use, err := doc.renameable(p.Position)
	if err != nil {
		return nil, err
	}
	if !parser.IsName(p.NewName) {
		return nil, refusef("%q cannot be a name", p.NewName)
	}
	programs, err := s.programsUsing(doc, use.Symbol)
	if err != nil {
		return nil, err
	}

	changes, texts := map[string][]textEdit{}, s.texts()
	for _, inFile := range byFile(occurrences(programs, use.Symbol)) {
		file := inFile[0].at.File
		shorthands, uri := shorthandsIn(file), s.uriOf(file.Name)
		var text strings.Builder
		copied := 0
		for _, o := range inFile {
			replacement := p.NewName
			if shorthands[o.at.Start] {
				replacement = o.spellOut(use.Symbol, p.NewName)
			}
			changes[uri] = append(changes[uri], textEdit{rangeOf(o.at), replacement})
			text.WriteString(file.Text[copied:o.at.Start] + replacement)
			copied = o.at.End
		}
		texts[file.Name] = text.String() + file.Text[copied:]
	}
	for _, before := range programs {
		if after := compile(before.root, texts); after.errors() > before.errors() {
			first := slices.IndexFunc(after.diagnostics, func(d *diag.Diagnostic) bool { return !d.Code.IsWarning() })
			return nil, refusef("that would break %s: %s", path.Base(before.root), after.diagnostics[first].Message)
		}
	}
	return object{"changes": changes}, nil
}

// spellOut rewrites a lone name in a record, which is both a field's name and its value, for a change of one of them.
func (o occurrence) spellOut(target *compiler.Symbol, newName string) string {
	if len(o.others) == 0 {
		return newName
	}
	if slices.Contains(inScope(&o.program.index, o.at.File.Name, o.at.Start), o.others[0]) {
		return newName + ": " + target.Name
	}
	return target.Name + ": " + newName
}

func shorthandsIn(file *diag.File) map[int]bool {
	offsets := map[int]bool{}
	tree, _ := parser.Parse(file)
	for _, decl := range tree.Decls {
		ast.Inspect(decl, func(n ast.Node) bool {
			if entry, ok := n.(*ast.Entry); ok && entry.IsShorthand() {
				offsets[entry.Start] = true
			}
			return true
		})
	}
	return offsets
}

// A place tells spans apart across programs, each of which has read its files anew.
type place struct {
	file   string
	offset int
}

func placeOf(at diag.Span) place {
	if at.File == nil {
		return place{}
	}
	return place{at.File.Name, at.Start}
}

func same(a, b *compiler.Symbol) bool { return placeOf(a.Def) == placeOf(b.Def) && a.Kind == b.Kind }

// occurrences returns each place where the programs name the target, in order.
func occurrences(programs []*compilation, target *compiler.Symbol) []*occurrence {
	found := map[place]*occurrence{}
	for _, p := range programs {
		for _, use := range p.index.Uses {
			if same(use.Symbol, target) && found[placeOf(use.Span)] == nil {
				found[placeOf(use.Span)] = &occurrence{at: use.Span, program: p}
			}
		}
		for _, use := range p.index.Uses {
			if o := found[placeOf(use.Span)]; o != nil && o.program == p && !same(use.Symbol, target) {
				o.others = append(o.others, use.Symbol)
			}
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b *occurrence) int {
		return cmp.Or(cmp.Compare(a.at.File.Name, b.at.File.Name), cmp.Compare(a.at.Start, b.at.Start))
	})
}

func byFile(all []*occurrence) map[string][]*occurrence {
	groups := map[string][]*occurrence{}
	for _, o := range all {
		groups[o.at.File.Name] = append(groups[o.at.File.Name], o)
	}
	return groups
}

// programsUsing returns the document's program, and those in the workspace that share the file that declares the symbol.
func (s *server) programsUsing(doc *document, symbol *compiler.Symbol) ([]*compilation, error) {
	programs := []*compilation{doc.program}
	if slices.Contains([]string{"let", "source", "param", "item"}, symbol.Kind) {
		return programs, nil
	}
	texts := s.texts()
	files, err := program.Sources(cmp.Or(s.root, path.Dir(doc.file.Name))+program.Beneath, maxSearched)
	if err != nil {
		return nil, refusef("%v", err)
	}
	for _, file := range append(files, slices.Sorted(maps.Keys(texts))...) {
		known := slices.ContainsFunc(programs, func(p *compilation) bool { return p.covers(file) })
		if text, err := fs.ReadFile(texts, file); known || err != nil || !strings.Contains(string(text), symbol.Name) {
			continue
		}
		if p := s.compileAround(file, texts); p.includes(symbol.Def.File.Name) {
			programs = append(programs, p)
		}
	}
	return programs, nil
}
