package cli

import (
	"bytes"
	"io"
)

// FilterLines returns a writer that passes on the lines for which keep returns true, however writes cut them.
// It holds a line back until its line break has come.
func FilterLines(w io.Writer, keep func(line []byte) bool) io.Writer {
	return &lineFilter{out: w, keep: keep}
}

type lineFilter struct {
	out  io.Writer
	keep func(line []byte) bool

	begun, kept []byte
}

func (f *lineFilter) Write(text []byte) (int, error) {
	f.kept = f.kept[:0]
	for piece := range bytes.Lines(text) {
		f.begun = append(f.begun, piece...)
		if piece[len(piece)-1] != '\n' {
			break
		}
		if f.keep(f.begun) {
			f.kept = append(f.kept, f.begun...)
		}
		f.begun = f.begun[:0]
	}
	if len(f.kept) > 0 {
		if _, err := f.out.Write(f.kept); err != nil {
			return 0, err
		}
	}
	return len(text), nil
}
