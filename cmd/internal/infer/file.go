package infer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"cep/internal/codec"
	"cep/internal/logline"
)

// A file is a sample whose format is known.
type file struct {
	*codec.Sample
	name   string
	format string // of text, or empty for JSON and CSV
}

// Open returns the rows of an input, in the format that its beginning tells. The caller must Close them.
func Open(input Input) (*codec.Sample, error) {
	f, err := openFile(input)
	if err != nil {
		return nil, err
	}
	return f.Sample, nil
}

// openFile tells an input's format from its beginning. The caller must Close the file.
func openFile(input Input) (*file, error) {
	sample, err := codec.NewSample(input.Reader, input.Name)
	if err != nil {
		return nil, err
	}
	if input.Endless || input.Partial {
		sample.MayBreakOff()
	}
	f := &file{Sample: sample, name: input.Name, format: logFormat(sample.Head)}
	if f.format == "" && isFreeText(input.Name, sample.Head) {
		f.format = "lines"
	}
	if f.format != "" {
		return f, nil
	}
	err = f.FindRows(hasTime)
	if i := slices.IndexFunc(f.Columns, holdsTime); i >= 0 {
		err = fmt.Errorf("%s: there is no header, since a column would be named %.60q\ngive a CSV file a first line that names its columns",
			f.name, f.Columns[i])
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func hasTime(object string) bool {
	root, _ := parse(new(jsontext.Decoder), object) // what is wrong with it will be said of the rows
	return root.hasTime()
}

func linesOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

// logFormat returns the format that half of a text's lines are plainly in, if there is one.
// The indented lines of a stack trace have no say, and nor have journalctl's remarks.
func logFormat(text string) string {
	votes, voters := map[string]int{}, 0
	for _, line := range linesOf(text) {
		if line[0] > ' ' && !strings.HasPrefix(line, "-- ") {
			votes[logline.Guess(line)]++
			voters++
		}
	}
	for _, format := range []string{"access", "syslog", "logfmt"} {
		if votes[format] > 0 && 2*votes[format] >= voters {
			return format
		}
	}
	return ""
}

var (
	tableName = regexp.MustCompile(`(?i)\.[ct]sv(\.gz|\.zst)?$`)
	timeOfDay = regexp.MustCompile(`[0-9]:[0-9]{2}:[0-9]{2}`)
)

// isFreeText reports whether a text is neither JSON nor a table. Any line can pass for a header, so it is tried as one.
func isFreeText(name, text string) bool {
	sample, err := codec.NewSample(strings.NewReader(text), name)
	if err != nil {
		return false
	}
	defer sample.Close()
	if tableName.MatchString(name) || strings.Contains(text, "\x00") || sample.FindRows(hasTime) != nil || sample.Columns == nil {
		return false
	}
	good, bad := 0, 0
	_ = sample.Each(func(row codec.SampleRow) { // reading from memory does not fail
		if row.Problem == nil {
			good++
		} else {
			bad++
		}
	})
	columns := sample.Columns
	hasWords := func(cell string) bool { return strings.Contains(cell, " ") && len(formatsOf(cell)) == 0 }
	switch {
	case len(columns) == 1:
		return hasWords(columns[0])
	case slices.ContainsFunc(columns, holdsTime):
		return slices.ContainsFunc(columns, hasWords) // or else it is a table that lacks its header
	}
	return bad > good || good == 0 && len(linesOf(text)) > 1
}

// holdsTime tells a cell of a row, or a line of a log, from the name of a column.
func holdsTime(text string) bool { return timeOfDay.MatchString(text) || len(formatsOf(text)) > 0 }
