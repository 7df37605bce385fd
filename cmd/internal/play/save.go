package play

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cep/cmd/internal/cli"
)

// A version is the digest of a file's content.
type version string

const absent version = ""

func versionOf(digest []byte) version { return version(hex.EncodeToString(digest)) }

func versionAt(path string) (version, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return absent, nil
	} else if err == nil && !info.Mode().IsRegular() {
		return absent, fmt.Errorf("cannot write %s: it is a folder, a pipe or a device", path)
	}
	digest := sha256.New()
	err := copyFrom(path, digest)
	return versionOf(digest.Sum(nil)), err
}

func copyFrom(path string, w io.Writer) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

// A plan is the files that one save is to write. Each is a copy of another, most of which are made in its stage.
//
// Nothing is written unless the request has seen every file that would change, at the version that it has now.
// Otherwise the reply lists them, and the page asks the user and sends that list back. That one rule covers a path
// that the user has not been told, a file that was never loaded, and one that an editor has changed meanwhile.
type plan struct {
	stage  string // a temporary folder
	writes []write
}

type write struct {
	Path    string  `json:"path"`
	Version version `json:"version"` // of what is there now

	source string
	next   version // of the source
}

// saved is the reply to a request to save.
type saved struct {
	IsDone  bool    `json:"isDone"`
	Files   []write `json:"files"`   // that have been written, or would be
	Version version `json:"version"` // of the document, if it is done

	// These are for a test.
	Note    string `json:"note,omitempty"`
	Command string `json:"command,omitempty"`
	Output  string `json:"output,omitempty"`
}

func (w *Workbench) saveProgram(r request) (saved, error) {
	return w.save(r, func(*plan) error { return nil })
}

// save saves the document, with whatever else a function adds to the plan.
func (w *Workbench) save(r request, addMore func(*plan) error) (s saved, err error) {
	w.saving.Lock()
	defer w.saving.Unlock()
	var p plan
	if p.stage, err = os.MkdirTemp("", "cep-play-*"); err != nil {
		return s, err
	}
	defer os.RemoveAll(p.stage)
	if err := p.addDocument(r.document, r.Text); err != nil {
		return s, err
	}
	if err := addMore(&p); err != nil {
		return s, err
	}
	if s.Files, err = p.changed(r.document.sample); err != nil {
		return s, err
	}
	if slices.ContainsFunc(s.Files, func(f write) bool { return !r.hasSeen(f) }) {
		return s, nil
	}
	for _, f := range s.Files {
		if err := f.do(); err != nil {
			return s, err
		}
	}
	r.document.isOwn.Store(true)
	s.IsDone, s.Version = true, p.writes[0].next
	return s, nil
}

func (r request) hasSeen(f write) bool {
	seen, ok := r.Seen[f.Path]
	return ok && seen == f.Version
}

// addDocument adds the text, and then the tables that an example would lack.
func (p *plan) addDocument(d *document, text string) error {
	if old, _, _ := d.read(); strings.Contains(old, "\r\n") { // the editor has dropped each \r
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
	}
	err := p.addText(d.path, text)
	for _, path := range slices.Sorted(maps.Keys(d.tables)) {
		if !d.isOwn.Load() && strings.Contains(text, strconv.Quote(path)) {
			err = cmp.Or(err, p.addText(path, d.tables[path]))
		}
	}
	return err
}

func (p *plan) addText(path, text string) error {
	source := filepath.Join(p.stage, strconv.Itoa(len(p.writes)))
	p.add(path, source)
	return os.WriteFile(source, []byte(text), 0o666)
}

func (p *plan) add(path, source string) {
	p.writes = append(p.writes, write{Path: path, source: source})
}

// changed returns the writes that would change anything. It refuses to change a file of the sample, or one that is read-only.
func (p *plan) changed(sample []File) (changed []write, err error) {
	for i := range p.writes {
		f := &p.writes[i]
		if f.Version, err = versionAt(f.Path); err != nil {
			return nil, err
		}
		if f.next, err = versionAt(f.source); err != nil {
			return nil, err
		}
		switch info, err := os.Stat(f.Path); {
		case f.Version == f.next:
			continue
		case err != nil:
		case slices.ContainsFunc(sample, func(s File) bool { return isSameFile(s.Path, f.Path) }):
			return nil, fmt.Errorf("%s is the sample, which the workbench never changes; choose another name", f.Path)
		case info.Mode()&0o200 == 0:
			return nil, fmt.Errorf("%s is read-only", f.Path)
		}
		changed = append(changed, *f)
	}
	return changed, nil
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// do replaces the file at one stroke. It keeps its permissions, and a new one gets those of its source.
func (f write) do() error {
	model, err := os.Stat(f.Path)
	if err != nil {
		model, err = os.Stat(f.source)
	}
	if err := cmp.Or(err, os.MkdirAll(filepath.Dir(f.Path), 0o777)); err != nil {
		return err
	}
	if err := cli.Replace(f.Path, func(w io.Writer) error { return copyFrom(f.source, w) }); err != nil {
		return err
	}
	_ = os.Chmod(f.Path, model.Mode().Perm()|0o200) // some file systems have no permissions
	return nil
}
