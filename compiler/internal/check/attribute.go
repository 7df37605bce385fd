package check

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/internal/timefmt"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
)

func (c *checker) eventAttributes(e *event) {
	var seen []string
	for _, attr := range e.decl.Attrs {
		name := attr.Name.Text
		switch {
		case !slices.Contains(eventAttributeNames, name):
			c.report(diag.BadAttribute, attr, "an event has no attribute `@%s`", name).
				Helpf("@tag, @pattern, @lenient and @was follow an event's name; the others follow a field's type").Suggest(name, eventAttributeNames)
		case slices.Contains(seen, name):
			c.report(diag.BadAttribute, attr, "`@%s` is given twice", name).Helpf("remove one")
		case name == "was": // see checkEarlierNames
		case name == "pattern":
			c.patternAttribute(e, attr)
		case name == "lenient" && len(attr.Args) > 0:
			c.report(diag.BadAttribute, attr, "`@lenient` takes no argument").Helpf("write `@lenient` alone")
		case name == "lenient":
			e.lenient = true
		case len(attr.Args) != 1 || attr.Args[0].Value == "":
			c.report(diag.BadAttribute, attr, "`@tag` takes one text, which is not empty").Helpf("write `@tag(\"order.created\")`")
		default:
			e.out.Tag = attr.Args[0].Value
		}
		seen = append(seen, name)
	}
}

var eventAttributeNames = []string{"tag", "pattern", "lenient", "was"}

// fieldAttributeExamples has every attribute of a field, with an example of the argument of those that take one.
var fieldAttributeExamples = map[string]string{
	"key": "", "time": "", "start": "", "end": "", "id": "", "order": "", "lenient": "",
	"from": "user.name", "format": "unix_ms", "zone": "Europe/Rome", "missing": "NA",
}

// fieldAttributes applies the attributes of the field that was added last.
func (c *checker) fieldAttributes(e *event, f *ast.Field) {
	index := len(e.out.Fields) - 1
	if f.Value == nil {
		e.out.Fields[index].From = f.Name.Text
		e.out.Fields[index].Lenient = e.lenient && e.out.Record.Fields[index].Type.Optional
	}
	var seen []string
	for _, attr := range f.Attrs {
		name := attr.Name.Text
		example, known := fieldAttributeExamples[name]
		switch {
		case name == "was":
			c.report(diag.BadAttribute, attr, "a field has no attribute `@was`").
				Helpf("a field is found by its name, so what was stored under another is lost; `@from` keeps the input's spelling")
		case !known:
			names := slices.Sorted(maps.Keys(fieldAttributeExamples))
			c.report(diag.BadAttribute, attr, "a field has no attribute `@%s`", name).
				Helpf("the attributes are @key, @time, @start, @end, @id, @order, @from, @format, @zone, @missing and @lenient").Suggest(name, names)
			e.keyBroken = true
		case slices.Contains(seen, name) && name != "missing":
			c.report(diag.BadAttribute, attr, "`@%s` is given twice", name).Helpf("remove one")
		case example == "" && len(attr.Args) > 0:
			c.report(diag.BadAttribute, attr, "`@%s` takes no argument", name).Helpf("write `@%s` alone", name)
			e.keyBroken = e.keyBroken || name == "key"
		case example == "" && name != "lenient":
			c.roleAttribute(e, index, attr)
		case example != "" && len(attr.Args) == 0 || len(attr.Args) > 1 && name != "missing":
			c.report(diag.BadAttribute, attr, "`@%s` takes one text", name).Helpf("write `@%s(%q)`", name, example)
		case f.Value != nil:
			c.report(diag.BadAttribute, attr, "`@%s` says how to read a field, but `%s` is computed", name, f.Name.Text).
				Helpf("put it on the field that `%s` is computed from", f.Name.Text)
		default:
			c.readingAttribute(&e.out.Fields[index], e.out.Record.Fields[index], attr)
		}
		if known && !slices.Contains(seen, name) {
			seen = append(seen, name)
		}
	}
}

