// Package infer writes the event declarations that read sample files.
//
// The beginning of a file tells its format. Then it is read once, into the survey that it shares with the files like
// it. For JSON, CSV and logfmt the survey keeps a shape for each column or JSON path: which types could still read
// every value seen there, and how often there was none. A field gets the narrowest type that is left, or else json.
// Nested objects are flattened into fields with @from, unless their names are data. Where a member such as "type"
// tells apart rows of different shapes, each gets its own event type.
//
// What the values cannot settle, such as the key or the order of day and month, is marked as a guess in a comment.
package infer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"cep/internal/codec"
	"cep/internal/logline"
	"cep/internal/phrase"
)

// An Input is a sample. Its name is for messages, and for naming its events.
type Input struct {
	Name   string
	Reader io.Reader
	// Endless says that this is only the beginning of a pipe, which may break off anywhere. Later rows may lack any
	// field but the time, and if they have no time, they take that of their arrival.
	Endless bool
	// Partial says that this is only the beginning of a file, which is taken to go on as it began.
	Partial bool
	Channel string // the name that its channel must have, if any
}

// Declarations returns a program, not yet formatted, that declares the events in the inputs.
// Inputs that cannot be read as one channel get a channel each.
func Declarations(inputs []Input) (string, error) {
	w, err := declareAll(inputs)
	if err != nil {
		return "", err
	}
	return w.String(), nil
}

// Starter is Declarations with a first rule. If there are several channels, it also returns that of each input, by name.
func Starter(inputs []Input) (text string, channelOf map[string]string, err error) {
	w, err := declareAll(inputs)
	if err != nil {
		return "", nil, err
	}
	w.first.writeRule(&w.Builder, w.types.claim("Seen"))
	return w.String(), w.channelOf, nil
}

