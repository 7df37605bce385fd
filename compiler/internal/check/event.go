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

// hiddenTime names the time field of a type that declares none. No program can spell it.
const hiddenTime = "$time"

// An event is an event type, declared or inferred.
type event struct {
	entity
	decl     *ast.Event // nil if it is inferred
	index    int
	out      *network.EventType
	fields   []*ast.Field // the declaration of each field of the record
	emitters []*rule
	emitted  []emission // if it is inferred: those of the emitters that have been checked

	// What it is used for, which decides whether it needs a channel.
	read      bool // by a rule or a live table
	tabulated bool // as the rows of a fixed table
	contained bool // as the type of a field, a state or a parameter

	replicated bool
	keyBroken  bool // a mistake in its @key has been reported
}

func (e *event) define(c *checker) bool {
	e.out.Time, e.out.Start, e.out.End = -1, -1, -1
	if e.decl == nil {
		return c.infer(e)
	}
	if !c.fewFields(len(e.decl.Fields), e.name) {
		return false
	}
	c.eventAttributes(e)
	record := &value.Type{Kind: value.Record, Name: e.name.Text}
	e.out.Record = record
	var fields namespace[*ast.Field]
	for _, f := range e.decl.Fields {
		if !fields.add(c, f.Name, f) {
			continue
		}
		t := c.typeOf(f.Type)
		if t == nil {
			t = brokenType
		}
		record.Fields = append(record.Fields, value.Field{Name: f.Name.Text, Type: t})
		e.out.Fields = append(e.out.Fields, network.Field{})
		c.fieldAttributes(e, f)
	}
	e.fields = fields.all
	e.completeTimes()
	c.defineFields(record, fields.names)
	return c.bounded(record, e.name) != nil
}

// completeTimes gives a type without @time its hidden field, and the interval its default edges.
func (e *event) completeTimes() {
	t := e.out
	if t.Time < 0 {
		t.Time, t.Untimed = e.addHidden(hiddenTime, timeType), true
	}
	if t.Start < 0 {
		t.Start = t.Time
	}
	if t.End < 0 {
		t.End = t.Time
	}
}

func (e *event) addHidden(name string, t *value.Type) int {
	e.out.Record.Fields = append(e.out.Record.Fields, value.Field{Name: name, Type: t, Hidden: true})
	e.out.Fields = append(e.out.Fields, network.Field{})
	return len(e.out.Fields) - 1
}

// keyOf returns the names and types that the given fields have as a key.
func (e *event) keyOf(fields []int) []value.Field {
	var key []value.Field
	for _, i := range fields {
		f := e.out.Record.Fields[i]
		key = append(key, value.Field{Name: f.Name, Type: f.Type.WithOptional(false)})
	}
	return key
}

func (c *checker) eventAttributes(e *event) {
	for i, attr := range e.decl.Attrs {
		switch {
		case attr.Name.Text != "tag":
			c.report(diag.BadAttribute, attr, "an event has no attribute `@%s`", attr.Name.Text).
				Helpf("only `@tag(\"…\")` follows an event's name; the others follow a field's type")
		case i > 0 && e.decl.Attrs[0].Name.Text == "tag":
			c.report(diag.BadAttribute, attr, "`@tag` is given twice").Helpf("an event type has one tag")
		case len(attr.Args) != 1 || attr.Args[0].Value == "":
			c.report(diag.BadAttribute, attr, "`@tag` takes one text, which is not empty").Helpf("write `@tag(\"order.created\")`")
		default:
			e.out.Tag = attr.Args[0].Value
		}
	}
}

// fieldAttributeExamples has every attribute of a field, with an example of the argument of those that take one.
var fieldAttributeExamples = map[string]string{
	"key": "", "time": "", "start": "", "end": "", "id": "",
	"from": "user.name", "format": "unix_ms", "zone": "Europe/Rome", "missing": "NA",
}

