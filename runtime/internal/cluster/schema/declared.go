package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/internal/capture"
	"cep/internal/codec"
	"cep/internal/timefmt"
	"cep/lang/diag"
	"cep/lang/value"
)

// An outline returns the fields that a part of a schema has. It is nil for a part that
// may hold any, such as a map. It is a function because schemas can be recursive.
type outline func() map[string]outline

// scalar is the outline of a part with no fields.
func scalar() map[string]outline { return nil }

// declared is what a channel's types ask of its messages.
type declared struct {
	fields    []declaredField
	spellings *spellings
}

type declaredField struct {
	name     string // TYPE.FIELD
	path     []string
	optional bool
}

func declare(p *network.Program, c *network.Channel) declared {
	d := declared{spellings: &spellings{}}
	for _, index := range c.Types {
		t := p.Types[index]
		groups := groupsOf(t)
		for i, f := range t.Fields {
			if f.From == "" || strings.HasPrefix(f.From, "$") || codec.FindCell(groups, f.From) >= 0 {
				continue
			}
			// An outline ends at an array, and an array's elements share its spellings.
			field, path := t.Record.Fields[i], codec.PathOf(f.From)
			if array := slices.IndexFunc(path, isSubscript); array >= 0 {
				d.fields = append(d.fields, declaredField{t.Name + "." + field.Name, slices.Clone(path[:array]), field.Type.Optional})
			} else {
				d.add(declaredField{t.Name + "." + field.Name, path, false}, field.Type)
			}
			d.spellings.add(slices.DeleteFunc(path, isSubscript), f.Format, f.Zone)
		}
	}
	return d
}

func isSubscript(step string) bool { return strings.HasPrefix(step, "[") }

// groupsOf returns the names of the groups of a type's pattern, which no schema needs to have.
func groupsOf(t *network.EventType) []string {
	pattern, err := capture.Compile(t.Pattern)
	if err != nil {
		return nil // and the type's decoder says why
	}
	return pattern.Names()
}

func (d *declared) add(f declaredField, t *value.Type) {
	f.optional = f.optional || t.Optional
	d.fields = append(d.fields, f)
	if t.Kind == value.Record {
		for _, part := range t.Fields {
			d.add(declaredField{f.name + "." + part.Name, append(slices.Clip(f.path), part.Name), f.optional}, part.Type)
		}
	}
}

// gaps says, in a line for each, which declared fields a schema lacks.
func (d *declared) gaps(root outline) []string {
	var gaps []string
	var lacking string
	for _, f := range d.fields {
		if lacking != "" && strings.HasPrefix(f.name, lacking+".") {
			continue
		}
		step, others, found := follow(root, f.path)
		if found {
			continue
		}
		lacking = f.name
		effect := "so such messages are rejected"
		if f.optional {
			effect = "so that is always missing"
		}
		gap := fmt.Sprintf("the schema has no field `%s` for %s, %s", strings.Join(f.path, "."), f.name, effect)
		if closest, ok := diag.Closest(step, others); ok {
			gap += fmt.Sprintf("; did you mean `%s`?", closest)
		}
		gaps = append(gaps, gap)
	}
	return gaps
}

// follow walks a path. If a step is not there, it returns that and those that are.
func follow(part outline, path []string) (step string, others []string, found bool) {
	for _, step := range path {
		if part == nil {
			break
		}
		fields := part()
		if part, found = fields[step]; !found {
			return step, slices.Sorted(maps.Keys(fields)), false
		}
	}
	return "", nil, true
}

// spellings is a tree of the declared paths. It holds the @format of each, since a
// schema's time must be written as the field that reads it expects.
type spellings struct {
	fields map[string]*spellings

	declared bool
	name     [2]string       // its @format and @zone
	usual    *timefmt.Format // reads the default spellings in that zone
	format   *timefmt.Format // nil for the default spellings
}

func (s *spellings) add(path []string, format, zone string) {
	for _, step := range path {
		if s.fields[step] == nil {
			if s.fields == nil {
				s.fields = map[string]*spellings{}
			}
			s.fields[step] = &spellings{}
		}
		s = s.fields[step]
	}
	switch name := [2]string{format, zone}; {
	case !s.declared && format != "":
		// The compiler has checked both names.
		s.usual, _ = timefmt.New("", zone)
		s.format, _ = timefmt.New(format, zone)
		s.name = name
	case s.name != name:
		// One field's count of units would be misread by the other. Text is refused instead.
		s.format = nil
	}
	s.declared = true
}

func (s *spellings) field(name string) *spellings {
	if s == nil {
		return nil
	}
	return s.fields[name]
}
