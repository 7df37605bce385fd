package codec

import (
	"fmt"
	"strings"

	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/internal/timefmt"
	"cep/lang/value"
	"cep/stdlib"
)

// A Schema says how the rows of one channel are read. It is immutable, and shared by goroutines.
type Schema struct {
	types    []*rowType
	byTag    map[string]*rowType
	tagField string
	root     *path
	objects  int      // how many paths have members
	sources  []string // for each cell, the @from that fills it
	tagCell  int      // -1 if rows need no tag
	metadata []*field // the fields that a message can fill from beside its payload
	timeless bool     // rows need no time, as those of a fixed table
}

// clockCell is the cell of the $clock member.
const clockCell = 0

// A rowType is an event type as it is read.
type rowType struct {
	*network.EventType
	index    int
	read     []*field
	computed []*field
}

// A field fills one slot of an event, from a cell or by computing it.
type field struct {
	name    string
	slot    int
	typ     *value.Type
	cell    int
	format  *timefmt.Format
	missing []string
	compute eval.Func
	isTime  bool // it is marked @time
	// usual is the kind that the shortcuts in Decoder.fill may give the field, or Missing if they must leave it alone.
	usual value.Kind
	// lenient says that the tag or a field of another type reads the same cell, so any JSON scalar is taken as text.
	lenient bool
}

// A path is a node in the tree of the JSON paths that are read.
type path struct {
	cell    int // -1 if only what lies below it is read
	object  int // its number among the paths that have members
	members map[string]*path
	lowered map[string][]int // for each member's name in lower case, the cells at and below it
	items   []item           // those members that can also mean a place in an array
}

// find returns the path that a member's name leads to, or nil. A dotted name is the same place as the nested names.
func (p *path) find(name string) *path {
	name = withDots(name)
	for dotted := true; dotted && p != nil; {
		var part string
		part, name, dotted = strings.Cut(name, ".")
		p = p.members[part]
	}
	return p
}

// ForChannel returns the schema of the channel at an index of p.Channels.
func ForChannel(p *network.Program, channel int, lib *stdlib.Library) (*Schema, error) {
	return newSchema(p, p.Channels[channel].Types, p.Channels[channel].TagField, lib)
}

func newSchema(p *network.Program, types []int, tagField string, lib *stdlib.Library) (*Schema, error) {
	s := &Schema{byTag: map[string]*rowType{}, tagField: tagField, root: &path{cell: -1}, tagCell: -1}
	s.cellOf(clockName)
	if tagField != "" {
		s.tagCell = s.cellOf(tagField)
	}
	compiler := eval.NewCompiler(p, lib)
	for _, index := range types {
		t := &rowType{EventType: p.Types[index], index: index}
		for slot := range t.Fields {
			if err := s.addField(t, slot, compiler); err != nil {
				return nil, fmt.Errorf("field `%s` of %s: %w", t.Record.Fields[slot].Name, t.Name, err)
			}
		}
		s.types, s.byTag[t.Tag] = append(s.types, t), t
	}
	return s, compiler.Err()
}

func (s *Schema) addField(t *rowType, slot int, compiler *eval.Compiler) (err error) {
	declared, source := t.Record.Fields[slot], t.Fields[slot]
	f := &field{name: declared.Name, slot: slot, typ: declared.Type, missing: source.Missing, isTime: slot == t.Time}
	if source.Computed != nil {
		f.compute = compiler.Func(source.Computed)
		t.computed = append(t.computed, f)
		return nil
	}
	if source.From == "" {
		return nil
	}
	if f.format, err = timefmt.New(source.Format, source.Zone); err != nil {
		return err
	}
	if f.cell = s.cellOf(source.From); len(f.missing) == 0 {
		f.usual = f.typ.Kind
	}
	f.lenient = f.cell == s.tagCell && f.typ.Kind != value.String
	for _, other := range t.read {
		if other.cell == f.cell && other.typ.Kind != f.typ.Kind {
			f.lenient, other.lenient = true, true
		}
	}
	if isMetadata(source.From) {
		s.metadata = append(s.metadata, f)
	}
	t.read = append(t.read, f)
	return nil
}

// PathOf returns the names that an @from, or a member with a dotted name, leads through.
func PathOf(from string) []string { return strings.Split(withDots(from), ".") }

// cellOf returns the cell for an @from, adding it if it is new.
func (s *Schema) cellOf(from string) int {
	p := s.root
	var above []*path
	parts := PathOf(from)
	for _, part := range parts {
		if p.members == nil {
			p.members, p.lowered, p.object = map[string]*path{}, map[string][]int{}, s.objects
			s.objects++
		}
		if p.members[part] == nil {
			p.members[part] = &path{cell: -1}
			p.noteItem(part)
		}
		p, above = p.members[part], append(above, p)
	}
	if p.cell < 0 {
		p.cell, s.sources = len(s.sources), append(s.sources, from)
		for i, object := range above {
			name := strings.ToLower(parts[i])
			object.lowered[name] = append(object.lowered[name], p.cell)
		}
	}
	return p.cell
}
