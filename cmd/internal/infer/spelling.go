package infer

import (
	"regexp"
	"slices"
	"strings"

	"cep/lang/parser"
	"cep/lang/value"
)

// spelling returns the type that reads a shape with no attribute's help.
func spelling(s *shape) string {
	switch kind := s.kind(); {
	case kind == value.Time && (s.formats[0].name != "" || s.formats[0].zone != "" || s.blanks > 0):
		return "string"
	case kind == value.List && s.depth < maxNesting:
		return "[" + partSpelling(s.elem, s.elems) + "]"
	case kind == value.List:
		return "json"
	case kind == value.Record && s.hasDataForNames():
		return mapSpelling(s)
	case kind == value.Record:
		return recordSpelling(s)
	default:
		return kind.String()
	}
}

// partSpelling is spelling for a part of a list or record, which stood in so many places.
func partSpelling(s *shape, places int) string {
	text := spelling(s)
	if text != "string" && s.blanks > 0 { // @missing does not reach a part
		text = "json"
	}
	if s.isOptional(value.String, places) {
		return text + "?"
	}
	return text
}

// recordSpelling gives json if a record could not name every member.
func recordSpelling(s *shape) string {
	var parts []string
	for _, m := range s.members {
		if !parser.IsName(m.name) {
			return "json"
		}
		parts = append(parts, m.name+": "+partSpelling(m, s.values))
	}
	if parts == nil {
		return "json"
	}
	return "{ " + strings.Join(parts, ", ") + " }"
}

// mapSpelling gives a map if all the members of an object have one scalar type, and else json.
func mapSpelling(s *shape) string {
	var parts []string
	for _, m := range s.members {
		parts = append(parts, partSpelling(m, 0))
	}
	// Of a truncated object, some members have not been seen.
	if len(slices.Compact(parts)) == 1 && parts[0] != "json" && s.members[0].kind().IsScalar() && !s.isTruncated {
		return "map[" + parts[0] + "?]"
	}
	return "json"
}

const (
	// manyMembers is how many an object must have in all before it says anything that each row has few of them.
	manyMembers = 20
	// manyAlike is more objects of one shape than a source and a destination are.
	manyAlike = 3
)

// dataName is an address, a number, a date, a path or the like.
var dataName = regexp.MustCompile(`^[0-9/]|[0-9].*[0-9].*[0-9]|[@ ]|\..*\.`)

// hasDataForNames reports whether an object's members are named after things, such as hosts or products,
// so that other rows would bring other names.
func (s *shape) hasDataForNames() bool {
	given, odd, alike := 0, 0, 0
	for _, m := range s.members {
		given += m.values + m.blanks
		if dataName.MatchString(m.name) {
			odd++
		}
		if first := s.members[0]; m.seen == first.seen && slices.EqualFunc(m.members, first.members, hasSameName) {
			alike++
		}
	}
	n := len(s.members)
	isSparse := n >= manyMembers && 4*given <= n*s.values
	hasOddNames := n > 1 && 2*odd > n
	holdsManyObjects := n >= manyAlike && len(s.members[0].members) > 0
	return s.isTruncated || isSparse || alike == n && (hasOddNames || holdsManyObjects)
}

func hasSameName(a, b *shape) bool { return a.name == b.name }
