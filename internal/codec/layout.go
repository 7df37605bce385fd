package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

var (
	jsonFileName  = regexp.MustCompile(`(?i)\.(jsonl?|ndjson)(\.gz|\.zst)?$`)
	linesFileName = regexp.MustCompile(`(?i)\.(jsonl|ndjson)(\.gz|\.zst)?$`)
)

// findLayout looks ahead to choose a framer. The text decides, and the name only if that starts as nothing should.
func (sp *Splitter) findLayout(s *Schema) error {
	in := sp.input
	first, start := in.nonSpace(0)
	if s.text != nil {
		return sp.useLines(start)
	}
	second, next := in.nonSpace(start + 1)
	if first == '[' && (second == '{' || second == ']' || second == 'n' && in.has(next+1) && in.ahead[next+1] == 'u') {
		sp.framer = &valueFramer{}
		return nil
	}
	newline := in.newline(start)
	sp.framer = lineFramer{newline}
	switch {
	case first == '{':
		return sp.findObjectLayout(s, start, newline)
	case !in.has(start), first == '[' && second == '[', jsonFileName.MatchString(sp.source.Name):
		return nil
	}
	return sp.findHeader(s, newline)
}

// useLines takes each line of a log as a row.
func (sp *Splitter) useLines(start int) error {
	newline := sp.input.newline(start)
	if first, _ := sp.input.line(start, newline); isBinary(first) {
		return errBinary
	}
	sp.framer = lineFramer{newline}
	return nil
}

// skip passes over the first bytes of the stream, which hold so many line breaks.
func (sp *Splitter) skip(size, breaks int) {
	sp.input.ahead = sp.input.ahead[size:]
	sp.offset, sp.window.line = int64(size), int64(1+breaks)
}

// findHeader takes as the header the first line that names the schema's columns. What is above it is a title.
func (sp *Splitter) findHeader(s *Schema, newline byte) error {
	var nearest *header
	var all []*header
	tried := separators
	for n, next := 1, 0; n <= maxTitleLines && sp.input.has(next); n++ {
		var line string
		if line, next = sp.input.line(next, newline); strings.TrimSpace(line) == "" {
			continue
		}
		if line[0] == '{' && jsontext.Value(line).IsValid() && len(all) <= len(separators) {
			return nil // JSON Lines whose first line is damaged
		}
		if separator, ok := declaredSeparator(line); ok {
			tried = separator
			continue
		}
		for _, h := range headerCandidates(line, tried) {
			h.line, h.end = n, next
			if all = append(all, h); len(s.types) == 0 {
				continue
			}
			if h.bind(s) {
				return sp.useHeader(h, newline)
			}
			if nearest == nil || h.found > nearest.found || h.found == nearest.found && len(nearest.names) == 1 && len(h.names) > 1 {
				nearest = h
			}
		}
	}
	switch err := sp.input.err; {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(all) == 0:
		return errors.New("there is no header: no line is JSON, or names with , ; | or tabs between them")
	case nearest == nil:
		nearest = likeliestHeader(all)
	}
	switch {
	case isBinary(all[0].text) || isBinary(nearest.text):
		return errBinary
	case len(s.types) == 0:
		return sp.useHeader(nearest, newline)
	}
	return lineError{int64(nearest.line), nearest.refusal(s)}
}

func (sp *Splitter) useHeader(h *header, newline byte) error {
	if h.ambiguous != nil {
		return lineError{int64(h.line), h.ambiguous}
	}
	sp.header, sp.framer = h, &csvFramer{newline: newline, separator: h.separator}
	sp.skip(h.end, h.line)
	return nil
}

// findObjectLayout tells whether the object at start is the first row, on a line or on several, or wraps an array of rows.
func (sp *Splitter) findObjectLayout(s *Schema, start int, newline byte) error {
	in := sp.input
	o, end := sp.outlineAt(s, start)
	if sp.isWrapper(s, o, start, end) {
		return sp.useWrapper(s, o, start)
	}
	_, second := in.nonSpace(start + 1)
	if o.err != nil {
		end = second // of a damaged object, only a brace alone on its line says that it is spread out
	}
	if bytes.IndexByte(in.ahead[start:end], newline) >= 0 {
		sp.framer = &valueFramer{}
	}
	return nil
}

func (sp *Splitter) outlineAt(s *Schema, start int) (_ *outline, end int) {
	tokens := newTokenizer(&peeker{sp.input, start})
	o := outlineObject(tokens, s.root, false)
	return o, start + int(tokens.InputOffset())
}

// isWrapper tells whether the object between start and end wraps rows. One whose array is empty leaves it to the next.
func (sp *Splitter) isWrapper(s *Schema, o *outline, start, end int) bool {
	in, array := sp.input, o.rows().name
	for o.rows().name == array {
		switch object := in.ahead[start:end]; {
		case o.leavesTimeToElements(s, object):
			return true
		case !o.wraps(linesFileName.MatchString(sp.source.Name)):
			return false
		case o.err != nil || o.isNoRow(s, object):
			return true
		}
		if _, start = in.nonSpace(end); !in.has(start) {
			return true
		}
		if len(o.arrays) > 0 || in.ahead[start] != '{' {
			return false
		}
		o, end = sp.outlineAt(s, start)
	}
	return false
}

func (sp *Splitter) useWrapper(s *Schema, o *outline, start int) error {
	if len(o.arrays) > 1 {
		return fmt.Errorf("the object has more than one array of objects (%s and %s); give cep one of them alone",
			quoted(o.arrays[0].name), quoted(o.arrays[1].name))
	}
	start += o.rows().offset + len("[")
	sp.framer, sp.window.element = &valueFramer{wrapper: &wrapper{s.root, o.rows().name}, inWrapper: true}, 1
	sp.skip(start, bytes.Count(sp.input.ahead[:start], []byte("\n")))
	return nil
}
