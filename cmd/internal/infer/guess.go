package infer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cep/internal/phrase"
	"cep/internal/timefmt"
	"cep/lang/value"
)

var (
	clockText = regexp.MustCompile(`^([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9](\.[0-9]+)?)?$`)

	// Words in a field's name, which is in snake case here.
	timeWords  = regexp.MustCompile(`(^|_)(at|t|ts|time|timestamp|datetime|date|when|epoch|created|updated|modified)($|_)`)
	timeNames  = regexp.MustCompile(`^(at|ts|time|timestamp)$`)
	laterWords = regexp.MustCompile(`updated|modified|ingest|receiv|expir|birth|due`)
	keyWords   = regexp.MustCompile(`(^|_)(key|user|username|account|card|customer|client|case|session|device|sensor|machine|host|` +
		`station|player|patient|order|symbol|ticker|vehicle|ip)(id)?($|_)`)
	sortWords = regexp.MustCompile(`(^|_)(status|state|type|kind|level|severity|result|action|activity|method|currency|unit)s?$`)
	idWords   = regexp.MustCompile(`(^|_)(id|uuid|code|name)$`)
)

// SameTime is the time of rows that have none.
const SameTime = `time.parse("1970", "%Y")`

// best returns the first field with the highest score, if that is above zero.
func (e *event) best(score func(*field) int) *field {
	if len(e.fields) == 0 {
		return nil
	}
	f := slices.MaxFunc(e.fields, func(a, b *field) int { return score(a) - score(b) })
	if score(f) <= 0 {
		return nil
	}
	return f
}

func points(n int, holds bool) int {
	if holds {
		return n
	}
	return 0
}

func (f *field) soundsLikeTime() bool { return timeWords.MatchString(snakeCase(f.name)) }

// hasClock reports whether a time has more than a date: a colon, or more digits in a row than a date takes.
func (f *field) hasClock() bool {
	return strings.Contains(f.example, ":") || len(f.example) > len("20260301") && !strings.ContainsAny(f.example[1:], "-/ ") &&
		strings.Count(f.example, ".") < 2
}

func (e *event) chooseTime() {
	for _, f := range e.fields {
		if len(f.formats) > 0 && f.kind.IsScalar() && f.soundsLikeTime() {
			f.kind, f.spelling = value.Time, "time"
		}
	}
	f := e.best(func(f *field) int {
		if f.kind != value.Time {
			return 0
		}
		// Each sign counts for more than all those after it.
		return 1 + points(16, f.values == e.rows) + points(8, f.hasClock()) + points(4, !laterWords.MatchString(strings.ToLower(f.name))) +
			points(2, f.soundsLikeTime()) + points(1, timeNames.MatchString(f.name))
	})
	if f == nil {
		f = e.guessTime()
	}
	if f == nil {
		e.computeTime(SameTime, "no field looks like a time, so all rows get the same one: put @time on the right field")
		return
	}
	if !f.hasClock() {
		if isJoined := e.joinDateAndClock(f); isJoined {
			return
		}
	}
	f.role = "@time"
	if f.values < e.rows {
		f.notes = append(f.notes, phrase.Count(e.rows-f.values, "row")+" will be refused for want of it")
	}
}

// guessTime takes as the time a number that has only the size of one, or else only the name.
func (e *event) guessTime() *field {
	f, note := e.best(e.countSince1970), "that this is the time is a guess"
	if f == nil {
		seconds, _ := timefmt.New("unix", "")
		f = e.best(func(f *field) int {
			return points(1, f.kind.IsNumber() && f.values == e.rows && f.soundsLikeTime() && f.largest < 9e9)
		})
		if f == nil {
			return nil
		}
		f.formats, note = []*format{{"unix", "", seconds}}, "that these are seconds since 1970 is a guess"
		if f.largest > 30_000 && f.largest < 60_000 { // 1982 to 2064
			note += "; if they are a spreadsheet's day numbers, save them as dates"
		}
	}
	f.kind, f.spelling, f.notes = value.Time, "time", append(f.notes, note)
	return f
}

func (e *event) computeTime(expression string, notes ...string) {
	e.fields = append(e.fields, &field{
		shape: &shape{}, name: e.names.claim("at"), kind: value.Time, spelling: "time", role: "@time", computed: expression, notes: notes,
	})
}

// countSince1970 scores a field whose name says nothing, by whether its first value is a time from 2000 to 2040.
func (e *event) countSince1970(f *field) int {
	if len(f.formats) == 0 || !f.kind.IsScalar() || f.values < e.rows || idWords.MatchString(snakeCase(f.name)) {
		return 0
	}
	nanos, _ := f.formats[0].Try(f.example)
	return points(1, nanos > 946e15 && nanos < 2209e15)
}

// joinDateAndClock computes the time from a field of dates and one of times of day, if there is such a one.
func (e *event) joinDateAndClock(date *field) bool {
	clock := e.best(func(f *field) int {
		return points(1+points(1, f.soundsLikeTime()), f.values == e.rows && clockText.MatchString(f.example))
	})
	if clock == nil || date.values < e.rows || date.seen != texts && !date.fromCSV {
		return false
	}
	layouts := timefmt.Candidates(date.example + " " + clock.example)
	i := slices.IndexFunc(layouts, func(layout string) bool {
		return strings.HasPrefix(layout, date.formats[0].name) && strings.ContainsAny(layout, "Yy")
	})
	if i < 0 {
		return false
	}
	date.kind, date.spelling = value.String, "string"
	date.isJoined, clock.isJoined = true, true
	notes := otherFormats(date.formats)
	if unlike := min(date.unlike+clock.unlike, e.rows); unlike > 0 {
		notes = append(notes, "up to "+phrase.Count(unlike, "row")+" will be refused for another spelling")
	}
	e.computeTime(fmt.Sprintf(`time.parse("${%s} ${%s}", %s)`, date.name, clock.name, literal(layouts[i])), notes...)
	return true
}

// chooseKey guesses at what the events are about: a field that every row has, with several values that come back.
func (e *event) chooseKey() {
	f := e.best(func(f *field) int {
		name, distinct := snakeCase(f.name), f.distinctTexts()
		named := points(8, keyWords.MatchString(name)) + points(4, idWords.MatchString(name))
		// A number is a key only if its name ends as one's does: user_id is, and session_reuses is not.
		isNumbered := f.kind == value.Int && (idWords.MatchString(name) || keyWords.MatchString(name[strings.LastIndexByte(name, '_')+1:]))
		if f.isOptional(f.kind, e.rows) || f.kind != value.String && !isNumbered ||
			f.values == 0 || clockText.MatchString(f.example) || f.numbers.local*2 > f.values {
			return 0
		}
		if recurs := distinct > 1 && (distinct*3 <= e.rows*2 || distinct >= maxDistinct && named >= 8); recurs {
			return 5 + named + points(1, len(f.example) <= 12) - points(5, sortWords.MatchString(name))
		}
		return named - 4
	})
	if f != nil {
		count := phrase.Count(f.distinctTexts(), "value")
		if len(f.distinct) == maxDistinct {
			count = "at least " + count
		}
		f.role, f.notes = "@key", append(f.notes, "the key is a guess ("+count+")")
	}
}

// distinctTexts counts a field's values. In a string, NA is a value like any other.
func (f *field) distinctTexts() int { return len(f.distinct) + len(f.missing) }
