package golden

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A listing is what one folder holds, by name less the extension.
type listing struct {
	path     string
	programs map[string]string
	goldens  map[string]string
	groups   map[string]*group
	sources  map[string]bool // whether a folder holds .cep files, once that has been asked
}

// A group is the inputs of one name, which share a golden file.
type group struct {
	files, logs []string
	folder      string
}

// suitesIn returns the programs in one folder that have cases.
func suitesIn(folder string) ([]suite, error) {
	l, err := list(folder)
	if err != nil {
		return nil, err
	}
	cases := map[string][]testCase{}
	for _, name := range slices.Sorted(maps.Keys(l.groups)) {
		if program := l.owner(name); program != "" {
			cases[program] = append(cases[program], l.cases(name, program)...)
		}
	}
	var suites []suite
	for _, program := range slices.Sorted(maps.Keys(cases)) {
		if len(cases[program]) > 0 {
			suites = append(suites, suite{program: program, cases: cases[program], whole: true})
		}
	}
	return suites, nil
}

func list(folder string) (*listing, error) {
	l := &listing{folder, map[string]string{}, map[string]string{}, map[string]*group{}, map[string]bool{}}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(folder, entry.Name())
		if entry.IsDir() {
			l.group(name).folder = path
		} else if stem := stemOf(programName, name); stem != "" {
			l.programs[stem] = path
		} else if stem := stemOf(goldenName, name); stem != "" {
			l.goldens[stem] = path
			l.group(stem)
		} else if stem := stemOf(inputName, name); stem != "" {
			l.group(stem).files = append(l.group(stem).files, path)
		} else if stem := stemOf(logName, name); stem != "" {
			l.group(stem).logs = append(l.group(stem).logs, path)
		}
	}
	return l, err
}

func (l *listing) group(name string) *group {
	if l.groups[name] == nil {
		l.groups[name] = &group{}
	}
	return l.groups[name]
}

// owner returns the program with the longest name that a case's name starts with, up to a dot.
// Any file comes before a folder.
func (l *listing) owner(name string) string {
	prefixes := []string{name}
	for dot := strings.LastIndexByte(name, '.'); dot > 0; dot = strings.LastIndexByte(name[:dot], '.') {
		prefixes = append(prefixes, name[:dot])
	}
	for _, prefix := range prefixes {
		if l.programs[prefix] != "" {
			return l.programs[prefix]
		}
	}
	if g := l.groups[name]; g.files == nil && g.logs == nil && len(prefixes) == 1 {
		return "" // most folders are no case, and need not be searched
	}
	for _, prefix := range prefixes {
		if l.holdsSources(prefix) {
			return whole(filepath.Join(l.path, prefix))
		}
	}
	return ""
}

// holdsSources reports whether a name is that of a folder with a .cep file at any depth.
func (l *listing) holdsSources(folder string) bool {
	if _, asked := l.sources[folder]; asked || strings.HasPrefix(folder, ".") {
		return l.sources[folder]
	}
	l.sources[folder] = false
	_ = fs.WalkDir(os.DirFS(filepath.Join(l.path, folder)), ".", func(path string, entry fs.DirEntry, err error) error {
		hidden := err == nil && path != "." && strings.HasPrefix(entry.Name(), ".")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case err == nil && !hidden && programName.MatchString(path):
			l.sources[folder] = true
			return fs.SkipAll
		}
		return nil // what cannot be read holds none
	})
	return l.sources[folder]
}

// cases returns those of one name.
func (l *listing) cases(name, program string) (cases []testCase) {
	g, hasGolden := l.groups[name], l.goldens[name] != ""
	base := testCase{golden: cmp.Or(l.goldens[name], filepath.Join(l.path, name+".golden"))}
	isWhole := program == whole(filepath.Join(l.path, name))
	base.ifUpdate = isWhole && !hasGolden // a sample is often named after its folder
	// A folder with the program's very name may well hold what it imports.
	isFolderCase := g.folder != "" && !isWhole && (l.programs[name] == "" || hasGolden && g.files == nil)
	if isFolderCase && (hasGolden || !isStateFolder(name)) {
		c := base
		c.input, c.folder, c.unlessText = g.folder, true, l.programs[name] != "" && g.logs != nil
		cases = append(cases, c)
	}
	for _, file := range g.files {
		c := base
		c.input = file
		cases = append(cases, c)
	}
	// A log may be any tool's, unless the program reads text or a golden file has no other input.
	base.ifText = !hasGolden || cases != nil
	for _, log := range g.logs {
		c := base
		c.input = log
		cases = append(cases, c)
	}
	if cases == nil && g.folder == "" {
		return []testCase{{golden: base.golden}}
	}
	return cases
}

// isStateFolder reports whether a folder is named as those are that `cep serve` and `cep tail --to` make beside a program.
func isStateFolder(name string) bool {
	return strings.HasSuffix(name, ".state") || strings.HasSuffix(name, ".tail")
}
