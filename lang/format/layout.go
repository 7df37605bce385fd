package format

import (
	"reflect"
	"slices"
	"sort"
	"strings"

	"cep/lang/ast"
)

// A layout finds the tokens that belong to a node, to put notes on them.
type layout []token

// index returns the place of the first token that ends after offset.
func (l layout) index(offset int) int {
	return sort.Search(len(l), func(i int) bool { return l[i].end > offset })
}

func (l layout) first(n ast.Node) *token  { return &l[l.index(n.Loc().Start)] }
func (l layout) last(n ast.Node) *token   { return &l[l.index(n.Loc().End-1)] }
func (l layout) before(n ast.Node) *token { return &l[l.index(n.Loc().Start)-1] }
func (l layout) after(n ast.Node) *token  { return &l[l.index(n.Loc().End)] }

func layOut(file *ast.File, l layout) {
	for i, decl := range file.Decls {
		first := l.first(decl)
		first.placement, first.item = newLine, true
		if i > 0 && standApart(file.Decls[i-1], decl) {
			first.placement = afterBlankLine
		}
		ast.Inspect(decl, func(n ast.Node) bool {
			l.decl(n)
			l.clause(n)
			l.expr(n)
			_, isTemplate := n.(*ast.Template) // one token, copied as it is
			return !isTemplate
		})
	}
	for i := 1; i < len(l); i++ {
		l[i].tight = l[i].tight || cling(l[i-1].text, l[i].text)
	}
}

// cling reports whether two tokens have no space between them wherever they meet.
func cling(left, right string) bool {
	switch left {
	case "(", "[", ".", "..":
		return true
	}
	switch right {
	case ")", "]", ":", ".", "..", "?":
		return true
	}
	return left == "{" && right == "}"
}

// standApart reports whether two declarations need a blank line between them.
func standApart(a, b ast.Decl) bool {
	switch a.(type) {
	case *ast.Event, *ast.Rule:
		return true
	}
	return reflect.TypeOf(a) != reflect.TypeOf(b)
}

func (l layout) decl(n ast.Node) {
	switch n := n.(type) {
	case *ast.Const:
		l.first(n.Value).placement = asWritten
	case *ast.Func:
		l.after(n.Name).tight = true
		closing := &l[l.index(n.Result.Loc().Start)-2] // of `): RESULT`
		list(l, n.Params, closing)
		l.first(n.Body).placement = asWritten
	case *ast.Event:
		block(l, n.Fields, l.last(n))
	case *ast.Field:
		l.columns(n)
	case *ast.Attr:
		if n.Args != nil {
			l.after(n.Name).tight = true
		}
		list(l, n.Args, l.last(n))
	case *ast.Key:
		commas(l, n.Fields)
		if n.Network != nil {
			l.after(n.Network).tight = true
		}
	case *ast.Meta:
		l.first(n).placement, l.before(n.Value).tight = asWritten, true
	case *ast.Rule:
		block(l, n.Clauses, l.last(n))
		if n.Was != nil {
			l.first(n.Was).placement = asWritten
		}
		if (n.Meta != nil || n.Was != nil) && len(n.Clauses) > 0 {
			l.before(n.Clauses[0]).endsHeading = true
		}
	case *ast.MapType:
		l.before(n.Elem).tight = true
	case *ast.RecordType:
		if anyBroken(l, n.Fields) {
			block(l, n.Fields, l.last(n))
		} else {
			commas(l, n.Fields)
		}
	}
}

// roles are the attributes that say what a field is for. The others say how it is read.
var roles = []string{"key", "time", "id", "start", "end"}

func (l layout) columns(f *ast.Field) {
	l.first(f).column = nameColumn
	l.first(f.Type).column = typeColumn
	if next := l.after(f.Type); next.end <= f.End {
		next.column = roleColumn
	}
	for _, attr := range f.Attrs {
		if !slices.Contains(roles, attr.Name.Text) && (f.Value == nil || attr.Start < f.Value.Loc().Start) {
			l.first(attr).column = readingColumn
			break
		}
	}
}