// roleAttribute applies an attribute that gives a field a part to play.
func (c *checker) roleAttribute(e *event, index int, attr *ast.Attr) {
	f, name := e.out.Record.Fields[index], attr.Name.Text
	switch {
	case f.Type == brokenType:
		e.keyBroken = e.keyBroken || name == "key"
	case name == "id":
		e.out.ID = append(e.out.ID, index)
	case name == "order":
		c.orderAttribute(e, index, attr)
	case name == "key" && !f.Type.Kind.IsScalar():
		c.notKey(attr, f)
		e.keyBroken = true
	case name == "key":
		e.out.Key = append(e.out.Key, index)
	case f.Type.Kind != value.Time:
		c.report(diag.BadAttribute, attr, "`@%s` needs a time, but `%s` is %s", name, f.Name, described(f.Type)).
			Helpf("declare it as `%s: time`; `@format(\"unix_ms\")` reads a number as a time", f.Name)
	case name == "time" && f.Type.Optional:
		c.report(diag.BadAttribute, attr, "the `@time` field cannot be optional: it is the event's place in the stream").
			Helpf("remove the `?`; a row without a time is then reported as malformed")
	default:
		place := map[string]*int{"time": &e.out.Time, "start": &e.out.Start, "end": &e.out.End}[name]
		if *place >= 0 {
			c.report(diag.BadAttribute, attr, "%s already has its `@%s` in `%s`", e.name.Text, name, e.out.Record.Fields[*place].Name).
				Helpf("remove one; other fields may be times without it")
			return
		}
		*place = index
	}
}

func (c *checker) orderAttribute(e *event, index int, attr *ast.Attr) {
	switch f := e.out.Record.Fields[index]; {
	case f.Type.Kind != value.Int:
		c.report(diag.BadAttribute, attr, "`@order` needs an int, but `%s` is %s", f.Name, described(f.Type)).
			Helpf("declare it as `%s: int`, or put `@order` on an int that is computed from it", f.Name)
	case e.out.Order != nil:
		c.report(diag.BadAttribute, attr, "%s already has its `@order` in `%s`", e.name.Text, e.out.Record.Fields[e.out.Order[0]].Name).
			Helpf("remove one; a computed field can join two, as in `place: int @order = block * 1000000 + line`")
	default:
		e.out.Order = []int{index}
	}
}

func (c *checker) notKey(at ast.Node, f value.Field) {
	c.report(diag.BadKey, at, "`%s` is %s, which cannot be a key", f.Name, described(f.Type)).
		Helpf("a key is a string, number, bool, time or duration; a computed field can pick one out")
}

// readingAttribute applies an attribute that says how a field is read from input.
func (c *checker) readingAttribute(out *network.Field, f value.Field, attr *ast.Attr) {
	var err error
	switch name := attr.Name.Text; {
	case f.Type == brokenType:
	case name == "from":
		out.From = strings.TrimPrefix(attr.Args[0].Value, "$.") // the root, as JSONPath spells it
		err = checkFrom(out.From)
	case (name == "missing" || name == "lenient") && !f.Type.Optional:
		c.report(diag.BadAttribute, attr, "`@%s` needs a field that may be missing", name).
			Helpf("declare it as `%s: %s?`", f.Name, f.Type)
	case name == "lenient":
		out.Lenient = true
	case name == "missing":
		for _, text := range attr.Args {
			out.Missing = append(out.Missing, text.Value)
		}
	case !holdsTime(f.Type):
		c.report(diag.BadAttribute, attr, "`@%s` says how to read a time, but `%s` is %s", name, f.Name, described(f.Type)).
			Helpf("declare it as `%s: time`, or remove the attribute", f.Name)
	case name == "format":
		out.Format = attr.Args[0].Value
		err = checkTimeFormat(out.Format, "")
	default:
		out.Zone = attr.Args[0].Value
		err = checkTimeFormat("", out.Zone)
	}
	if err != nil {
		c.report(diag.BadAttribute, attr.Args[0], "%v", err).
			Helpf("an example is `@%s(%q)`", attr.Name.Text, fieldAttributeExamples[attr.Name.Text])
	}
}

// checkFrom refuses what looks like a slip for a part of a message. Other names with a $, such as $id, occur in JSON.
func checkFrom(path string) error {
	if path == "" || path == "$properties" || path == "$properties." {
		return errors.New("`@from` needs a name")
	}
	first, _, _ := strings.Cut(path, ".")
	meant, found := diag.Closest(first, []string{"$key", "$event_time", "$publish_time", "$properties"})
	if found && strings.HasPrefix(path, "$") {
		return errors.New("a message has no " + first + ", but it has " + meant)
	}
	return nil
}

func checkTimeFormat(layout, zone string) error {
	format, err := timefmt.New(layout, zone)
	if err != nil {
		return err
	}
	return format.CanParseNear()
}

func holdsTime(t *value.Type) bool {
	return t.Kind == value.Time || t.Elem != nil && holdsTime(t.Elem) ||
		slices.ContainsFunc(t.Fields, func(f value.Field) bool { return holdsTime(f.Type) })
}
