package check

import (
	"maps"
	"slices"
	"strings"

	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
)

var (
	nullType     = value.Of(value.Missing)
	boolType     = value.Of(value.Bool)
	intType      = value.Of(value.Int)
	floatType    = value.Of(value.Float)
	decimalType  = value.Of(value.Decimal)
	stringType   = value.Of(value.String)
	timeType     = value.Of(value.Time)
	durationType = value.Of(value.Duration)

	// brokenType is the type of a field whose own type has a mistake. The other fields stay usable.
	brokenType = value.Of(value.Missing)

	scalarTypes = map[string]*value.Type{
		"bool": boolType, "int": intType, "float": floatType, "decimal": decimalType,
		"string": stringType, "time": timeType, "duration": durationType,
	}

	// foreignTypes are what other languages call ours.
	foreignTypes = map[string]string{
		"boolean": "bool", "integer": "int", "long": "int", "int32": "int", "int64": "int", "bigint": "int",
		"double": "float", "float64": "float", "number": "float", "real": "float", "str": "string", "text": "string",
		"varchar": "string", "timestamp": "time", "datetime": "time", "date": "time", "instant": "time",
		"any": "json", "object": "json", "jsonb": "json", "variant": "json", "dynamic": "json",
	}
)

func (c *checker) typeOf(node ast.Type) *value.Type {
	switch t := node.(type) {
	case *ast.Name:
		return c.namedType(t)
	case *ast.OptionalType:
		if elem := c.typeOf(t.Elem); elem != nil {
			return elem.WithOptional(true)
		}
	case *ast.ListType:
		if elem := c.typeOf(t.Elem); elem != nil {
			return c.bounded(value.ListOf(elem), t)
		}
	case *ast.MapType:
		if elem := c.typeOf(t.Elem); elem != nil {
			return c.bounded(value.MapOf(elem), t)
		}
	case *ast.RecordType:
		return c.recordType(t)
	}
	return nil
}

func (c *checker) namedType(name *ast.Name) *value.Type {
	if t, ok := scalarTypes[name.Text]; ok {
		return t
	}
	if e, ok := c.events.lookup(name.Text); ok {
		c.use(name, &e.entity)
		e.contained = true
		if c.resolve(e, name.Span) && !e.flawed {
			return e.out.Record
		}
		return nil
	}
	if name.Text == "json" { // after the events, since a program may have one of that name
		return jsonType
	}
	d := c.unknown(diag.UnknownType, name, "there is no type `%s`", name.Text).
		Helpf("the types are bool, int, float, decimal, string, time, duration, json, [T], map[T], records and events")
	if ours, ok := foreignTypes[strings.ToLower(name.Text)]; ok {
		d.Helpf("did you mean `%s`?", ours)
		return nil
	}
	c.suggest(d, name.Text, func() []string { return slices.AppendSeq(append(c.events.spellings(), "json"), maps.Keys(scalarTypes)) })
	return nil
}

func (c *checker) recordType(node *ast.RecordType) *value.Type {
	if !c.fewFields(len(node.Fields), node) {
		return nil
	}
	record := &value.Type{Kind: value.Record}
	var seen namespace[struct{}]
	ok := true
	for _, f := range node.Fields {
		t := c.typeOf(f.Type)
		isNew := seen.add(c, f.Name, struct{}{})
		ok = ok && isNew && t != nil
		record.Fields = append(record.Fields, value.Field{Name: f.Name.Text, Type: t})
	}
	if !ok {
		return nil
	}
	c.defineFields(record, seen.names)
	return c.bounded(record, node)
}

// fieldOf returns the place of a record's field, or -1.
func (c *checker) fieldOf(record *value.Type, name *ast.Name) int {
	i := record.FieldIndex(name.Text)
	if i < 0 {
		c.noField(record, name)
		return -1
	}
	c.useField(name, record, i)
	if record.Fields[i].Type == brokenType {
		return -1
	}
	return i
}

func (c *checker) noField(record *value.Type, name *ast.Name) *diag.Diagnostic {
	owner := record.Name
	if owner == "" {
		owner = "this record"
	}
	names := fieldNames(record.Fields)
	d := c.report(diag.UnknownField, name, "%s has no field `%s`", owner, name.Text).Helpf("it has %s", listing(names))
	c.suggest(d, name.Text, func() []string { return names })
	return d
}

// fieldNames returns the names that a program can spell.
func fieldNames(fields []value.Field) []string {
	var names []string
	for _, f := range fields {
		if f.Name != hiddenTime {
			names = append(names, f.Name)
		}
	}
	return names
}

func optionalIf(optional bool, t *value.Type) *value.Type {
	return t.WithOptional(optional || t.Optional)
}
