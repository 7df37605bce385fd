// Package play is the workbench: a local page on which a program is edited, and run on a sample at each edit.
//
// The page holds the text, and sends all of it with each request about it. Checking, completing and formatting
// depend on nothing else, so they take no lock and never wait for a run.
//
// A run is that of `cep run`, with temporary files for its output. The workbench keeps the latest that succeeded, and
// the results of the one before it. Each list on the page is read from those files, or from the sample, a page at a time.
// All work belongs to a request and ends with it, so the page cancels a run by dropping the request.
//
// Only save.go writes where the user would see it, and only paths that are made here and that the page has been told.
package play

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"cep/cmd/internal/cli"
	"cep/compiler"
	"cep/runtime/replay"
)

// Options say what is edited and how it is run.
type Options struct {
	Program string // a source file, a folder or FOLDER/...; if empty, the program is inferred, or is one of the examples
	Sample  []File
	Set     compiler.Settings
	Run     replay.Options // without inputs and writers
}

// A Workbench answers the page. It must be closed.
type Workbench struct {
	options   Options
	documents []*document // the first is opened first
	unpacked  string      // the temporary folder of the examples' samples, if it is those that are open
	runs      runs
	rowCounts sync.Map // of the files that have been read to their end, by stamp
	saving    sync.Mutex
}

// Open finds what there is to edit. The program may have mistakes, but the sample must be there.
func Open(o Options) (*Workbench, error) {
	w := &Workbench{options: o}
	if err := w.open(); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *Workbench) open() (err error) {
	o := w.options
	for _, file := range o.Sample {
		if err := file.check(); err != nil {
			return err
		}
	}
	if o.Program != "" || o.Sample != nil {
		w.documents, err = ownDocuments(o.Program, o.Sample)
	} else if w.unpacked, err = os.MkdirTemp("", "cep-play-*"); err == nil {
		w.documents, err = exampleDocuments(w.unpacked)
	}
	if err != nil {
		return err
	}
	first := w.documents[0]
	text, _, err := first.read()
	if err != nil {
		return err
	}
	_, err = first.compile(text, compiler.Options{Set: &o.Set})
	if _, ok := errors.AsType[*compiler.SettingError](err); ok {
		return cli.Usagef("--set %w", err)
	}
	return nil
}

// Close removes the temporary files.
func (w *Workbench) Close() {
	w.runs.close()
	if w.unpacked != "" {
		_ = os.RemoveAll(w.unpacked) // the system will, in time
	}
}

// document returns the one with a path, or the first if that is empty.
func (w *Workbench) document(path string) (*document, error) {
	path = cmp.Or(path, w.documents[0].path)
	i := slices.IndexFunc(w.documents, func(d *document) bool { return d.path == path })
	if i < 0 {
		return nil, fmt.Errorf("%.80q is not open in this workbench, which has %s", path, w.documents[0].path)
	}
	return w.documents[i], nil
}

// withoutTemporary takes the temporary folder out of a text that may name an example's sample.
func (w *Workbench) withoutTemporary(text string) string {
	if w.unpacked == "" {
		return text
	}
	return strings.ReplaceAll(text, w.unpacked+string(filepath.Separator), "")
}
