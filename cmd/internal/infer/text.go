package infer

import (
	"regexp"
	"slices"
	"strconv"

	"cep/internal/codec"
	"cep/internal/logline"
	"cep/internal/phrase"
	"cep/internal/timefmt"
	"cep/lang/value"
)

// A logKind is what is known beforehand of a format with fixed cells.
type logKind struct {
	split    func(*logline.Line, string) error
	cells    []string
	key      string
	required []string // other cells are optional, however full the sample is
	numbers  []string
	rare     []string // they are declared only if the sample has them
}

var logKinds = map[string]logKind{
	"syslog": {
		split: (*logline.Line).Syslog, cells: logline.SyslogCells, key: "host", required: []string{"host", "message"},
		numbers: []string{"pid", "facility", "severity"}, rare: []string{"facility", "severity"},
	},
	"access": {
		split: (*logline.Line).Access, cells: logline.AccessCells, key: "client", required: []string{"client", "status"},
		numbers: []string{"status", "bytes"},
	},
}

// A log is the survey of syslog or of an access log.
type log struct {
	logKind
	line   logline.Line
	rows   int
	filled [len(logline.Line{}.Cells)]int  // how many rows have a value in each cell
	isText [len(logline.Line{}.Cells)]bool // a cell has held something else than a number
	times  *timefmt.Format
	zone   string // one that has the abbreviation of the times
	forms  forms  // of syslog's messages
}

func newLog(format string) *log {
	times, _ := timefmt.ForLogs("") // only a zone can be wrong
	return &log{logKind: logKinds[format], times: times, forms: forms{byPattern: map[string]*form{}}}
}

func (l *log) add(_ *file, row codec.SampleRow) error {
	if err := l.split(&l.line, row.Text); err != nil {
		return err
	}
	if err := l.readTime(l.line.Cells[slices.Index(l.cells, "time")]); err != nil {
		return err
	}
	l.rows++
	if i := slices.Index(l.cells, "message"); i >= 0 {
		l.forms.add(l.line.Cells[i])
	}
	for i, cell := range l.line.Cells[:len(l.cells)] {
		if cell != "" {
			l.filled[i]++
		}
		if cell != "" && !l.isText[i] {
			_, err := strconv.ParseInt(cell, 10, 64)
			l.isText[i] = err != nil
		}
	}
	return nil
}

func (l *log) readTime(text string) error {
	_, _, err := l.times.ParseIn(text, leapYear)
	if err == nil || l.zone != "" {
		return err
	}
	zones := l.times.Zones(text)
	if zones == nil {
		return err
	}
	l.zone = zones[0]
	l.times, err = timefmt.ForLogs(l.zone)
	return err
}

func (l *log) declare(name string, asRow bool) ([]*event, string) {
	if l.rows == 0 {
		return nil, ""
	}
	e := &event{name: name, rows: l.rows}
	for i, cell := range l.cells {
		f := e.cell(cell, value.String)
		if slices.Contains(l.numbers, cell) && !l.isText[i] {
			f.kind, f.spelling = value.Int, "int"
		}
		switch {
		case cell == "time":
			f.kind, f.spelling, f.role, f.formats = value.Time, "time", "@time", []*format{{zone: l.zone}}
		case l.filled[i] < l.rows || !slices.Contains(l.required, cell):
			f.values = 0
		case cell == l.key && !asRow:
			f.role, f.notes = "@key", []string{"the key is a guess"}
		}
		if l.filled[i] > 0 || !slices.Contains(l.rare, cell) || asRow {
			e.fields = append(e.fields, f)
		}
	}
	line := e.cell("line", value.String)
	line.path = []string{"$row"}
	e.fields = append(e.fields, line)
	if slices.Contains(l.cells, "message") && !asRow {
		l.offerPatterns(e)
	}
	return []*event{e}, ""
}

// offerPatterns puts above the event of a syslog the types that would take its commonest messages apart.
func (l *log) offerPatterns(e *event) {
	time, host := e.fields[0], e.fields[1]
	fields := "time: time @time"
	if zone := time.formats[0].zone; zone != "" {
		fields += " @zone(" + literal(zone) + ")"
	}
	fields += "  host: string"
	if host.values == 0 {
		fields += "?"
	}
	offers := l.forms.offers(fields, nameSet{e.name: true})
	if offers == nil {
		offers = []string{"event Failed @pattern(`^Failed password for (invalid user )?(?<user>.*) from (?<ip>\\S+)`, \"message\") { " +
			fields + "  user: string?  ip: string @key }"}
	}
	e.notef("To take fields from a message, uncomment a type with a @pattern. Its named groups fill the fields.")
	e.notes = append(append(e.notes, offers...), "", "This type takes each line that no pattern does.")
}

// cell returns a field for a cell that every row has.
func (e *event) cell(name string, kind value.Kind) *field {
	return &field{shape: &shape{values: e.rows}, path: []string{name}, name: name, kind: kind, spelling: kind.String()}
}

// openingTime finds the time with which most programs start a line of their own log.
var openingTime = regexp.MustCompile(`^\[?(?<time>\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d)?)`)

// lines is the survey of text in no known format.
type lines struct {
	rows, timed int
	hasBadTime  bool
}

func (l *lines) add(_ *file, row codec.SampleRow) error {
	l.rows++
	if found := openingTime.FindStringSubmatch(row.Text); found != nil {
		l.timed++
		if !l.hasBadTime {
			_, err := timefmt.Parse(found[1])
			l.hasBadTime = err != nil
		}
	}
	return nil
}

func (l *lines) declare(name string, asRow bool) ([]*event, string) {
	e := &event{name: name, rows: l.rows, names: nameSet{}}
	e.notef("This is plain text, so each line is a row. The named groups of a @pattern become cells, which fields can read:")
	e.notef("%s", "  event Failed @pattern(`^(?<time>\\S+) login failed for (?<user>\\S+)`) { time: time @time  user: string @key }")
	e.fields = []*field{e.cell("line", value.String)}
	// A query must see every line, so it gets the time only if they all have one.
	if l.hasBadTime || 2*l.timed < l.rows || asRow && l.timed < l.rows {
		e.computeTime(SameTime, "all rows get the same time: put @time on a field that a @pattern fills")
		return []*event{e}, ""
	}
	time := e.cell("time", value.Time)
	time.role, time.formats = "@time", []*format{{}}
	if l.timed < l.rows {
		time.notes = []string{phrase.Count(l.rows-l.timed, "row") + " will be passed over for want of it"}
	}
	e.pattern, e.fields = openingTime.String(), append([]*field{time}, e.fields...)
	return []*event{e}, ""
}
