package codec

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"cep/internal/logline"
)

const (
	separators = ",;\t|"
	// maxTitleLines is how far down the header is looked for. Reports have a handful of lines above theirs.
	maxTitleLines = 100
	// maxColumns is four times what a spreadsheet holds.
	maxColumns = 1 << 16
)

// A header is a line of a CSV file, taken as the names of its columns.
type header struct {
	text      string
	line      int
	end       int // the offset of the next line
	separator byte
	names     []string
	columns   []int                 // for each cell of the schema, or -1
	found     int                   // how many cells have a column
	lacking   map[*rowType]*Problem // the types for which a column is absent
	ambiguous error
}

// headerCandidates returns the ways in which a line splits into names, the widest first.
func headerCandidates(line, separators string) []*header {
	var candidates []*header
	for _, separator := range []byte(separators) {
		names, err := splitCSV(nil, line, separator, maxColumns)
		if err != nil || len(names) > maxColumns {
			continue
		}
		var room arena
		for i, name := range names {
			names[i] = strings.TrimSpace(room.cellText(name))
		}
		candidates = append(candidates, &header{text: line, separator: separator, names: names})
	}
	slices.SortStableFunc(candidates, func(a, b *header) int { return len(b.names) - len(a.names) })
	return candidates
}

// declaredSeparator reads the line with which Excel is told a file's separator.
func declaredSeparator(line string) (string, bool) {
	line = strings.TrimPrefix(line, `"`)
	if len(line) < len("sep=;") || !strings.EqualFold(line[:4], "sep=") || line[4] >= utf8.RuneSelf || line[4] == '"' ||
		strings.Trim(line[5:], separators+`" `) != "" {
		return "", false
	}
	return line[4:5], true
}

// bind finds the schema's columns, and reports whether the line will do as the header.
// On a channel of several types a file may hold only some of them, so one whole type is enough.
func (h *header) bind(s *Schema) bool {
	h.columns = make([]int, len(s.sources))
	for i, from := range s.sources {
		h.columns[i] = -1
		if i != clockCell && from != "" {
			h.columns[i] = h.find(from)
		}
		if h.columns[i] >= 0 {
			h.found++
		}
	}
	for _, t := range s.types {
		if absent := h.absent(s, t); len(absent) > 0 {
			if h.lacking == nil {
				h.lacking = map[*rowType]*Problem{}
			}
			h.lacking[t] = &Problem{Cause: fmt.Sprintf("the header has no column %s, which %s declares", quoted(absent[0]), t.Name)}
		}
	}
	return len(h.lacking) < len(s.types)
}

// isNearerThan reports whether h has more of the schema's columns than another line, or as many and is the first to split at all.
func (h *header) isNearerThan(other *header) bool {
	return h.found > other.found || h.found == other.found && len(other.names) == 1 && len(h.names) > 1
}

// find returns the column with a name, in another letter case if there is none with the same.
func (h *header) find(name string) int {
	name = strings.TrimSpace(name)
	for _, same := range []func(string) bool{
		func(other string) bool { return other == name },
		func(other string) bool { return strings.EqualFold(other, name) },
	} {
		if i := slices.IndexFunc(h.names, same); i >= 0 {
			if j := slices.IndexFunc(h.names[i+1:], same); j >= 0 {
				h.ambiguous = fmt.Errorf("columns %d and %d are both named %s; rename one", i+1, i+j+2, quoted(name))
			}
			return i
		}
	}
	return -1
}

// absent lists the columns that a type needs and the header lacks.
func (h *header) absent(s *Schema, t *rowType) []string {
	var names []string
	if s.tagCell >= 0 && h.columns[s.tagCell] < 0 {
		names = append(names, s.tagField)
	}
	if t.pattern != nil && h.columns[t.pattern.cell] < 0 {
		names = append(names, t.PatternCell)
	}
	for _, f := range t.read {
		if from := s.sources[f.cell]; h.columns[f.cell] < 0 && !h.doesWithout(f, from) && !slices.Contains(names, from) {
			names = append(names, from)
		}
	}
	return names
}

// doesWithout reports whether a field needs no column of its own.
func (h *header) doesWithout(f *field, from string) bool {
	return f.wholeRow || from == receivedName || f.typ.Optional && isMetadata(from) ||
		f.owner.captures(f.cell) || f.gather != nil && h.columns[f.gather.array] >= 0
}

var errBinary = errors.New("this is not text, but binary data (such as a workbook, or compression other than gzip and zstd) " +
	"or UTF-16 with no byte-order mark; save it as CSV or JSON in UTF-8")

func isBinary(line string) bool {
	return strings.Contains(line, "\x00") || strings.HasPrefix(line, "PK\x03\x04")
}

// refusal says why the line that came nearest is not the header.
func (h *header) refusal(s *Schema) error {
	t := slices.MinFunc(s.types, func(a, b *rowType) int { return len(h.absent(s, a)) - len(h.absent(s, b)) })
	absent := h.absent(s, t)
	cure := "its columns are " + listed(h.names)
	log := logline.Guess(h.text)
	near := slices.IndexFunc(h.names, func(name string) bool { return looseName(name) == looseName(absent[0]) })
	switch {
	case near >= 0:
		cure = fmt.Sprintf("@from(%s) would read the column of that name", quoted(h.names[near]))
	case log != "":
		cure = fmt.Sprintf("the line looks like one of a log, which a channel with `format %q` would read", log)
	case !utf8.ValidString(h.text):
		cure = "the line is " + errEncoding.Error()
	case absent[0] == s.tagField:
		cure = fmt.Sprintf("%q is the tag that names each row's type; %s", s.tagField, cure)
	case len(h.names) == 1:
		cure = fmt.Sprintf("the line is %s, which is neither JSON nor names with , ; | or tabs between them; "+
			"@pattern reads lines of other text", quoted(h.text))
	}
	return fmt.Errorf("the header has no column %s, which %s needs; %s", listed(absent), t.Name, cure)
}
