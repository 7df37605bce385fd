package compiler

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

const (
	// beneath ends a path that stands for a folder with all beneath it.
	beneath = "..."

	// maxFolders bounds the search of one such path, which a slip can aim at a whole disk.
	maxFolders = 20_000
	// glanceFolders bounds the search for files that a plain folder leaves out, which nobody has asked to wait for.
	glanceFolders = 1000
)

// cutBeneath returns the folder of a path that ends in `...`. Any other path is returned as it is.
func cutBeneath(name string) (folder string, found bool) {
	if path.Base(name) != beneath {
		return name, false
	}
	return path.Dir(strings.TrimRight(name, "/")), true
}

// A fileSet knows a file or a folder again under another path.
type fileSet map[[2]int64][]fs.FileInfo

func traits(info fs.FileInfo) [2]int64 { return [2]int64{info.Size(), info.ModTime().UnixNano()} }

func (s fileSet) has(info fs.FileInfo) bool {
	return slices.ContainsFunc(s[traits(info)], func(other fs.FileInfo) bool { return os.SameFile(info, other) })
}

// add reports whether the file is new.
func (s fileSet) add(info fs.FileInfo) bool {
	if s.has(info) {
		return false
	}
	s[traits(info)] = append(s[traits(info)], info)
	return true
}

// list returns the source files and the folders directly in a folder, by name. A link counts as what it leads to.
func list(fsys fs.FS, folder string) (sources, folders []string, err error) {
	entries, err := fs.ReadDir(fsys, folder)
	for _, entry := range entries {
		name, isFolder := path.Join(folder, entry.Name()), entry.IsDir()
		if entry.Type() == fs.ModeSymlink {
			target, err := fs.Stat(fsys, name)
			isFolder = err == nil && target.IsDir()
		}
		switch {
		case strings.HasPrefix(entry.Name(), "."): // such as an editor's lock, or a repository's history
		case isFolder:
			folders = append(folders, name)
		case strings.EqualFold(path.Ext(name), sourceExtension):
			sources = append(sources, name)
		}
	}
	return sources, folders, unreadable(folder, err)
}

// search returns the source files at any depth in a folder, in the order of their paths' bytes.
// It goes on past a folder that cannot be read, so with an error it still returns what it found.
func search(fsys fs.FS, root string, limit int) (sources []string, err error) {
	seen, searched := foldersAbove(fsys, root), 0
	for queue := []string{root}; len(queue) > 0; queue = queue[1:] {
		if info, err := fs.Stat(fsys, queue[0]); err == nil {
			isNew := seen.add(info)
			if !isNew && searched > 0 { // the root of a disk is above itself
				continue
			}
		}
		searched++
		if searched > limit {
			err = fmt.Errorf("%s has more than %d folders beneath it; name those that hold rules", root, limit)
			break
		}
		files, folders, listErr := list(fsys, queue[0])
		sources = append(sources, files...)
		queue = append(queue, folders...)
		err = cmp.Or(err, listErr)
	}
	slices.Sort(sources)
	return sources, err
}

// foldersAbove returns the folders that hold this one. A link to one of them is a loop, which would bring in its neighbours.
func foldersAbove(fsys fs.FS, folder string) fileSet {
	above := fileSet{}
	for {
		folder += "/.." // not cleaned, since the folder may itself be a link
		info, err := fs.Stat(fsys, folder)
		if err != nil || above.has(info) {
			return above
		}
		above.add(info)
	}
}
