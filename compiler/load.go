package compiler

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/parser"
)

const (
	sourceExtension   = ".cep"
	compiledExtension = ".cepx"

	// maxFiles bounds a program's files, and with that the depth of its imports.
	maxFiles = 10_000
	// maxSourceBytes bounds all of a program's files together, whose trees are held at once.
	maxSourceBytes = 2 * parser.MaxFileBytes
	// maxTableBytes bounds the files of all fixed tables together. Every node holds their rows in memory.
	maxTableBytes = 64 << 20
	// maxCompiledBytes is above what the other limits let a .cepx file reach.
	maxCompiledBytes = 512 << 20
)

// OS is the operating system's files. Unlike other file systems it takes any path that a user may type,
// such as "../rules.cep" or an absolute one, so that messages show paths as they were typed.
var OS fs.FS = osFiles{}

type osFiles struct{}

func (osFiles) Open(name string) (fs.File, error) { return os.Open(name) }

// A loader reads and parses a program's files, each once.
type loader struct {
	fsys     fs.FS
	files    []*ast.File // each after those that it imports
	diags    diag.List
	lostFile bool // an import could not be read

	paths                   map[string]bool
	bySize                  map[int64][]fs.FileInfo // to know a file again under another path
	sourceBytes, tableBytes int
}

func (l *loader) loadAll(paths []string) error {
	if len(paths) == 0 {
		return errors.New("no program was given")
	}
	l.paths, l.bySize = map[string]bool{}, map[int64][]fs.FileInfo{}
	for _, name := range paths {
		names, err := l.expand(filepath.ToSlash(name))
		if err != nil {
			return err
		}
		for _, name := range names {
			if err := l.load(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// expand returns the source files that a path stands for.
func (l *loader) expand(name string) ([]string, error) {
	info, err := fs.Stat(l.fsys, name)
	if err != nil || !info.IsDir() {
		return []string{name}, unreadable(name, err)
	}
	entries, err := fs.ReadDir(l.fsys, name)
	if err != nil {
		return nil, unreadable(name, err)
	}
	var names []string
	for _, entry := range entries {
		hidden := strings.HasPrefix(entry.Name(), ".") // such as an editor's lock
		if !hidden && !entry.IsDir() && strings.EqualFold(path.Ext(entry.Name()), sourceExtension) {
			names = append(names, path.Join(name, entry.Name()))
		}
	}
	if names == nil {
		return nil, fmt.Errorf("the folder %s has no %s file", name, sourceExtension)
	}
	return names, nil
}

func (l *loader) load(name string) error {
	if isNew, err := l.visit(name); !isNew {
		return err
	}
	text, err := read(l.fsys, name, parser.MaxFileBytes) // the parser refuses more
	if err != nil {
		return err
	}
	if bytes.HasPrefix(text, []byte("CEPX")) {
		return fmt.Errorf("%s is already compiled; give its %s files", name, sourceExtension)
	}
	if l.sourceBytes += len(text); l.sourceBytes > maxSourceBytes || len(l.paths) > maxFiles {
		return fmt.Errorf("with %s the program is beyond its limit of %d files and %d MiB", name, maxFiles, maxSourceBytes>>20)
	}
	file, diags := parser.Parse(diag.NewFile(name, string(text)))
	l.diags = append(l.diags, diags...)
	for _, decl := range file.Decls {
		if i, ok := decl.(*ast.Import); ok && l.sourceBytes <= maxSourceBytes && len(l.paths) <= maxFiles {
			l.importFile(i.Path)
		}
	}
	l.files = append(l.files, file)
	return nil
}

// visit reports whether a file is met for the first time. Files may import each other, since they share all names.
func (l *loader) visit(name string) (isNew bool, err error) {
	if l.paths[path.Clean(name)] {
		return false, nil
	}
	info, err := fs.Stat(l.fsys, name)
	if err != nil {
		return false, unreadable(name, err)
	}
	l.paths[path.Clean(name)] = true
	alike := l.bySize[info.Size()]
	l.bySize[info.Size()] = append(alike, info)
	return !slices.ContainsFunc(alike, func(other fs.FileInfo) bool { return os.SameFile(info, other) }), nil
}

func (l *loader) importFile(text *ast.Text) {
	name := locate(text)
	err := l.load(name)
	if err == nil {
		return
	}
	l.lostFile = true
	d := l.diags.Add(diag.UnreadableFile, text.Span, "%v", err).Helpf("`import` takes the path of a %s file, relative to this one", sourceExtension)
	if _, err := fs.Stat(l.fsys, name+sourceExtension); err == nil {
		d.Helpf("did you mean %q?", text.Value+sourceExtension)
	}
}

func (l *loader) readTable(text *ast.Text) (name string, data []byte, err error) {
	name = locate(text)
	data, err = read(l.fsys, name, maxTableBytes-l.tableBytes)
	if l.tableBytes += len(data); l.tableBytes > maxTableBytes {
		return "", nil, fmt.Errorf("with %s the fixed tables are beyond their limit of %d MiB", name, maxTableBytes>>20)
	}
	return name, data, err
}

// locate returns the path that a text in a program names.
func locate(text *ast.Text) string {
	if filepath.IsAbs(text.Value) {
		return filepath.ToSlash(text.Value)
	}
	return path.Join(path.Dir(text.File.Name), text.Value)
}

// read returns a file's contents, but no more than one byte beyond the limit.
func read(fsys fs.FS, name string, limit int) ([]byte, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return nil, unreadable(name, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	return data, unreadable(name, err)
}

func readAtMost(fsys fs.FS, name string, limit int) ([]byte, error) {
	data, err := read(fsys, name, limit)
	if len(data) > limit {
		return nil, fmt.Errorf("%s is larger than %d MiB", name, limit>>20)
	}
	return data, err
}

// unreadable words the error of a file operation without the name of the system call. It keeps nil.
func unreadable(name string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}

// programName returns the name of a file or a folder, without its extension.
func programName(fsys fs.FS, name string) string {
	if absolute, err := filepath.Abs(name); err == nil && fsys == OS {
		name = absolute // "." has a name too
	}
	name = filepath.Base(name)
	if extension := path.Ext(name); strings.EqualFold(extension, sourceExtension) {
		return strings.TrimSuffix(name, extension)
	}
	return name
}
