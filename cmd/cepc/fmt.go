package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/program"
	"cep/lang/diag"
	"cep/lang/format"
	"cep/lang/parser"
)

type fmtCmd struct {
	Paths []string `arg:"" name:"path" help:"Files, folders to search for .cep files, or - to copy standard input to standard output."`
	Check bool     `help:"Change nothing. List the files that would change, and exit with 1 if there are any."`
}

func (fmtCmd) Example() string { return "cepc fmt rules/" }

// Run goes on after a file that does not parse, and leaves that file alone.
func (c fmtCmd) Run(streams cli.Streams) error {
	files, err := findSources(c.Paths)
	if err != nil {
		return err
	}
	var mistakes diag.List
	var outcome error
	for _, path := range files {
		err := c.format(path, streams)
		if list, ok := errors.AsType[diag.List](err); ok {
			mistakes = append(mistakes, list...)
		} else if errors.Is(err, cli.ErrFindings) {
			outcome = err
		} else if err != nil {
			return err
		}
	}
	if mistakes != nil {
		return mistakes
	}
	return outcome
}

func (c fmtCmd) format(path string, streams cli.Streams) error {
	file, err := readSource(path, streams.In)
	if err != nil {
		return err
	}
	text, err := format.Source(file)
	switch {
	case err != nil:
		return err
	case path == "-" && !c.Check:
		_, err = io.WriteString(streams.Out, text)
		return err
	case text == file.Text:
		return nil
	case c.Check:
		fmt.Fprintln(streams.Out, file.Name)
		return cli.ErrFindings
	}
	return cli.Rewrite(path, []byte(text))
}

func readSource(path string, stdin io.Reader) (*diag.File, error) {
	name, file, err := openInput(path, stdin)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, parser.MaxFileBytes+1)) // the parser refuses the extra byte
	return diag.NewFile(name, string(text)), err
}

// findSources replaces each folder by the .cep files at any depth in it, hidden ones aside.
func findSources(paths []string) ([]string, error) {
	var files []string
	for _, root := range paths {
		if root = cli.Folder(root); !isFolder(root) {
			files = append(files, root)
			continue
		}
		before := len(files)
		err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
			hidden := err == nil && name != "." && strings.HasPrefix(entry.Name(), ".")
			switch {
			case hidden && entry.IsDir():
				return fs.SkipDir
			case err == nil && !hidden && !entry.IsDir() && program.IsSource(name):
				files = append(files, filepath.Join(root, name))
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", root, err)
		}
		if len(files) == before {
			return nil, fmt.Errorf("%s has no .cep files", root)
		}
	}
	return files, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return path != "-" && err == nil && info.IsDir()
}
