package check

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cep/compiler/network"
	"cep/internal/timefmt"
	"cep/stdlib"
)

// leastVersion returns the first version of .cepx whose readers understand the program's names and paths.
// The encoder cannot tell: to it they are all texts.
func (c *checker) leastVersion() uint32 {
	readsAnew := func(t *network.EventType) bool { return slices.ContainsFunc(t.Fields, readSinceVersion2) }
	if c.newCalls || slices.ContainsFunc(c.program.Types, readsAnew) {
		return 2
	}
	return 1
}

// pathSinceVersion2 matches what a reader of version 1 would take for a member's name, and find missing in every row.
var pathSinceVersion2 = regexp.MustCompile(`^\$(row|received)$|\[(\*|-\d+)\]`)

func readSinceVersion2(f network.Field) bool {
	format, err := timefmt.New(f.Format, "")
	return pathSinceVersion2.MatchString(f.From) || err == nil && format.MayLackYear()
}

// libraryOfVersion1 has a line for each signature that the standard library had then. It never changes.
//
//go:embed version1.txt
var libraryOfVersion1 string

// sinceVersion2 has the other signatures of the standard library. It has none of the functions that a host adds,
// whatever their names, since a host brings those to any release.
var sinceVersion2 = sync.OnceValue(func() map[*stdlib.Signature]bool {
	old, later := strings.Split(libraryOfVersion1, "\n"), map[*stdlib.Signature]bool{}
	for _, name := range stdlib.Standard().Names() {
		f := stdlib.Standard().Lookup(name)
		for i, usage := range f.Usage() {
			if !slices.Contains(old, usage) {
				later[&f.Signatures[i]] = true
			}
		}
	}
	return later
})
