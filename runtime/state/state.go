// Package state works on state files, which hold a program, its clock, all its state and its place in each input,
// and says what an edit of a program does to its state.
package state

import (
	"errors"
	"io"
	"os"

	"cep/runtime/internal/engine/statefile"
)

// Magic is how every state file starts.
const Magic = statefile.Magic

// A UsageError blames what was asked for, such as a name to reset that the program lacks.
type UsageError struct{ error }

// OpenFile opens a state file. A path that is a pipe, or is `-`, gets a [UsageError] and is not waited for.
func OpenFile(path string) (*os.File, error) {
	file, err := statefile.OpenPath(path)
	if _, blamed := errors.AsType[statefile.PathError](err); blamed {
		return nil, UsageError{err}
	}
	return file, err
}

// Edits say what may be lost when state goes to an edited program. With the zero value, all that cannot be kept goes.
type Edits struct {
	Reset []string // the rules, states and tables that start empty on purpose
	// Approve is called if anything else that holds state would be lost. If it fails, nothing is changed.
	Approve func() error
	// List is told what is lost, before Approve is called.
	List io.Writer
}
