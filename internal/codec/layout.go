package codec

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// maxJudged is how many objects are looked at, to tell JSON Lines from objects that wrap rows.
const maxJudged = 100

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
	// An array of rows starts with [{ or [] or [null. A header of CSV may start with a bracket too.
	if first == '[' && (second == '{' || second == ']' || second == 'n' && in.has(next+1) && in.ahead[next+1] == 'u') {
		sp.framer = &valueFramer{wrapper: newWrapper(s)}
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
	newline := sp.input.newlineOfLog(start)
	// A log that was emptied while its writer had it open starts with NULs.
	if first, _ := sp.input.line(start, newline); isBinary(strings.TrimLeft(first, "\x00")) {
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
		line, next = sp.input.line(next, newline)
		if strings.TrimSpace(line) == "" {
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
			all = append(all, h)
			if len(s.types) == 0 {
				continue
			}
			if h.bind(s) {
				return sp.useHeader(h, newline)
			}
			if nearest == nil || h.isNearerThan(nearest) {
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
	in, wr := sp.input, newWrapper(s)
	o, end := sp.outlineAt(s, start)
	switch {
	case sp.isLoneWrapper(wr, o, start, end):
		offset, err := o.rowsOffset()
		sp.framer, sp.window.element = &valueFramer{wrapper: wr, inWrapper: true}, 1
		sp.skip(start+offset, bytes.Count(in.ahead[:start+offset], []byte("\n")))
		return err
	case o.err == nil && sp.hasOnlyWrappers(wr, o, start, end):
		sp.framer = &valueFramer{wrapper: wr}
		return nil
	case o.err != nil:
		_, end = in.nonSpace(start + 1) // of a damaged object, only a brace alone on its line says that it is spread out
	}
	if bytes.IndexByte(in.ahead[start:end], newline) >= 0 {
		sp.framer = &valueFramer{}
	}
	return nil
}

func (sp *Splitter) outlineAt(s *Schema, start int) (_ *outline, end int) {
	tokens := newTokenizer(&peeker{sp.input, start})
	o := outlineObject(tokens, s.root)
	return o, start + int(tokens.InputOffset())
}

// isLoneWrapper reports whether an object wraps rows, and is all of the stream that can be seen. It cannot be JSON Lines,
// so its names decide, even if it would be a good row too. But where the schema reads no names, they say nothing.
func (sp *Splitter) isLoneWrapper(wr *wrapper, o *outline, start, end int) bool {
	if !o.seemsToWrap(linesFileName.MatchString(sp.source.Name)) {
		return false
	}
	if o.err != nil {
		return true
	}
	isNamed := len(wr.schema.types) == 0 || slices.ContainsFunc(o.arrays, func(a outlinedArray) bool { return a.known > 0 })
	if !isNamed && wr.judge(o, borrow(sp.input.ahead[start:end])) == isRow {
		return false
	}
	_, next := sp.input.nonSpace(end)
	return !sp.input.has(next)
}

// hasOnlyWrappers reports whether some of the stream's first objects hold rows, and none is one.
func (sp *Splitter) hasOnlyWrappers(wr *wrapper, o *outline, start, end int) bool {
	in, holders, enough := sp.input, 0, maxJudged
	bare := true // each that holds no rows is an empty array and nothing else, and so no bad row
	if sp.source.Live {
		enough = 2 // since their rows wait meanwhile
	}
	for range maxJudged {
		switch wr.judge(o, borrow(in.ahead[start:end])) {
		case isRow:
			return holders > 0 && o.err != nil
		case holdsRows:
			holders++
		case holdsNone:
			bare = bare && o.members == 1
		}
		if holders == enough || o.err != nil {
			break
		}
		start = in.afterMark(end)
		if at(borrow(in.ahead), start) != '{' {
			break
		}
		o, end = sp.outlineAt(wr.schema, start)
	}
	return holders > 0 || bare
}
