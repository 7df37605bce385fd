package codec

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrPaused says that a file which may still grow has no more whole rows.
var ErrPaused = errors.New("there are no more whole rows yet")

// A Bookmark is a place between two rows of a file. The zero Bookmark is its start.
type Bookmark struct {
	Offset    int64 `json:"offset,omitempty"` // in bytes, as the file encodes its text
	Line      int64 `json:"line,omitempty"`
	Element   int64 `json:"element,omitempty"` // of the next row, inside an array
	InWrapper bool  `json:"wrapped,omitempty"`
	Single    int64 `json:"single,omitempty"` // as csvFramer.singleUntil
}

// A FileSplitter cuts what a growing file holds now into chunks, from a bookmark on.
type FileSplitter struct {
	*Splitter
	text *fileText
}

// SplitFile tells a file's layout from its beginning, as if it had read all of it, and goes on from a bookmark.
// Read returns the file's bytes from an offset. Unless the file has ended, a row that is not whole is left,
// and Next returns [ErrPaused] in place of io.EOF.
func SplitFile(read func(offset int64) io.Reader, s *Schema, source Source, at Bookmark, ended bool) (*FileSplitter, error) {
	beginning := bufio.NewReader(read(0))
	text := newFileText(beginning, ended)
	in := &input{r: text.decoded(beginning), release: func() {}}
	sp := &Splitter{source: source, input: in, window: window{line: 1}, yearRule: source.yearRule()}
	in.has(headSize)
	if !ended {
		in.dropHalfLine()
	}
	if !ended && at.Offset == 0 && in.isHalfObject() {
		return nil, ErrPaused
	}
	if err := sp.findLayout(s); err != nil {
		return nil, sp.placed(err)
	}
	if at.Offset > 0 {
		sp.resume(at)
	} else {
		aboveRows := make([]byte, sp.offset)
		if _, err := io.ReadFull(text.decoded(bufio.NewReader(read(0))), aboveRows); err != nil {
			return nil, sp.placed(err)
		}
		at.Offset = text.mark + text.sizeOf(aboveRows)
	}
	text.from(read(at.Offset), at.Offset)
	sp.input, sp.offset = &input{r: text, release: in.release}, at.Offset
	return &FileSplitter{sp, text}, nil
}

// dropHalfLine hides a last line that is still being written, which might pass for a header or for a damaged row.
func (in *input) dropHalfLine() {
	in.line(0, in.newlineOfLog(0))
	if errors.Is(in.err, io.EOF) && !jsontext.Value(in.ahead).IsValid() {
		in.ahead = in.ahead[:bytes.LastIndexAny(in.ahead, "\r\n")+1]
	}
}

// isHalfObject reports whether all that there is so far is the beginning of an object, which may turn out a row or a wrapper.
func (in *input) isHalfObject() bool {
	if first, _ := in.nonSpace(0); first != '{' || !errors.Is(in.err, io.EOF) {
		return false
	}
	return errors.Is(newTokenizer(bytes.NewReader(in.ahead)).SkipValue(), io.ErrUnexpectedEOF)
}

func (sp *Splitter) resume(at Bookmark) {
	sp.window = window{line: at.Line}
	switch f := sp.framer.(type) {
	case *csvFramer:
		f.singleUntil = at.Single
	case *valueFramer:
		sp.window.element, f.inWrapper = at.Element, at.InWrapper && f.wrapper != nil
	}
}

// Bookmark returns the place after the chunk that Next has just filled.
func (sp *FileSplitter) Bookmark() Bookmark {
	at := Bookmark{Offset: sp.text.offset - sp.text.sizeOf(sp.rest), Line: sp.window.line, Element: sp.window.element}
	switch f := sp.framer.(type) {
	case *csvFramer:
		at.Single = f.singleUntil
	case *valueFramer:
		at.InWrapper = f.inWrapper
	}
	return at
}

// HasHalfRow reports whether the file paused inside a row.
func (sp *FileSplitter) HasHalfRow() bool { return !isBlank(borrow(sp.rest)) }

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

// DropBefore takes from a chunk all rows above its first event that is not before a time, and reports whether there is one.
func (d *Decoder) DropBefore(c *Chunk, time int64) bool {
	for row := range d.Decode(c) {
		if row.Kind != Event || row.Time < time {
			continue
		}
		start := int32(row.Offset - c.offset)
		c.spans = slices.DeleteFunc(c.spans, func(s span) bool { return s.end <= start })
		c.spans[0].start, c.spans[0].line = start, row.Line
		return true
	}
	return false
}
