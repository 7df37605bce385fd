package play

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"cep/cmd/internal/program"
	"cep/compiler"
)

// maxText bounds a file that is edited, since all of it is sent and compiled at each pause in typing.
const maxText = 1 << 20

var errTooLong = errors.New("the workbench edits files of up to 1 MiB; move a part to another file, and `import` that")

// A document is a source file that can be edited.
type document struct {
	path   string // where it is saved
	root   string // the program: that path, or a folder that has it
	sample []File

	// isOwn says that a file at the path is this document: the user has named it, or has saved it there.
	isOwn   atomic.Bool
	starter string          // its text until there is such a file
	tables  program.Overlay // the files that an example may read, until it has been saved
}

// read returns the text, and the version of the file that it is from, which is absent for a starter.
func (d *document) read() (text string, _ version, _ error) {
	if !d.isOwn.Load() {
		return d.starter, absent, nil
	}
	file, err := os.Open(d.path)
	if errors.Is(err, fs.ErrNotExist) {
		return d.starter, absent, nil
	} else if err != nil {
		return "", absent, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxText+1))
	switch {
	case err != nil:
		return "", absent, err
	case len(content) > maxText:
		return "", absent, fmt.Errorf("%s: %w", d.path, errTooLong)
	case !utf8.Valid(content):
		return "", absent, fmt.Errorf("%s is not UTF-8 text; save it as that", d.path)
	}
	digest := sha256.Sum256(content)
	return string(content), versionOf(digest[:]), nil
}

// compile compiles the program, with a text in place of the document's file.
func (d *document) compile(text string, o compiler.Options) (*compiler.Program, error) {
	files := program.Overlay{d.path: text}
	if !d.isOwn.Load() {
		maps.Copy(files, d.tables)
	}
	return program.Load(compiler.Compile(files, []string{d.root}, o))
}

// stem returns what the names of the program's tests start with.
func (d *document) stem() string {
	if d.root == d.path {
		return d.path[:len(d.path)-len(".cep")]
	}
	return strings.TrimSuffix(d.root, program.Beneath)
}

// An opening is what the page needs to start on a document.
type opening struct {
	Path    string    `json:"path"`
	Text    string    `json:"text"`
	Version version   `json:"version"`
	Choices []string  `json:"choices"` // the paths of all documents
	Sample  []string  `json:"sample"`
	Run     *overview `json:"run"` // the latest, if there is one
}

func (w *Workbench) opening(r request) (o opening, err error) {
	o = opening{Path: r.document.path}
	for _, d := range w.documents {
		o.Choices = append(o.Choices, d.path)
	}
	for _, file := range r.document.sample {
		o.Sample = append(o.Sample, w.withoutTemporary(file.Path))
	}
	if latest := w.runs.latestOf(r.document); latest != nil {
		o.Run = &latest.overview
	}
	o.Text, o.Version, err = r.document.read()
	return o, err
}
