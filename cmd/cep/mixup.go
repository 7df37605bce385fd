package main

import (
	"path/filepath"
	"slices"
	"strings"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/program"
)

// Validate refuses a second program among the files. Kong calls it before the command runs,
// so the first program is not blamed for names that the second declares.
func (f *fileFlags) Validate() error { return refuseProgram(f.Files) }

// Validate refuses a second program among the sources.
func (c *serveCmd) Validate() error { return refuseProgram(c.Sources) }

func refuseProgram(inputs []string) error {
	i := slices.IndexFunc(inputs, hasProgramName)
	if i < 0 {
		return nil
	}
	return cli.Usagef("%s is a program, and cannot be input; to run several files as one program, name their folder, or let one `import` the others", inputs[i])
}

// hasProgramName reports whether an argument is a .cep file, a .cepx file or FOLDER/..., by its name alone.
func hasProgramName(arg string) bool {
	if strings.Contains(arg, "://") { // a topic may have any name
		return false
	}
	return program.IsSource(arg) || strings.EqualFold(filepath.Ext(arg), ".cepx") || filepath.Base(arg) == "..."
}
