package lsp

import (
	"path"
	"slices"
	"strings"

	"cep/cmd/internal/program"
	"cep/compiler"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/parser"
	"cep/stdlib"
	"cep/stdlib/aggregate"
)

// useAt returns the name under the cursor. Of the two meanings of the lone
// name in `emit Alert { user }`, it prefers the one that is declared elsewhere.
func (doc *document) useAt(p position) (found compiler.Use, ok bool) {
	offset := offsetOf(doc.file, p)
	for _, use := range doc.program.index.Uses {
		here := use.Span.File.Name == doc.file.Name && use.Span.Contains(offset) && use.Symbol.Name != ""
		if here && (!ok || found.Symbol.Def == found.Span) {
			found, ok = use, true
		}
	}
	return found, ok
}

func (s *server) hover(doc *document, p params) (any, error) {
	use, ok := doc.useAt(p.Position)
	if !ok {
		if term, about := termAt(doc.file, offsetOf(doc.file, p.Position)); about != "" {
			return hovering(term, about), nil
		}
		return nil, nil
	}
	// Indented, the code needs no fence, which a backtick in a constant could close.
	text := "    " + strings.ReplaceAll(use.Symbol.Detail, "\n", "\n    ")
	if about := documentation(use.Symbol); about != "" {
		text += "\n\n" + about
	}
	return hovering(use.Span, text), nil
}

func hovering(over diag.Span, markdown string) object {
	return object{"contents": object{"kind": "markdown", "value": markdown}, "range": rangeOf(over)}
}

// documentation returns the library's text for what is built in,
// and otherwise the comment just above the declaration.
func documentation(symbol *compiler.Symbol) string {
	switch symbol.Kind {
	case "function":
		if f := stdlib.Standard().Lookup(symbol.Name); f != nil {
			return f.Doc
		}
	case "aggregate":
		if a := aggregate.Lookup(symbol.Name); a != nil {
			return a.Doc
		}
	}
	file := symbol.Def.File
	if file == nil || symbol.Kind == "param" || symbol.Kind == "item" {
		return ""
	}
	var lines []string
	for n := file.LineOf(symbol.Def.Start) - 1; n > 0; n-- {
		comment, ok := strings.CutPrefix(strings.TrimSpace(file.Line(n).Source()), "//")
		if !ok {
			break
		}
		lines = append(lines, markdownQuoter.Replace(strings.TrimSpace(comment)))
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n")
}

// markdownQuoter keeps a comment from becoming a link, an image or HTML.
var markdownQuoter = strings.NewReplacer(`\`, `\\`, `[`, `\[`, `<`, `\<`)

func (s *server) definition(doc *document, p params) (any, error) {
	if use, ok := doc.useAt(p.Position); ok && use.Symbol.Def.File != nil {
		return s.locate(use.Symbol.Def), nil
	}
	tree, _ := parser.Parse(doc.file)
	for _, decl := range tree.Decls {
		if imported, ok := decl.(*ast.Import); ok && imported.Contains(offsetOf(doc.file, p.Position)) {
			return s.imported(path.Join(path.Dir(doc.file.Name), imported.Path.Value))
		}
	}
	return nil, nil
}

// imported returns the place of the file that an import names, or those of all that are beneath its folder.
func (s *server) imported(name string) (any, error) {
	if !strings.HasSuffix(name, program.Beneath) {
		return location{URI: s.uriOf(name)}, nil
	}
	files, err := program.Sources(name, maxSearched)
	var places []location
	for _, file := range files {
		places = append(places, location{URI: s.uriOf(file)})
	}
	return places, err
}

func (s *server) references(doc *document, p params) (any, error) {
	use, ok := doc.useAt(p.Position)
	if !ok || use.Symbol.Def.File == nil {
		return nil, nil
	}
	programs, err := s.programsUsing(doc, use.Symbol)
	if err != nil {
		return nil, err
	}
	var found []location
	for _, o := range occurrences(programs, use.Symbol) {
		found = append(found, s.locate(o.at))
	}
	return found, nil
}

func (s *server) locate(at diag.Span) location { return location{s.uriOf(at.File.Name), rangeOf(at)} }
