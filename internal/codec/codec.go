// Package codec turns bytes into events, and results into bytes.
//
// Reading has two halves, so that the costly one can run on every core. A [Splitter] finds out how a stream
// is laid out and cuts it into a [Chunk] of whole rows at a time, looking for nothing but where rows end.
// A [Decoder] then turns a chunk into a [Row] for each.
//
// A row is decoded in three steps. The first checks its syntax and notes a cell for each place that the [Schema]
// reads: a JSON path, a CSV column or a part of a log's line. The second picks the event type, by the tag's cell or by
// patterns, whose groups fill further cells. The third converts a cell for each field. So a tag may stand anywhere in
// a row, and all formats, in files and in messages, share one set of conversions.
//
// Most rows of JSON take a shortcut through those steps, since they are shaped like rows before them: see shape.go.
//
// The files, in the order in which input passes through them:
//
//	input, layout, outline, wrapper    compression and encoding; whether it is JSON, CSV or a log, and where its rows are
//	splitter, frame*, span, bookmark   chunks of whole rows, also of a file that grows
//	rows, bundle, message              chunks as they are stored and sent; a broker's messages
//	schema, path, parts, pattern       the cells that a channel's types read
//	decoder, json_*, csv_*, text       the first step; shape* is its shortcut
//	build, convert, number, year       the second and the third
//	problem, cure, tally, nearest      what users are told of bad rows, and of fields that stay empty
//	encoder, as_message, transcribe    the way out: results as lines, rows as messages, and messages as rows
//
// Nothing is allocated for a good row of scalars: strings borrow the chunk, and values come from an arena.
// Time and memory are linear in the input, and a row that is bad costs only that row.
package codec

import "cep/lang/value"

const (
	// maxRow is three times the largest message that Pulsar takes by default.
	maxRow = 16 << 20
	// maxDepth is beyond the nesting of any real document, and bounds the stack.
	maxDepth = 1000
	// maxShown is how many bytes of a value a report shows.
	maxShown = 60
)

// clockName is the member that makes a JSON row one that moves the clock.
const clockName = "$clock"

// Kind tells apart the sorts of row.
type Kind uint8

// The sorts of row.
const (
	Event Kind = iota // an event of one of the schema's types
	Clock             // {"$clock": TIME}
	Other             // a row of none of them; if it has a tag, that is its one field
	Bad               // a row with a Problem
)

// A Row is one decoded row. All of it but Problem is borrowed from its decoder, and its chunk or message.
type Row struct {
	Kind    Kind
	Type    int // in Program.Types
	Time    int64
	Fields  []value.Value
	Line    int64  // on which it starts, from 1
	Offset  int64  // in the stream's text; rows may share a line, but not an offset
	Raw     string // only its beginning, if it is too long
	Problem *Problem
	Excused int // how many of its values did not fit, and are missing by @lenient
}
