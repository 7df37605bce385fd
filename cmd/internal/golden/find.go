package golden

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cep/compiler/network"
)

// A suite is a program and its cases.
type suite struct {
	program string
	cases   []testCase
	whole   bool // no case of the program was left out
}

type testCase struct {
	input  string // a file or a folder; empty if there is only a golden file
	folder bool
	golden string
}

func (c testCase) name() string { return cmp.Or(c.input, c.golden) }

var (
	inputName   = regexp.MustCompile(`(?i)^(.+)\.(jsonl|ndjson|json|csv|tsv)(\.gz|\.zst)?$`)
	goldenName  = regexp.MustCompile(`(?i)^(.+)\.golden$`)
	programName = regexp.MustCompile(`(?i)^(.+)\.cep$`)
)

// stem returns what a name has before the pattern's extension, or "" if it does not fit.
func stem(pattern *regexp.Regexp, name string) string {
	if match := pattern.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}

// find returns the suites that the paths name. A path is a folder to search, a program, or a file of one case.
func find(paths []string) ([]suite, error) {
	var suites []suite
	for _, path := range paths {
		path = filepath.Clean(path)
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		beside, err := suitesIn(filepath.Dir(path))
		if err != nil && !info.IsDir() {
			return nil, err
		}
		named := narrow(beside, path)
		if len(named) == 0 && info.IsDir() {
			if named, err = suitesUnder(path); err != nil {
				return nil, err
			}
		}
		suites = append(suites, named...)
	}
	return suites, nil
}

// narrow returns the suite of the program at path, or the cases that the path is a file of.
func narrow(suites []suite, path string) (named []suite) {
	for _, s := range suites {
		if s.program != path {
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

// suitesIn returns the programs in one folder that have cases.
func suitesIn(folder string) ([]suite, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	programs, goldens, inputs := map[string]*suite{}, map[string]string{}, map[string][]testCase{}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(folder, entry.Name())
		if entry.IsDir() {
			inputs[name] = append(inputs[name], testCase{input: path, folder: true})
		} else if stem := stem(programName, name); stem != "" {
			programs[stem] = &suite{program: path, whole: true}
		}
		if stem := stem(goldenName, name); stem != "" {
			goldens[stem] = path
		}
		if stem := stem(inputName, name); stem != "" && !entry.IsDir() {
			inputs[stem] = append(inputs[stem], testCase{input: path})
		}
	}
	for stem := range goldens {
		if inputs[stem] == nil {
			inputs[stem] = []testCase{{}}
		}
	}
	for _, stem := range slices.Sorted(maps.Keys(inputs)) {
		for _, c := range inputs[stem] {
			c.golden = cmp.Or(goldens[stem], filepath.Join(folder, stem+".golden"))
			// A folder with the program's very name may well hold what it imports.
			if s := owner(programs, stem); s != nil && (!c.folder || programs[stem] == nil || goldens[stem] != "" && len(inputs[stem]) == 1) {
				s.cases = append(s.cases, c)
			}
		}
	}
	var suites []suite
	for _, stem := range slices.Sorted(maps.Keys(programs)) {
		if s := programs[stem]; len(s.cases) > 0 {
			suites = append(suites, *s)
		}
	}
	return suites, nil
}

// owner returns the program with the longest name that a case's name starts with, up to a dot.
func owner(programs map[string]*suite, name string) *suite {
	for programs[name] == nil && strings.Contains(name, ".") {
		name = name[:strings.LastIndexByte(name, '.')]
	}
	return programs[name]
}

// arguments returns the case's input as `cep run` would be given it.
func (c testCase) arguments(net *network.Network) ([]string, error) {
	if c.input == "" {
		return nil, errors.New("it has no input: a .jsonl, .json or .csv file, or a folder, of the same name")
	}
	var inbound []string
	for _, channel := range net.Channels {
		if channel.From != "" {
			inbound = append(inbound, channel.Name)
		}
	}
	if !c.folder {
		if len(inbound) != 1 {
			return nil, fmt.Errorf("a case of this program is a folder with a file for each of its channels: %s", strings.Join(inbound, ", "))
		}
		return []string{inbound[0] + "=" + c.input}, nil
	}
	entries, err := os.ReadDir(c.input)
	var args []string
	for _, entry := range entries {
		channel, _, _ := strings.Cut(entry.Name(), ".")
		if slices.Contains(inbound, channel) {
			args = append(args, channel+"="+filepath.Join(c.input, entry.Name()))
		} else if inputName.MatchString(entry.Name()) && channel != "" {
			return nil, fmt.Errorf("%s is named after no channel; the program reads %s", entry.Name(), strings.Join(inbound, ", "))
		}
	}
	if err == nil && len(args) == 0 {
		err = fmt.Errorf("it has no file named after a channel: %s", strings.Join(inbound, ", "))
	}
	return args, err
}
