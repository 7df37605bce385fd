package diag

import (
	"maps"
	"slices"
	"strings"
)

// A Code names one kind of mistake. Its ID never changes meaning.
type Code struct {
	ID          string // E0203 for an error, W0101 for a warning
	Title       string // a few words, lower case
	Explanation string // why it is a mistake, and the cure
	Example     string // a whole program that gets this code; a test compiles it
}

// IsWarning reports whether a program with this mistake still compiles.
func (c *Code) IsWarning() bool { return strings.HasPrefix(c.ID, "W") }

var registry = map[string]*Code{}

// define registers a code. Blank lines around its texts are dropped, so that
// they can be written as raw strings that start on a line of their own.
func define(c Code) *Code {
	if registry[c.ID] != nil {
		panic("diag: " + c.ID + " is defined twice")
	}
	c.Explanation = strings.TrimSpace(c.Explanation)
	c.Example = strings.TrimSpace(c.Example) + "\n"
	registry[c.ID] = &c
	return &c
}

// Lookup returns the code with the given ID, in any letter case, or nil.
func Lookup(id string) *Code { return registry[strings.ToUpper(id)] }

// Codes returns every code, in order of ID.
func Codes() []*Code {
	return slices.SortedFunc(maps.Values(registry), func(a, b *Code) int { return strings.Compare(a.ID, b.ID) })
}
