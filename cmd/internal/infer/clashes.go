package infer

import (
	"slices"
	"strconv"
	"strings"

	"cep/internal/codec"
)

// A field reads more than the place that it was made for. "a.b" is both a member of that name and b inside a, "a[0]"
// is also the first of the list a, and a row with `A` but no `a` is refused unless `A` is declared too. Where the rows
// have such a clash, the field would not read them, so it is left out.

// A place is a shape, and the path by which the reader knows it.
type place struct {
	*shape
	path []string
}

func placesIn(s *shape, outer []string) (places []place) {
	for _, m := range s.members {
		path := slices.Concat(outer, codec.PathOf(m.name))
		places = append(append(places, place{m, path}), placesIn(m, path)...)
	}
	return places
}

// dropClashing leaves out the fields of JSON rows that clash with another place.
func (e *event) dropClashing(rows *shape) {
	all := map[string][]place{} // by their paths in lower case
	for _, p := range placesIn(rows, nil) {
		all[strings.ToLower(dotted(p.path))] = append(all[strings.ToLower(dotted(p.path))], p)
	}
	// A field that goes may be the declaration that kept another from clashing.
	for before := -1; before != len(e.fields); {
		before = len(e.fields)
		declared := map[string]bool{}
		for _, f := range e.fields {
			for path := codec.PathOf(dotted(f.path)); len(path) > 0; path = path[:len(path)-1] {
				declared[dotted(path)] = true
			}
		}
		e.fields = slices.DeleteFunc(e.fields, func(f *field) bool {
			other, found := e.clashOf(f, all, declared)
			if found {
				e.notef("%s is left out: it would be confused with %s.", literal(dotted(f.path)), other)
			}
			return found
		})
	}
}

func (e *event) clashOf(f *field, all map[string][]place, declared map[string]bool) (with string, found bool) {
	path := codec.PathOf(dotted(f.path))
	for n := 1; n <= len(path) && !f.fromCSV; n++ {
		own := dotted(path[:n])
		for _, p := range all[strings.ToLower(own)] {
			switch other := dotted(p.path); {
			case other != own:
				if !declared[other] && f.values+f.blanks < e.rows {
					return literal(other), true
				}
			case n == len(path):
				if p.shape != f.shape {
					return "another member that has the same path", true
				}
			case p.seen&lists != 0 && isIndex(path[n]):
				return "an element of " + literal(own), true
			}
		}
	}
	return "", false
}

func dotted(path []string) string { return strings.Join(path, ".") }

func isIndex(name string) bool {
	_, err := strconv.Atoi(strings.Trim(name, "[]"))
	return err == nil
}