func (l layout) clause(n ast.Node) {
	switch n := n.(type) {
	case *ast.Source:
		if n.Join != "" {
			l.breakBefore(l.before(n), l.first(n))
		}
		if n.Window != nil {
			l.before(n.Window).placement = asWritten
		}
		if n.Condition != nil {
			l.first(n.Condition).placement = asWritten
		}
		if n.Filter != nil {
			l.after(n.Type).tight = true
			list(l, []ast.Expr{n.Filter}, l.after(n.Filter))
		}
	case *ast.Group:
		if l.needsLines(n) {
			block(l, n.Steps, l.last(n))
		}
	case *ast.Repeat:
		l.first(n).tight, l.last(n).tight = true, true
		if n.Min != nil {
			l.first(n.Min).tight, l.last(n.Min).comma = true, n.Kind != ast.Exactly
		}
		if n.Max != nil {
			l.first(n.Max).tight = true
		}
	case *ast.Window:
		l.after(n.Kind).tight = true
		list(l, n.Args, l.after(n.Args[len(n.Args)-1]))
	case *ast.Every:
		l.last(n.Duration).comma = n.Zone != nil
	case *ast.Reuse:
		if n.Names != nil {
			l.before(n.Names[0]).tight = true
		}
		commas(l, n.Names)
	case *ast.Let:
		l.first(n.Value).placement = asWritten
	case *ast.Set:
		l.first(n.Value).placement = asWritten
	case *ast.Each:
		l.actions(n, n.Actions)
		l.after(n.Loop).endsHeading = true
	case *ast.Timeout:
		l.actions(n, n.Actions)
	case *ast.Clear:
		l.actions(n, n.Actions)
	}
}

// needsLines reports whether the author started a line with a step of the group, or of a group in it.
func (l layout) needsLines(group *ast.Group) bool {
	for _, step := range group.Steps {
		isBroken := func(s *ast.Source) bool { return s.Group != nil && l.needsLines(s.Group) }
		if l.first(step).broken() || slices.ContainsFunc(step.Sources, isBroken) {
			return true
		}
	}
	return false
}

// actions lets a block of one action stay on the one line where it was written.
func (l layout) actions(n ast.Node, actions []ast.Action) {
	if hasSeveral(actions) || strings.ContainsAny(n.Loc().Source(), "\r\n") {
		block(l, actions, l.last(n))
	}
}

// hasSeveral reports whether a block has more than one action, counting those inside an `each`.
func hasSeveral(actions []ast.Action) bool {
	if len(actions) != 1 {
		return len(actions) > 1
	}
	each, isEach := actions[0].(*ast.Each)
	return isEach && hasSeveral(each.Actions)
}

func (l layout) expr(n ast.Node) {
	switch n := n.(type) {
	case *ast.Paren:
		list(l, []ast.Expr{n.X}, l.last(n))
	case *ast.List:
		list(l, n.Items, l.last(n))
	case *ast.For:
		for _, loop := range n.Loops {
			l.first(loop).placement = asWritten
		}
	case *ast.Loop:
		if n.Key != nil {
			l.last(n.Key).comma = true
		}
		if n.Cond != nil {
			l.breakBefore(l.before(n.Cond), l.first(n.Cond))
		}
	case *ast.Call:
		l.after(n.Func).tight = true
		list(l, n.Args, l.last(n))
	case *ast.Record:
		commas(l, n.Entries)
		if anyBroken(l, n.Entries) {
			block(l, n.Entries, l.last(n))
		}
	case *ast.Index:
		l.after(n.X).tight = true
	case *ast.Unary:
		l.first(n.X).tight = n.Op == ast.Sub
	case *ast.Binary:
		l.breakBefore(l.first(n.OpSpan), l.first(n.Y))
	case *ast.If:
		l.breakBefore(l.before(n.Then), l.first(n.Then))
		l.breakBefore(l.before(n.Else), l.first(n.Else))
	}
}

// breakBefore keeps a line break beside an operator, and moves it to the front.
func (l layout) breakBefore(operator, operand *token) {
	operator.placement = asWritten
	if len(operand.comments) == 0 && operand.breaks > 0 {
		operator.placement, operand.breaks = newLine, 0
	}
}

func anyBroken[N ast.Node](l layout, items []N) bool {
	return slices.ContainsFunc(items, func(n N) bool { return l.first(n).broken() })
}

// block puts each item, and the closing brace, on a line of its own.
func block[N ast.Node](l layout, items []N, closing *token) {
	for _, n := range items {
		first := l.first(n)
		first.placement, first.item, closing.placement = newLine, true, newLine
	}
}

// list keeps the author's breaks between items. The brackets stand alike:
// if the first item starts a line, so does the closing bracket.
func list[N ast.Node](l layout, items []N, closing *token) {
	commas(l, items)
	for i, n := range items {
		first := l.first(n)
		first.placement, first.item = asWritten, true
		if i == 0 && first.broken() {
			closing.placement = newLine
		}
	}
}

func commas[N ast.Node](l layout, items []N) {
	for i := 1; i < len(items); i++ {
		l.last(items[i-1]).comma = true
	}
}
