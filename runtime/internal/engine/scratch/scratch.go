// Package scratch keeps on disk, for the length of a run, what does not fit in memory.
package scratch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// A File is a temporary file that is made by its first write. The zero value is ready.
type File struct {
	file   *os.File
	linked bool // it still has a name
}

// WriteAt implements io.WriterAt.
func (f *File) WriteAt(p []byte, offset int64) (n int, err error) {
	if f.file == nil {
		if f.file, err = os.CreateTemp("", "cep-"); err != nil {
			return 0, withCure(err)
		}
		// Where an open file may lose its name, not even a kill leaves it behind.
		f.linked = os.Remove(f.file.Name()) != nil
	}
	if n, err = f.file.WriteAt(p, offset); err != nil {
		return n, withCure(err)
	}
	return n, nil
}

func withCure(err error) error { return fmt.Errorf("%w (set TMPDIR to a folder with room)", err) }

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	if f.file == nil {
		return 0, io.EOF
	}
	return f.file.ReadAt(p, offset)
}

// Close removes the file.
func (f *File) Close() error {
	if f.file == nil {
		return nil
	}
	err := f.file.Close()
	if f.linked {
		err = errors.Join(err, os.Remove(f.file.Name()))
	}
	*f = File{}
	return err
}

// bufferMemory is how much a Buffer keeps before it goes to disk: the whole output of most runs.
const bufferMemory = 4 << 20

// A Buffer holds back text of any length. The zero value is ready.
type Buffer struct {
	file    File
	spilled int64
	tail    []byte
}

// Write implements io.Writer.
func (b *Buffer) Write(p []byte) (int, error) {
	b.tail = append(b.tail, p...)
	if len(b.tail) < bufferMemory {
		return len(p), nil
	}
	n, err := b.file.WriteAt(b.tail, b.spilled)
	b.spilled += int64(n)
	b.tail = b.tail[:0]
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

// CopyTo writes all that the buffer holds, in small pieces.
func (b *Buffer) CopyTo(w io.Writer) error {
	tail := io.NewSectionReader(bytes.NewReader(b.tail), 0, int64(len(b.tail)))
	_, err := io.Copy(w, io.MultiReader(io.NewSectionReader(&b.file, 0, b.spilled), tail))
	return err
}

// Close drops what the buffer holds.
func (b *Buffer) Close() error { return b.file.Close() }
