package codec

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A fileText reads a file as UTF-8, and knows how far that has come in the file's own encoding.
type fileText struct {
	wide   encoding.Encoding // nil unless it is UTF-16
	mark   int64             // the size of its byte-order mark
	ended  bool
	r      io.Reader
	offset int64
}

func newFileText(beginning *bufio.Reader, ended bool) *fileText {
	t := &fileText{ended: ended}
	switch first, _ := beginning.Peek(len(byteOrderMark)); {
	case string(first) == byteOrderMark:
		t.mark = int64(len(byteOrderMark))
	case strings.HasPrefix(string(first), "\xff\xfe"):
		t.mark, t.wide = 2, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case strings.HasPrefix(string(first), "\xfe\xff"):
		t.mark, t.wide = 2, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return t
}

// decoded returns the whole text of a file.
func (t *fileText) decoded(r *bufio.Reader) io.Reader {
	_, _ = r.Discard(int(t.mark)) // An error comes again with the next read.
	return t.narrowed(r)
}

func (t *fileText) narrowed(r io.Reader) io.Reader {
	if t.wide == nil {
		return r
	}
	return transform.NewReader(r, t.wide.NewDecoder())
}

// from makes it go on with the file's bytes from an offset.
func (t *fileText) from(r io.Reader, offset int64) {
	if !t.ended {
		r = pausing{r}
	}
	t.r, t.offset = t.narrowed(r), offset
}

func (t *fileText) Read(p []byte) (int, error) {
	n, err := io.ReadFull(t.r, p)
	t.offset += t.sizeOf(p[:n])
	if err == io.ErrUnexpectedEOF { // Only ReadFull's own is an end.
		err = io.EOF
	}
	return n, err
}

// sizeOf returns how many bytes of the file some text stands for. It may start and end inside a character.
func (t *fileText) sizeOf(text []byte) (size int64) {
	if t.wide == nil {
		return int64(len(text))
	}
	const startOfFour = 0xf0 // which takes a pair of surrogates
	for _, b := range text {
		if b >= startOfFour {
			size += 4
		} else if utf8.RuneStart(b) {
			size += 2
		}
	}
	return size
}

// pausing reads what is there so far.
type pausing struct{ io.Reader }

func (p pausing) Read(b []byte) (int, error) {
	n, err := p.Reader.Read(b)
	if errors.Is(err, io.EOF) {
		err = ErrPaused
	}
	return n, err
}
