package codec

import (
	"slices"
	"strings"

	"cep/lang/diag"
)

// nearestName follows a field's path to the first name that no row had, and tells of the nearest that some did.
func (t *Tally) nearestName(f *field) string {
	if f.owner.captures(f.cell) {
		return "its group took no part in any match, or was empty"
	}
	from := t.schema.sources[f.cell]
	object, parts := t.schema.root, PathOf(from)
	if t.schema.text != nil {
		parts = []string{from}
	}
	for i, g := 0, f.gather; i < len(parts) && object != nil && !isMetadata(from); i++ {
		if g != nil && gathering.MatchString(parts[i]) {
			object, g = g.element, g.next
			continue
		}
		had := t.namesIn(object)
		if _, isItem := itemIndex(parts[i]); !isItem && len(had) > 0 && !slices.Contains(had, parts[i]) {
			return nearest(parts[i], had, object)
		}
		object = object.members[parts[i]]
	}
	return ""
}

// namesIn returns the names that were seen at a path, in order.
func (t *Tally) namesIn(object *path) (names []string) {
	for _, n := range t.names {
		if n.object == object {
			names = append(names, n.text)
		}
	}
	if text := t.schema.text; text != nil {
		names = append(names, text.cells...)
	}
	slices.Sort(names)
	return names
}

func nearest(wanted string, had []string, object *path) string {
	if i := slices.IndexFunc(had, func(name string) bool { return looseName(name) == looseName(wanted) }); i >= 0 {
		return "the rows have " + quoted(had[i])
	}
	if closest, ok := diag.Closest(wanted, had); ok {
		return "the rows have " + quoted(closest)
	}
	unread := slices.DeleteFunc(had, func(name string) bool { return object.find(name).isDeclared() })
	if len(unread) == 0 {
		return "no row has " + quoted(wanted)
	}
	slices.SortStableFunc(unread, func(a, b string) int { return sharedPairs(wanted, b) - sharedPairs(wanted, a) })
	return "no row has " + quoted(wanted) + ", and the nearest that no field reads is " + quoted(unread[0])
}

// sharedPairs counts the pairs of neighbouring letters in one name that another has too.
func sharedPairs(a, b string) (n int) {
	a, b = looseName(a), looseName(b)
	for i := 0; i+2 <= len(a); i++ {
		if strings.Contains(b, a[i:i+2]) {
			n++
		}
	}
	return n
}

var nameJoints = strings.NewReplacer("_", "", " ", "", "-", "")

// looseName is alike for the ways in which people spell one name: userId, user_id, "User ID".
func looseName(name string) string { return nameJoints.Replace(strings.ToLower(name)) }
