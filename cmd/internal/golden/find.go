package golden

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cep/cmd/internal/cli"
)

// A suite is a program and its cases.
type suite struct {
	program string
	cases   []testCase
	whole   bool // no case of the program was left out
}

var (
	inputName   = regexp.MustCompile(`(?i)^(.+)\.(jsonl|ndjson|json|csv|tsv)(\.gz|\.zst)?$`)
	logName     = regexp.MustCompile(`(?i)^(.+)\.(log|txt)(\.gz|\.zst)?$`)
	goldenName  = regexp.MustCompile(`(?i)^(.+)\.golden$`)
	programName = regexp.MustCompile(`(?i)^(.+)\.cep$`)
)

// stemOf returns what a name has before the pattern's extension, or "" if it does not fit.
func stemOf(pattern *regexp.Regexp, name string) string {
	if match := pattern.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}

// find returns the suites that the paths name. A path is a folder to search, a program, or a file of one case.
func find(paths []string) ([]suite, error) {
	var suites []suite
	for _, path := range paths {
		path = filepath.Clean(cli.Folder(path))
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		beside, err := suitesIn(filepath.Dir(path))
		if err != nil && !info.IsDir() {
			return nil, err
		}
		named := narrow(beside, path)
		suites = append(suites, named...)
		if info.IsDir() && (len(named) == 0 || named[0].program == whole(path)) {
			under, err := suitesUnder(path)
			if err != nil {
				return nil, err
			}
			suites = append(suites, under...)
		}
	}
	return suites, nil
}

// narrow returns the suite of the program at path, or the cases that the path is a file of.
func narrow(suites []suite, path string) (named []suite) {
	for _, s := range suites {
		if s.program != path && s.program != whole(path) {
			count := len(s.cases)
			s.cases = slices.DeleteFunc(s.cases, func(c testCase) bool { return c.input != path && c.golden != path })
			s.whole = len(s.cases) == count
		}
		if len(s.cases) > 0 {
			named = append(named, s)
		}
	}
	return named
}

func suitesUnder(root string) (suites []suite, err error) {
	// With a separator after it, a root that is a link is followed.
	root += string(filepath.Separator)
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if path != root && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		found, err := suitesIn(path)
		suites = append(suites, found...)
		return err
	})
	return suites, err
}

// whole returns the program that is a folder with all beneath it.
func whole(folder string) string { return filepath.Join(folder, "...") }
