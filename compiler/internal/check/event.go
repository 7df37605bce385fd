package check

import (
	"cep/compiler/network"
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
	groups   []string     // the names of its pattern's groups
	reader   *rule        // one that has it as a source
	emitters []*rule
	emitted  []emission // if it is inferred: those of the emitters that have been checked

	// What it is used for, which decides whether it needs a channel.
	read      bool // by a rule or a live table
	tabulated bool // as the rows of a fixed table
	contained bool // as the type of a field, a state or a parameter; with no @time, it is then a mere record

	replicated bool
	lenient    bool // it is marked @lenient, for all its optional fields
	flawed     bool // some field has brokenType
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
			t, e.flawed = brokenType, true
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

// checkParts refuses ways of reading and computing in a type that only ever stands inside others, where none applies.
func (c *checker) checkParts() {
	if c.failed() {
		return
	}
	parts := map[string]bool{}
	for _, e := range c.events.all {
		for i, f := range e.fields {
			if f.Value == nil && (e.read || e.tabulated) && e.emitters == nil {
				noteEventTypes(e.out.Record.Fields[i].Type, parts)
			}
		}
	}
	for _, e := range c.events.all {
		if !parts[e.name.Text] || e.read || e.tabulated || e.emitters != nil {
			continue
		}
		for i, f := range e.fields {
			if how := e.out.Fields[i]; how.From != f.Name.Text || how.Format != "" || how.Zone != "" || how.Missing != nil || how.Lenient {
				c.report(diag.BadAttribute, f.Name, "%s is read only as a part of another event, where `%s` is a plain member of that name", e.name.Text, f.Name.Text).
					Helpf("declare the field in the outer event, with `@from(\"part.%s\")`", f.Name.Text)
			}
		}
	}
}

func noteEventTypes(t *value.Type, names map[string]bool) {
	if t.Name != "" {
		if names[t.Name] {
			return
		}
		names[t.Name] = true
	}
	if t.Elem != nil {
		noteEventTypes(t.Elem, names)
	}
	for _, f := range t.Fields {
		noteEventTypes(f.Type, names)
	}
}
