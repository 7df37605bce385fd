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

	paths                   map[string]bool // of the files, and of the folders with all beneath them
	known                   fileSet
	folders                 []string // the plain ones among the program's paths
	count                   int      // of the files
	sourceBytes, tableBytes int
}

func (l *loader) loadAll(paths []string) error {
	if len(paths) == 0 {
		return errors.New("no program was given")
	}
	l.paths, l.known = map[string]bool{}, fileSet{}
	for _, name := range paths {
		name = filepath.ToSlash(name)
		load := l.loadPath
		if info, err := fs.Stat(l.fsys, name); err == nil && info.IsDir() && path.Base(name) != beneath {
			load = l.loadFolder
		}
		if err := load(name); err != nil {
			return err
		}
	}
	return nil
}

// loadPath loads what an import may name: a file, or a folder with all beneath it.
func (l *loader) loadPath(name string) error {
	folder, deep := cutBeneath(name)
	if !deep {
		return l.load(name)
	}
	if l.paths[path.Clean(name)] {
		return nil // each of a thousand files may import it
	}
	l.paths[path.Clean(name)] = true
	names, err := search(l.fsys, folder, maxFolders)
	if err != nil {
		return err
	}
	if names == nil {
		return fmt.Errorf("there is no %s file in the folder %s or beneath it", sourceExtension, folder)
	}
	return l.loadEach(names)
}

// loadFolder loads the files directly in a folder.
func (l *loader) loadFolder(folder string) error {
	names, _, err := list(l.fsys, folder)
	if err != nil {
		return err
	}
	if names != nil {
		l.folders = append(l.folders, folder)
		return l.loadEach(names)
	}
	if deeper, _ := search(l.fsys, folder, glanceFolders); deeper != nil {
		return fmt.Errorf("the folder %s has no %s file of its own; %s takes those beneath it, such as %q",
			folder, sourceExtension, path.Join(folder, beneath), deeper[0])
	}
	return fmt.Errorf("the folder %s has no %s file", folder, sourceExtension)
}

func (l *loader) loadEach(names []string) error {
	for _, name := range names {
		if err := l.load(name); err != nil {
			return err
		}
	}
	return nil
}

// warnOfLeftOut tells of the source files beneath the plain folders that nothing has brought in.
func (l *loader) warnOfLeftOut() {
	const named, lineBytes = 3, 200
	for _, folder := range l.folders {
		names, _ := search(l.fsys, folder, glanceFolders) // what it cannot reach is no part of the program
		names = slices.DeleteFunc(names, func(name string) bool {
			info, err := fs.Stat(l.fsys, name)
			return err != nil || !info.Mode().IsRegular() || l.paths[name] || l.known.has(info)
		})
		if len(names) == 0 {
			continue
		}
		listing := strings.Join(names[:min(len(names), named)], ", ")
		if len(names) > named {
			listing += fmt.Sprintf(" and %d more", len(names)-named)
		}
		start, _ := read(l.fsys, names[0], lineBytes) // it is only shown
		l.diags.Add(diag.FilesLeftOut, diag.NewFile(names[0], string(start)).Line(1), "the folder `%s` leaves out %s", folder, listing).
			Helpf("write `%s` for the folder with all beneath it", path.Join(folder, beneath))
	}
}

func (l *loader) load(name string) error {
	isNew, err := l.visit(name)
	if err != nil || !isNew {
		return err
	}
	text, err := read(l.fsys, name, parser.MaxFileBytes) // the parser refuses more
	if err != nil {
		return err
	}
	if bytes.HasPrefix(text, []byte("CEPX")) {
		return fmt.Errorf("%s is already compiled; give its %s files", name, sourceExtension)
	}
	l.sourceBytes += len(text)
	if l.sourceBytes > maxSourceBytes || l.count > maxFiles {
		return fmt.Errorf("with %s the program is beyond its limit of %d files and %d MiB", name, maxFiles, maxSourceBytes>>20)
	}
	file, diags := parser.Parse(diag.NewFile(name, string(text)))
	l.diags = append(l.diags, diags...)
	for _, decl := range file.Decls {
		if i, ok := decl.(*ast.Import); ok && l.sourceBytes <= maxSourceBytes && l.count <= maxFiles {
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
	l.count++
	return l.known.add(info), nil
}

func (l *loader) importFile(text *ast.Text) {
	name := locate(text)
	err := l.loadPath(name)
	if err == nil {
		return
	}
	l.lostFile = true
	d := l.diags.Add(diag.UnreadableFile, text.Span, "%v", err).Helpf("`import` takes the path of a %s file, relative to this one", sourceExtension)
	if _, err := fs.Stat(l.fsys, name+sourceExtension); err == nil {
		d.Helpf("did you mean %q?", text.Value+sourceExtension)
	} else if info, err := fs.Stat(l.fsys, name); err == nil && info.IsDir() {
		d.Helpf("for the folder with all beneath it, write %q", strings.TrimRight(text.Value, "/")+"/"+beneath)
	}
}

func (l *loader) readTable(text *ast.Text) (name string, data []byte, err error) {
	name = locate(text)
	data, err = read(l.fsys, name, maxTableBytes-l.tableBytes)
	l.tableBytes += len(data)
	if l.tableBytes > maxTableBytes {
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
	name, _ = cutBeneath(filepath.ToSlash(name))
	if absolute, err := filepath.Abs(name); err == nil && fsys == OS {
		name = absolute // "." has a name too
	}
	name = filepath.Base(name)
	if extension := path.Ext(name); strings.EqualFold(extension, sourceExtension) {
		return strings.TrimSuffix(name, extension)
	}
	return name
}
