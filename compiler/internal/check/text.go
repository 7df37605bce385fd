package check

import (
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/internal/capture"
	"cep/internal/codec"
	"cep/lang/ast"
	"cep/lang/diag"
)

// patternAttribute applies an event's @pattern.
func (c *checker) patternAttribute(e *event, attr *ast.Attr) {
	empty := func(arg *ast.Text) bool { return arg.Value == "" }
	if len(attr.Args) == 0 || len(attr.Args) > 2 || slices.ContainsFunc(attr.Args, empty) {
		c.report(diag.BadAttribute, attr, "`@pattern` takes a regular expression, and may name the cell that it tests").
			Helpf("an example is @pattern(`^Failed password for (?<user>\\S+)`, \"message\")")
		return
	}
	compiled, err := capture.Compile(attr.Args[0].Value)
	if err != nil {
		c.report(diag.BadAttribute, attr.Args[0], "%v", err).Helpf("the syntax is RE2's, in which a group is named as in (?<user>\\S+)")
		return
	}
	e.out.Pattern, e.groups = attr.Args[0].Value, compiled.Names()
	if len(attr.Args) == 2 {
		e.out.PatternCell = attr.Args[1].Value
	}
}

// format returns the format that a channel declares, if it is one.
func (c *checker) format(decl *ast.Channel) string {
	switch formats := codec.Formats(); {
	case decl.Format == nil:
	case !slices.Contains(formats, decl.Format.Value):
		c.report(diag.BadChannel, decl.Format, "there is no format %q", decl.Format.Value).
			Helpf("the formats are %s; JSON and CSV need none", strings.Join(formats, ", ")).Suggest(decl.Format.Value, formats)
	case decl.From == nil:
		c.report(diag.BadChannel, decl.Format, "`format` is for input, but `%s` is read from no topic", decl.Name.Text).
			Helpf("add `from %q`, or remove the format: results are always JSON", decl.Name.Text)
	default:
		return decl.Format.Value
	}
	return ""
}

// isPatterned reports whether patterns tell a channel's types apart.
func (c *checker) isPatterned(ch *network.Channel) bool {
	return ch.From != "" && slices.ContainsFunc(ch.Types, func(typ int) bool { return c.program.Types[typ].Pattern != "" })
}

func (c *checker) checkPatterned(ch *network.Channel) {
	if decl, ok := c.channels.lookup(ch.Name); ok && decl.Tag != nil {
		c.report(diag.BadChannel, decl.Tag, "`%s` has a tag, but its types are told apart by their patterns", ch.Name).
			Helpf("remove the tag; a pattern can test that cell, as in @pattern(`^login$`, %q)", decl.Tag.Value)
	}
	var remaining *event
	for _, typ := range ch.Types {
		switch e := c.events.all[typ]; {
		case e.out.Pattern != "" || c.failed():
		case remaining != nil:
			c.report(diag.BadChannel, e.name, "%s and %s have no pattern, and only one type can take the rows that are left in `%s`",
				remaining.name.Text, e.name.Text, ch.Name).Helpf("give one of them a `@pattern`, or a channel of its own")
		default:
			remaining = e
		}
	}
}

// checkCells tells of what a channel reads that its format never gives.
func (c *checker) checkCells(ch *network.Channel) {
	cells := codec.CellsOf(ch.Format)
	if cells == nil {
		return
	}
	given := "the format gives " + strings.Join(cells, ", ")
	if ch.TagField != "" && codec.FindCell(cells, ch.TagField) < 0 {
		c.report(diag.BadChannel, c.events.names[ch.Types[1]], "nothing tells the types of `%s` apart: its lines have no cell %q", ch.Name, ch.TagField).
			Helpf("give each type a `@pattern`, or the channel a `tag`; %s", given)
	}
	for _, typ := range ch.Types {
		e := c.events.all[typ]
		if cell := e.out.PatternCell; cell != "" && codec.FindCell(cells, cell) < 0 {
			c.report(diag.BadAttribute, e.name, "the pattern of %s tests %q, which the lines of `%s` do not have", e.name.Text, cell, ch.Name).
				Helpf("%s", given).Suggest(cell, cells)
		}
		c.checkFieldCells(e, ch, slices.Concat(cells, e.groups), given)
	}
}

func (c *checker) checkFieldCells(e *event, ch *network.Channel, cells []string, given string) {
	for i, f := range e.fields {
		cell, _, _ := strings.Cut(e.out.Fields[i].From, "[")
		if cell == "" || strings.HasPrefix(cell, "$") || codec.FindCell(cells, cell) >= 0 {
			continue
		}
		code := diag.BadAttribute
		if e.out.Record.Fields[i].Type.Optional {
			code = diag.NoSuchCell
		}
		c.report(code, f.Name, "the lines of `%s` have no cell %q", ch.Name, cell).
			Helpf("%s, and a `@pattern` adds its groups, such as (?<%s>\\S+)", given, f.Name.Text).Suggest(cell, cells)
	}
}
