package play

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cep/cmd/internal/golden"
	"cep/cmd/internal/infer"
	"cep/cmd/internal/program"
	"cep/examples"
	"cep/lang/diag"
	"cep/lang/format"
)

const (
	// maxEntries bounds the search for the files of a program that is a folder.
	maxEntries = 200_000
	// maxInferred is how much of each file the declarations are inferred from, so that the page opens at once.
	maxInferred = 4 << 20
	// firstExample is the one that the README starts with.
	firstExample = "logins.cep"
)

// blank starts a program for which there is no sample.
const blank = `event Reading {
  sensor: string @key
  at:     time   @time
  value:  float
}

rule high {
  on r: Reading(r.value > 100)
  emit High { value: r.value }
}
`

// ownDocuments returns the files of a program that the user has named, or else the one that is inferred from a sample.
func ownDocuments(root string, sample []File) ([]*document, error) {
	if root == "" {
		name, _, _ := strings.Cut(filepath.Base(sample[0].Path), ".")
		root = cmp.Or(name, "rules") + ".cep"
		d := &document{path: root, root: root, sample: sample}
		return []*document{d}, d.infer()
	}
	root = filepath.ToSlash(root)
	info, err := os.Stat(root)
	if !program.IsSource(root) || err == nil && info.IsDir() {
		return folderDocuments(root, sample)
	}
	d := &document{path: path.Clean(root), root: path.Clean(root), sample: sample, starter: blank}
	d.isOwn.Store(true)
	if sample == nil {
		d.sample = sampleAt(d.stem())
	}
	if errors.Is(err, fs.ErrNotExist) && d.sample != nil {
		return []*document{d}, d.infer()
	}
	return []*document{d}, nil
}

func folderDocuments(root string, sample []File) (documents []*document, err error) {
	paths, err := program.Sources(root, maxEntries)
	if err == nil && paths == nil {
		err = fmt.Errorf("there is no .cep file in %s", root)
	}
	for _, path := range paths {
		d := &document{path: path, root: root, sample: sample}
		d.isOwn.Store(true)
		documents = append(documents, d)
	}
	return documents, err
}

// sampleAt returns the input that `cep test` would run a program on, such as x.jsonl for x.cep, if there is one.
func sampleAt(stem string) []File {
	if files, _ := golden.Inputs(stem); len(files) > 0 {
		return []File{{Path: files[0]}}
	}
	return nil
}

// infer makes a starter from the sample. If that takes several channels, it gives each file its own.
func (d *document) infer() error {
	var inputs []infer.Input
	for _, f := range d.sample {
		file, err := os.Open(f.Path)
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		inputs = append(inputs, infer.Input{
			Name: f.Path, Channel: f.Channel, Reader: io.LimitReader(file, maxInferred), Partial: info.Size() > maxInferred,
		})
	}
	text, channelOf, err := infer.Starter(inputs)
	if err != nil {
		return err
	}
	for i, f := range d.sample {
		d.sample[i].Channel = cmp.Or(f.Channel, channelOf[f.Path])
	}
	d.starter, err = format.Source(diag.NewFile(d.path, text))
	return err
}

// exampleDocuments returns the examples, which are saved in the current folder. A run needs files,
// so their samples are unpacked in a folder.
func exampleDocuments(folder string) (documents []*document, err error) {
	files, tables := examples.Files(), program.Overlay{}
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(files, name)
		switch {
		case err != nil:
		case name == firstExample:
			documents = slices.Insert(documents, 0, &document{path: name, starter: string(text)})
		case program.IsSource(name):
			documents = append(documents, &document{path: name, starter: string(text)})
		case path.Dir(name) != ".":
			tables[name] = string(text)
		default:
			err = os.WriteFile(filepath.Join(folder, name), text, 0o666)
		}
		return err
	})
	for _, d := range documents {
		d.root, d.tables = d.path, tables
		d.sample = sampleAt(filepath.Join(folder, d.stem()))
	}
	return documents, err
}
