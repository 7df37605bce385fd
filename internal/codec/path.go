package codec

import (
	"regexp"
	"strconv"
	"strings"
)

// A path is a node in the tree of the JSON paths that are read.
type path struct {
	cell     int  // -1 if only what lies below it is read
	object   int  // its number among the paths that have members
	declared bool // an @from leads through it, and not only a rule's look into a json
	members  map[string]*path
	lowered  map[string][]int // for each declared member's name in lower case, the cells at and below it
	named    []int            // the cells at and below the declared members that only an object can have
	items    []item           // those members that can also mean a place in an array
}

// An item is an element of an array that is read, as by @from("point[1]") or @from("point.1").
type item struct {
	index int
	path  *path
}

func newPath() *path { return &path{cell: -1} }

// withDots makes each subscript of a path a part of its own.
func withDots(from string) string { return strings.ReplaceAll(from, "[", ".[") }

// PathOf returns the names that an @from, or a member with a dotted name, leads through.
func PathOf(from string) []string { return strings.Split(withDots(from), ".") }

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

func (p *path) isDeclared() bool { return p != nil && p.declared }

// miscasedBy returns the cells that a name, which leads to a member or to nil, would fill but for its letter case.
func (p *path) miscasedBy(name string, member *path) []int {
	if member.isDeclared() {
		return nil
	}
	return p.lowered[strings.ToLower(name)]
}

func itemIndex(name string) (int, bool) {
	index, err := strconv.ParseUint(strings.Trim(name, "[]"), 10, 31)
	return int(index), err == nil
}

// member returns the path below p that has a name, adding it if it is new.
func (s *Schema) member(p *path, name string) *path {
	if p.members == nil {
		p.members, p.lowered, p.object = map[string]*path{}, map[string][]int{}, s.objects
		s.objects++
	}
	if p.members[name] == nil {
		p.members[name] = newPath()
		if index, ok := itemIndex(name); ok {
			p.items = append(p.items, item{index, p.members[name]})
		}
	}
	return p.members[name]
}

// cellAt returns a path's cell, adding it if it has none. The name is that of the column that fills it, if one can.
func (s *Schema) cellAt(p *path, name string) int {
	if p.cell < 0 {
		p.cell = len(s.sources)
		s.sources = append(s.sources, name)
	}
	return p.cell
}

// cellOf returns the cell for an @from, adding it if it is new.
func (s *Schema) cellOf(from string) int { return s.cellBelow(s.root, PathOf(from), from) }

func (s *Schema) cellBelow(p *path, parts []string, name string) int {
	var above []*path
	for _, part := range parts {
		above = append(above, p)
		p = s.member(p, part)
		p.declared = true
	}
	if p.cell >= 0 {
		return p.cell
	}
	cell := s.cellAt(p, name)
	for i, object := range above {
		lowered := strings.ToLower(parts[i])
		object.lowered[lowered] = append(object.lowered[lowered], cell)
		if _, isItem := itemIndex(parts[i]); !isItem && !gathering.MatchString(parts[i]) {
			object.named = append(object.named, cell)
		}
	}
	return cell
}

// gathering matches the subscripts that need a whole array: [*], and those that count from the end.
var gathering = regexp.MustCompile(`\[(\*|-[1-9][0-9]{0,8})\]`)

// A gather is the rest of a path from such a subscript on. The row's scan leaves the array in a cell,
// and each element that is picked is then scanned as if it were a row, for a tree of paths of its own.
//
//	@from("order.items[*].sku")    array: the cell of order.items    cell: that of sku, in each element
type gather struct {
	array   int // the cell
	fromEnd int // 1 for [-1], and 0 for [*]
	element *path
	cell    int     // in that tree, of the rest of the path
	next    *gather // nil unless the rest has such a subscript too
}

// gatherOf returns nil for an @from that has no such subscript.
func (s *Schema) gatherOf(root *path, from string) *gather {
	found := gathering.FindStringSubmatchIndex(from)
	if found == nil || found[0] == 0 && root == s.root {
		return nil
	}
	array, rest := strings.TrimSuffix(from[:found[0]], "."), from[found[1]:]
	g := &gather{element: newPath()}
	if root == s.root {
		g.array = s.cellOf(array)
	} else {
		g.array = s.cellBelow(root, partsInElement(array), "")
	}
	g.fromEnd, _ = strconv.Atoi(strings.TrimPrefix(from[found[2]:found[3]], "-"))
	g.next = s.gatherOf(g.element, rest)
	if g.next == nil {
		g.cell = s.cellBelow(g.element, partsInElement(rest), "")
	} else {
		g.cell = g.next.array
	}
	return g
}

// partsInElement is PathOf for what follows a subscript, such as `.sku`, `[0]` or nothing.
func partsInElement(rest string) []string {
	rest = strings.TrimPrefix(withDots(rest), ".")
	if rest == "" {
		return nil
	}
	return strings.Split(rest, ".")
}
