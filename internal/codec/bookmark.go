package codec

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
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