func declareAll(inputs []Input) (*writer, error) {
	channels, err := read(inputs, false)
	if err != nil {
		return nil, err
	}
	w := &writer{hasSeveral: len(channels) > 1, types: nameSet{}, channels: nameSet{}, channelOf: map[string]string{}}
	for _, c := range channels {
		w.channels[c.name] = true
	}
	for _, c := range channels {
		if err := w.write(c, typeName(stem(c.files[0]))); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// Rows is Declarations for a query: all rows are of the one type Row, which has no key, and an object in a row
// is a json field as well as being flattened. If the rows have no time, they all get the same one.
func Rows(inputs []Input) (declarations string, err error) {
	channels, err := read(inputs, true)
	if err != nil {
		return "", err
	}
	if len(channels) > 1 {
		return "", fmt.Errorf("%s and %s are in different formats, so their rows cannot be of one type\ngive them to one run each",
			channels[0].files[0], channels[1].files[0])
	}
	w := writer{asRow: true, types: nameSet{}, channels: nameSet{}}
	err = w.write(channels[0], "Row")
	return w.String(), err
}

// A survey is what has been seen of rows in one format.
type survey interface {
	add(from *file, row codec.SampleRow) error
	// declare returns the events that read the rows, and the options that their channel needs beside its format.
	declare(name string, asRow bool) (events []*event, options string)
}

// A channel is the files that one channel can read.
type channel struct {
	survey
	name          string // that it must have, if any
	format        string // of text, or empty for JSON and CSV
	files         []string
	rows, badRows int
	firstBad      error
	isEndless     bool
}

func newChannel(name, format string) *channel {
	c := &channel{name: name, format: format}
	switch format {
	case "", "logfmt":
		c.survey = newTable(format != "")
	case "lines":
		c.survey = new(lines)
	default:
		c.survey = newLog(format)
	}
	return c
}

// read surveys the inputs. An empty one is in no channel. If together is set, only the format tells channels apart.
func read(inputs []Input, together bool) (channels []*channel, err error) {
	for _, input := range inputs {
		f, err := openFile(input)
		if err != nil {
			return nil, err
		}
		var c *channel
		err = f.Each(func(row codec.SampleRow) {
			if c == nil {
				i := slices.IndexFunc(channels, func(c *channel) bool {
					return c.format == f.format && c.name == input.Channel && (together || c.name != "" || c.isAkin(f, row))
				})
				if i < 0 {
					i, channels = len(channels), append(channels, newChannel(input.Channel, f.format))
				}
				c = channels[i]
				c.files, c.isEndless = append(c.files, f.name), c.isEndless || input.Endless
			}
			c.addRow(f, row)
		})
		f.Close()
		if err != nil {
			return nil, err
		}
	}
	switch {
	case len(inputs) == 0:
		return nil, errors.New("there is no file to learn from")
	case len(channels) == 0:
		return nil, noRow(inputs[0].Name)
	}
	return channels, nil
}

func noRow(file string) error {
	return fmt.Errorf("%s: there is no row with a field to learn from", file)
}

// isAkin reports whether a file in the channel's format belongs to it, by its first row.
func (c *channel) isAkin(f *file, first codec.SampleRow) bool {
	if c.format != "" {
		return true
	}
	t, names := c.survey.(*table), f.Columns
	if names == nil {
		root, _ := parse(t.tokens, first.Text)
		for _, member := range root.children {
			names = append(names, member.name)
		}
	}
	return names == nil || t.isAkin(names, f.Columns != nil)
}

var errEncoding = errors.New("the row is not valid UTF-8 text; if the file is in an older encoding such as Windows-1252, save it as UTF-8")

func (c *channel) addRow(from *file, row codec.SampleRow) {
	var err error
	switch {
	case row.Problem != nil:
		err = row.Problem
	case !utf8.ValidString(row.Text):
		err = errEncoding
	default:
		err = c.add(from, row)
	}
	if err == nil {
		c.rows++
	} else if !errors.Is(err, logline.ErrNoRow) {
		c.badRows++
		if c.firstBad == nil {
			c.firstBad = fmt.Errorf("%s:%d: %w", from.name, row.Line, err)
		}
	}
}

// A writer writes a program, in which no two declarations may have one name.
type writer struct {
	strings.Builder
	asRow, hasSeveral bool
	types, channels   nameSet

	first     *event            // that it has written
	channelOf map[string]string // by file, if there are several
}

func (w *writer) write(c *channel, name string) error {
	if c.badRows > c.rows {
		return fmt.Errorf("%w\nmost rows cannot be read (%d of %d)", c.firstBad, c.badRows, c.badRows+c.rows)
	}
	events, options := c.declare(name, w.asRow)
	if events == nil {
		return noRow(c.files[0])
	}
	if w.Len() > 0 {
		w.WriteString("\n")
	}
	files := baseName(c.files[0])
	if len(c.files) > 1 {
		files += " and " + phrase.Count(len(c.files)-1, "other file")
	}
	fmt.Fprintf(w, "// Inferred from %s of %s.\n", phrase.Count(c.rows, "row"), files)
	if c.badRows > 0 {
		fmt.Fprintf(w, "// %s could not be read, such as %s\n", phrase.Count(c.badRows, "other row"), printable(c.firstBad.Error()))
	}
	names := make([]string, len(events))
	for i, e := range events {
		if c.isEndless {
			e.loosen()
		}
		e.name = w.types.claim(e.name)
		names[i] = e.name
		e.write(&w.Builder)
	}
	w.first = cmp.Or(w.first, events[0])
	w.writeChannel(c, names, options)
	return nil
}

// writeChannel declares a channel, unless the one that a program has by default will do.
func (w *writer) writeChannel(c *channel, types []string, options string) {
	if c.format != "" {
		options += " format " + literal(c.format)
	}
	if options == "" && c.name == "" && !w.hasSeveral {
		return
	}
	name := cmp.Or(c.name, "events")
	if w.hasSeveral {
		if c.name == "" {
			base, _, _ := strings.Cut(filepath.Base(c.files[0]), ".")
			name = w.channels.claim(fieldName(base, true))
		}
		for _, file := range c.files {
			w.channelOf[file] = name
		}
		fmt.Fprintf(w, "\n// Give its files to `cep run` as %s=FILE. It reads only the types that it lists.", name)
	}
	fmt.Fprintf(w, "\nchannel %s: %s from %q%s\n", name, strings.Join(types, " | "), name, options)
}
