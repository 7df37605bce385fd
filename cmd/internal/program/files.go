package program

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing/fstest"

	"cep/compiler"
)

// Beneath, after a folder's path, stands for all the files in it and in the folders beneath it.
const Beneath = "/..."

// An Overlay is the operating system's files, with some texts in place of them or beside them, by path.
type Overlay map[string]string

// Open implements fs.FS.
func (o Overlay) Open(name string) (fs.File, error) {
	if text, ok := o[name]; ok {
		return fstest.MapFS{"text": {Data: []byte(text)}}.Open("text")
	}
	return compiler.OS.Open(name)
}

// IsSource reports whether a file is named as a program's text is.
func IsSource(name string) bool { return strings.EqualFold(path.Ext(name), ".cep") }

// Sources returns the source files of FOLDER or FOLDER/..., unless it must look at more entries than the limit.
func Sources(folder string, limit int) (files []string, err error) {
	root, isTree := strings.CutSuffix(folder, Beneath)
	seen := 0
	err = fs.WalkDir(compiler.OS, root, func(name string, entry fs.DirEntry, unreadable error) error {
		seen++
		switch {
		case seen > limit:
			return fmt.Errorf("%s has more than %d files; open a smaller folder", root, limit)
		case unreadable != nil:
		case entry.IsDir() && name != root && (!isTree || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case !entry.IsDir() && IsSource(name):
			files = append(files, name)
		}
		return nil
	})
	return files, err
}
