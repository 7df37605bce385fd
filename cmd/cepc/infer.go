package main

import (
	"io"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/infer"
	"cep/internal/codec"
	"cep/lang/diag"
	"cep/lang/format"
)

type inferCmd struct {
	Files []string `arg:"" name:"file" help:"Samples in JSON, CSV or the text of a log: files, folders, or - for standard input."`
}

func (inferCmd) Example() string { return "cepc infer logins.csv > logins.cep" }

func (c inferCmd) Run(streams cli.Streams) error {
	paths, err := expandFolders(c.Files)
	if err != nil {
		return err
	}
	var inputs []infer.Input
	for _, path := range paths {
		name, sample, err := openInput(path, streams.In)
		if err != nil {
			return err
		}
		defer sample.Close()
		inputs = append(inputs, infer.Input{Name: name, Reader: sample})
	}
	declarations, err := infer.Declarations(inputs)
	if err != nil {
		return err
	}
	text, err := format.Source(diag.NewFile("<inferred>", declarations))
	if err != nil {
		return err
	}
	_, err = io.WriteString(streams.Out, text)
	return err
}

// expandFolders puts the data files of each folder in its place.
func expandFolders(paths []string) (files []string, err error) {
	for _, path := range paths {
		inside := []string{path}
		if path != "-" {
			if inside, _, err = codec.DataFiles(path); err != nil {
				return nil, err
			}
		}
		files = append(files, inside...)
	}
	return files, nil
}
