package codec

import (
	"fmt"
	"slices"
	"strings"

	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/internal/timefmt"
	"cep/lang/value"
	"cep/stdlib"
)

// A Schema says how the rows of one channel are read. Once in use it is immutable, and shared by goroutines.
type Schema struct {
	types    []*rowType
	fields   []*field // those that are read, of all types
	root     *path
	objects  int         // how many paths have members
	sources  []string    // for each cell, the @from or the column that fills it; empty if only a path inside a value does
	text     *textFormat // nil for JSON and CSV
	timeless bool        // rows need no time, as those of a fixed table

	// A row's type is told by its tag, or else by patterns, or else there is only one.
	byTag     map[string]*rowType
	tagField  string
	tagCell   int        // -1 if rows need no tag
	patterned []*rowType // in the order in which they are tried
	remaining *rowType   // takes the rows that match no pattern; may be nil

	metadata []*field // the fields that a message can fill from beside its payload
	calendar *field   // the one by which even a row of no type keeps track of the year; may be nil
	yearless bool     // some time may lack its year

	hasTime func(object string) bool // stands in for the types of a [Sample], which has none
}

// clockCell is the cell of the $clock member.
const clockCell = 0

// A rowType is an event type as it is read.
type rowType struct {
	*network.EventType
	index    int // in Program.Types
	number   int // in Schema.types
	read     []*field
	computed []*field
	pattern  *pattern // nil if it has none
	unread   []int    // the indexes of the fields that are not read
	isPlain  bool     // all are read, and its time cannot be missing
	allRead  uint64   // a bit for each that is read, by its place in read; with more than fit, no row has them all
}

// A field gives one value of an event, from a cell or by computing it.
type field struct {
	name    string
	owner   *rowType
	number  int // in Schema.fields
	index   int // in its event
	typ     *value.Type
	cell    int
	format  *timefmt.Format
	missing []string
	compute eval.Func
	isTime  bool // it is marked @time
	lenient bool // it is marked @lenient
	// followsTime says that it holds times which, if they lack a year, fall nearest to the event's own.
	followsTime bool
	// usual is the kind that the shortcuts in Decoder.fill may give the field, or Missing if they must leave it alone.
	usual value.Kind
	// shared says that the tag or a field of another type reads the same cell, so any JSON scalar is taken as text.
	shared bool

	// These give the value if the row has no member or column of the very name.
	wholeRow   bool
	gather     *gather
	gathersAll bool // the path has a [*], and so gives a list

	parts *parts // of a json, all that rules look at; nil for the whole
}

// ForChannel returns the schema of the channel at an index of p.Channels.
func ForChannel(p *network.Program, channel int, lib *stdlib.Library) (*Schema, error) {
	return schemaOf(p, p.Channels[channel], lib)
}

func schemaOf(p *network.Program, c *network.Channel, lib *stdlib.Library) (*Schema, error) {
	s := &Schema{byTag: map[string]*rowType{}, tagField: c.TagField, root: newPath(), tagCell: -1}
	s.cellOf(clockName)
	if c.TagField != "" {
		s.tagCell = s.cellOf(c.TagField)
	}
	if format := FormatOf(p, c); format != "" {
		s.text = newTextFormat(format)
		if s.text == nil {
			return nil, fmt.Errorf("there is no format %q", format)
		}
	}
	compiler := eval.NewCompiler(p, lib)
	for _, index := range c.Types {
		if err := s.addType(&rowType{EventType: p.Types[index], index: index, number: len(s.types)}, compiler); err != nil {
			return nil, err
		}
	}
	if s.text != nil {
		s.text.bind(s)
	}
	return s, compiler.Err()
}

func (s *Schema) addType(t *rowType, compiler *eval.Compiler) error {
	for index := range t.Fields {
		if err := s.addField(t, index, compiler); err != nil {
			return fmt.Errorf("field `%s` of %s: %w", t.Record.Fields[index].Name, t.Name, err)
		}
		if n := len(t.read); n == 0 || t.read[n-1].index != index {
			t.unread = append(t.unread, index)
		}
	}
	t.allRead = 1<<len(t.read) - 1
	t.isPlain = len(t.unread) == 0 && !t.Record.Fields[t.Time].Type.Optional
	if err := s.addPattern(t); err != nil {
		return fmt.Errorf("the pattern of %s: %w", t.Name, err)
	}
	s.orderTimes(t)
	s.types = append(s.types, t)
	s.byTag[t.Tag] = t
	return nil
}

// tagged returns the type that has a tag, or nil.
func (s *Schema) tagged(tag string) *rowType {
	const few = 4 // which are compared sooner than a tag is hashed
	if len(s.types) > few {
		return s.byTag[tag]
	}
	for _, t := range s.types {
		if t.Tag == tag {
			return t
		}
	}
	return nil
}

// orderTimes lets a type's own time be read first, if others need it for their year.
func (s *Schema) orderTimes(t *rowType) {
	i := slices.IndexFunc(t.read, func(f *field) bool { return f.isTime })
	if i < 0 || !slices.ContainsFunc(t.read, (*field).mayLackYear) {
		return
	}
	time := t.read[i]
	t.read = slices.Insert(slices.Delete(t.read, i, i+1), 0, time)
	for _, f := range t.read[1:] {
		f.followsTime = f.mayLackYear()
	}
	if s.calendar == nil && time.mayLackYear() && !t.captures(time.cell) {
		s.calendar = time
	}
}

func (f *field) mayLackYear() bool {
	return f.format.MayLackYear() && (f.typ.Kind == value.Time || !f.typ.Kind.IsScalar() && f.typ.Kind != value.JSON)
}

func (s *Schema) addField(t *rowType, index int, compiler *eval.Compiler) (err error) {
	declared, source := t.Record.Fields[index], t.Fields[index]
	f := &field{
		name: declared.Name, owner: t, number: len(s.fields), index: index, typ: declared.Type,
		missing: source.Missing, isTime: index == t.Time, lenient: source.Lenient,
	}
	if source.Computed != nil {
		f.compute = compiler.Func(source.Computed)
		t.computed = append(t.computed, f)
		return nil
	}
	if source.From == "" {
		return nil
	}
	if s.text != nil && s.text.hasLogTimes && source.Format == "" {
		f.format, err = timefmt.ForLogs(source.Zone)
	} else {
		f.format, err = timefmt.New(source.Format, source.Zone)
	}
	if err != nil {
		return err
	}
	f.cell, f.wholeRow, f.gather = s.cellOf(source.From), source.From == wholeRowName, s.gatherOf(s.root, source.From)
	f.gathersAll = strings.Contains(source.From, "[*]")
	if len(f.missing) == 0 && !f.mayLackYear() {
		f.usual = f.typ.Kind
	}
	s.yearless = s.yearless || f.mayLackYear()
	f.share(t.read, s.tagCell)
	if isMetadata(source.From) {
		s.metadata = append(s.metadata, f)
	}
	t.read = append(t.read, f)
	s.fields = append(s.fields, f)
	return nil
}

// share notes whether the tag or some of the other fields read the field's cell as another kind. A json needs no kind.
func (f *field) share(others []*field, tagCell int) {
	if f.typ.Kind == value.JSON {
		return
	}
	f.shared = f.cell == tagCell && f.typ.Kind != value.String
	for _, other := range others {
		if other.cell == f.cell && other.typ.Kind != f.typ.Kind && other.typ.Kind != value.JSON {
			f.shared, other.shared = true, true
		}
	}
}