// fieldAttributes applies the attributes of the field that was added last.
func (c *checker) fieldAttributes(e *event, f *ast.Field) {
	index := len(e.out.Fields) - 1
	if f.Value == nil {
		e.out.Fields[index].From = f.Name.Text
	}
	var seen []string
	for _, attr := range f.Attrs {
		name := attr.Name.Text
		example, known := fieldAttributeExamples[name]
		switch {
		case !known:
			names := slices.Sorted(maps.Keys(fieldAttributeExamples))
			c.report(diag.BadAttribute, attr.Name, "a field has no attribute `@%s`", name).
				Helpf("the attributes are @key, @time, @start, @end, @id, @from, @format, @zone and @missing").Suggest(name, names)
			e.keyBroken = true
		case slices.Contains(seen, name) && name != "missing":
			c.report(diag.BadAttribute, attr, "`@%s` is given twice", name).Helpf("remove one")
		case example == "" && len(attr.Args) > 0:
			c.report(diag.BadAttribute, attr, "`@%s` takes no argument", name).Helpf("write `@%s` alone", name)
			e.keyBroken = e.keyBroken || name == "key"
		case example == "":
			c.role(e, index, attr)
		case len(attr.Args) == 0 || len(attr.Args) > 1 && name != "missing":
			c.report(diag.BadAttribute, attr, "`@%s` takes one text", name).Helpf("write `@%s(%q)`", name, example)
		case f.Value != nil:
			c.report(diag.BadAttribute, attr, "`@%s` says how to read a field, but `%s` is computed", name, f.Name.Text).
				Helpf("put it on the field that `%s` is computed from", f.Name.Text)
		default:
			c.reading(&e.out.Fields[index], e.out.Record.Fields[index], attr)
		}
		if known && !slices.Contains(seen, name) {
			seen = append(seen, name)
		}
	}
}

// role applies an attribute that gives a field a part to play.
func (c *checker) role(e *event, index int, attr *ast.Attr) {
	f, name := e.out.Record.Fields[index], attr.Name.Text
	switch {
	case f.Type == brokenType:
		e.keyBroken = e.keyBroken || name == "key"
	case name == "id":
		e.out.ID = append(e.out.ID, index)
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

func (c *checker) notKey(at ast.Node, f value.Field) {
	c.report(diag.BadKey, at, "`%s` is %s, which cannot be a key", f.Name, described(f.Type)).
		Helpf("a key is a string, number, bool, time or duration; a computed field can pick one out")
}

// reading applies an attribute that says how a field is read from input.
func (c *checker) reading(out *network.Field, f value.Field, attr *ast.Attr) {
	arg := attr.Args[0]
	var err error
	switch name := attr.Name.Text; {
	case f.Type == brokenType:
	case name == "from":
		out.From, err = arg.Value, checkFrom(arg.Value)
	case name == "missing" && !f.Type.Optional:
		c.report(diag.BadAttribute, attr, "`@missing` needs a field that may be missing").
			Helpf("declare it as `%s: %s?`", f.Name, f.Type)
	case name == "missing":
		for _, text := range attr.Args {
			out.Missing = append(out.Missing, text.Value)
		}
	case !holdsTime(f.Type):
		c.report(diag.BadAttribute, attr, "`@%s` says how to read a time, but `%s` is %s", name, f.Name, described(f.Type)).
			Helpf("declare it as `%s: time`, or remove the attribute", f.Name)
	case name == "format":
		out.Format, err = arg.Value, checkTimeFormat(arg.Value, "")
	default:
		out.Zone, err = arg.Value, checkTimeFormat("", arg.Value)
	}
	if err != nil {
		c.report(diag.BadAttribute, arg, "%v", err).
			Helpf("an example is `@%s(%q)`", attr.Name.Text, fieldAttributeExamples[attr.Name.Text])
	}
}

func checkFrom(path string) error {
	name, isProperty := strings.CutPrefix(path, "$properties.")
	if name == "" {
		return errors.New("`@from` needs a name")
	}
	known := []string{"$key", "$event_time", "$publish_time"}
	if meant, close := diag.Closest(path, known); close && !isProperty && strings.HasPrefix(path, "$") {
		return errors.New("a message has no " + path + ", but it has " + meant)
	}
	return nil
}

func checkTimeFormat(layout, zone string) error {
	format, err := timefmt.New(layout, zone)
	if err != nil {
		return err
	}
	return format.CanParse()
}

func holdsTime(t *value.Type) bool {
	return t.Kind == value.Time || t.Elem != nil && holdsTime(t.Elem) ||
		slices.ContainsFunc(t.Fields, func(f value.Field) bool { return holdsTime(f.Type) })
}

// computeFields checks the computed fields. It comes after all types are known, so they may call any function.
func (c *checker) computeFields(e *event) {
	for i, f := range e.fields {
		if f.Value != nil {
			s := &scope{checker: c, place: "a computed field", this: e, computing: f}
			e.out.Fields[i].Computed = s.typed(f.Value, e.out.Record.Fields[i].Type, "`"+f.Name.Text+"`")
		}
	}
}

// isComputed reports whether the field at index is worked out from the others.
func (e *event) isComputed(index int) bool {
	return index < len(e.fields) && e.fields[index].Value != nil
}
