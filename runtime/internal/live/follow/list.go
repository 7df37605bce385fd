package follow

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"cep/internal/codec"
	"cep/runtime/internal/live/inode"
)

const wildcards = "*?["

// A pattern is a file, a glob or a folder.
type pattern struct {
	name   string
	isGlob bool
}

func newPattern(name string) (pattern, error) {
	info, absent := os.Stat(name)
	p := pattern{name: filepath.Clean(name), isGlob: absent != nil && strings.ContainsAny(name, wildcards)}
	_, malformed := filepath.Match(name, "")
	switch {
	case name == "":
		return p, errors.New("a source is empty; name a file, a glob or kafka://HOST:PORT/TOPIC")
	case name == "-", name == "/dev/stdin", absent == nil && !info.Mode().IsRegular() && !info.IsDir():
		return p, fmt.Errorf("%s is not a file, so it could not be read again after a restart; pipe it into `cep send`", name)
	case p.isGlob && malformed != nil:
		return p, fmt.Errorf("%s is not a glob: a bracket is not closed, or a range is wrong", name)
	case p.isGlob && strings.Contains(name, "**"):
		return p, fmt.Errorf("%s: ** does not stand for any depth here; name each depth, as in logs/*/*.log", name)
	}
	return p, nil
}

// family is the same for the names of a file before and after its rotation.
func (p pattern) family() string {
	if p.isGlob || isFolder(p.name) {
		return absolute(p.name)
	}
	return nameOf(p.name).family
}

// covers reports whether an absolute path is one that the pattern names, or a rotated copy of one.
func (p pattern) covers(path string) bool {
	whole, family := absolute(p.name), nameOf(path).family
	switch {
	case p.isGlob:
		own, _ := filepath.Match(whole, path)
		rotated, _ := filepath.Match(whole, family)
		return own || rotated
	case isFolder(p.name):
		return filepath.Dir(path) == whole
	}
	return family == p.family()
}

func (p pattern) paths() ([]string, error) {
	if p.isGlob {
		return filepath.Glob(p.name)
	}
	paths, _, err := codec.DataFiles(p.name)
	return paths, err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// changeOf returns when a folder was last changed, or the zero time if it is not there.
func changeOf(folder string) time.Time {
	if info, err := os.Stat(folder); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// An entry is a file that was found.
type entry struct {
	name
	revision
	id      inode.ID
	isNamed bool // by a pattern. Otherwise it is only a rotated copy of such a file
}

// A listing is what some patterns stand for at one moment.
type listing struct {
	entries []entry // one for each file, however many names it has
	folders map[string]time.Time
	moved   bool              // files were renamed while they were listed
	barred  error             // why something could not be looked at
	empty   map[pattern]error // those that name no file, and why

	index    map[inode.ID]int
	families map[string]string // for each that is named, the family of the link to it, or its own
}

func list(patterns []pattern) *listing {
	l := &listing{folders: map[string]time.Time{}, empty: map[pattern]error{}, index: map[inode.ID]int{}, families: map[string]string{}}
	for _, p := range patterns {
		l.addNamed(p)
	}
	stems := map[string]bool{}
	for family := range l.families {
		stems[stemOf(filepath.Base(family))] = true
	}
	for folder := range l.folders {
		l.addRotated(folder, patterns, stems)
	}
	for folder, changed := range l.folders {
		if !changeOf(folder).Equal(changed) {
			l.moved = l.hasMoved()
			break
		}
	}
	return l
}

// hasMoved reports whether any name has come to stand for another file.
func (l *listing) hasMoved() bool {
	for _, e := range l.entries {
		if info, err := os.Stat(e.path); err != nil || inode.Of(e.path, info) != e.id {
			return true
		}
	}
	return false
}

func (l *listing) watch(folder string) {
	if _, isWatched := l.folders[folder]; !isWatched {
		l.folders[folder] = changeOf(folder)
	}
}

func (l *listing) addNamed(p pattern) {
	if folder := filepath.Dir(p.name); isFolder(p.name) {
		l.watch(p.name)
	} else if p.isGlob && strings.ContainsAny(folder, wildcards) {
		folders, _ := filepath.Glob(folder)
		for _, folder := range folders {
			l.watch(folder)
		}
	} else {
		l.watch(folder)
	}
	paths, err := p.paths()
	found := false
	for _, path := range paths {
		n := nameOf(path)
		l.families[n.family] = n.family
		if !l.add(n, true) {
			continue
		}
		found = true
		// What a link leads to is rotated in its own folder.
		if target, err := linkTarget(path); err == nil {
			l.watch(filepath.Dir(target))
			own := nameOf(target).family
			l.families[own] = cmp.Or(l.families[own], n.family)
		}
	}
	if !found {
		l.empty[p] = cmp.Or(err, fmt.Errorf("there is no file %s yet", p.name))
	}
}

func linkTarget(path string) (string, error) {
	if _, err := os.Readlink(path); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// addRotated adds the files in a folder that rotation has made of those that are named.
func (l *listing) addRotated(folder string, patterns []pattern, stems map[string]bool) {
	all, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrPermission) {
		l.barred = err
	}
	whole := absolute(folder)
	for _, in := range all {
		mayMatch := func(p pattern) bool { return p.isGlob && strings.HasPrefix(in.Name(), stemOf(filepath.Base(p.name))) }
		if !stems[stemOf(in.Name())] && !slices.ContainsFunc(patterns, mayMatch) {
			continue // which spares most names the regular expressions
		}
		n := nameOf(filepath.Join(whole, in.Name()))
		family, isKnown := l.families[n.family]
		for _, p := range patterns {
			if !isKnown && p.isGlob && p.covers(n.family) {
				family, isKnown = n.family, true
			}
		}
		n.path, n.family = filepath.Join(folder, in.Name()), family
		if isKnown && !n.isBase {
			l.add(n, false)
		}
	}
}

// stemOf returns the letters with which a name starts. No rotation changes them.
func stemOf(name string) string {
	return strings.TrimSuffix(name, strings.TrimLeftFunc(name, unicode.IsLetter))
}

// add reports whether the name is that of a file.
func (l *listing) add(n name, isNamed bool) bool {
	info, err := os.Stat(n.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false
	case err != nil:
		l.barred = err
		return false
	case !info.Mode().IsRegular():
		return false
	}
	e := entry{name: n, revision: revisionOf(info), id: inode.Of(n.path, info), isNamed: isNamed}
	if i, isKnown := l.index[e.id]; !isKnown {
		l.index[e.id], l.entries = len(l.entries), append(l.entries, e)
	} else if e.isBase && !l.entries[i].isBase {
		l.entries[i] = e
	}
	return true
}
