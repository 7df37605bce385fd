package logline

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// SyslogCells names the cells that [Line.Syslog] gives.
var SyslogCells = []string{"time", "host", "app", "pid", "message", "facility", "severity"}

const (
	syslogTime = iota
	syslogHost
	syslogApp
	syslogPID
	syslogMessage
	syslogFacility
	syslogSeverity
)

var (
	errNotSyslog = errors.New("not a line of syslog, which starts with a time such as Mar  1 09:00:01 or 2026-03-01T09:00:01Z")
	errIndented  = errors.New("not a line of syslog: it is indented, as the rest of a message of several lines is; " +
		"`journalctl -o json` keeps such a message in one row")
	errPriority  = errors.New("not a line of syslog: its priority is not one of <0> to <191>")
	errNoMessage = errors.New("the line is cut short: it ends before its message")
	errBadData   = errors.New("not a line of RFC 5424: after the time, host, app, pid and message id must come - or [structured data]")
	errOpenData  = errors.New("the line is cut short: its structured data has no closing ]")
)

// Syslog splits a line in either of the two shapes:
//
//	<PRIORITY>TIME HOST APP[PID]: MESSAGE                RFC 3164, and the files of rsyslog and journalctl
//	<PRIORITY>1 TIME HOST APP PID ID [DATA] MESSAGE      RFC 5424
//
// The first is a custom more than a standard, and any part before its message may be absent,
// though not both the priority and the time. The facility and the severity are given as numbers.
func (l *Line) Syslog(text string) error {
	if err := l.splitSyslog(text); err != nil {
		return explain(text, "syslog", err)
	}
	return nil
}

func (l *Line) splitSyslog(text string) (err error) {
	l.reset()
	if startsLike(text, "<0") {
		if text, err = l.priority(text); err != nil {
			return err
		}
	}
	if rest, ok := strings.CutPrefix(text, "1 "); ok && (startsLike(rest, "0000-") || startsLike(rest, "- ")) {
		return l.rfc5424(rest)
	}
	end := timeLength(text)
	switch {
	case end == len(text):
		return errNoMessage
	case end > 0:
		l.set(syslogTime, text[:end])
		return l.afterTime(skipSpaces(text[end+1:]))
	case l.has(syslogSeverity) && !startsLike(text, "0000-") && !startsWithMonth(text):
		l.tagged(text)
		return nil
	case strings.HasPrefix(text, "-- ") && strings.HasSuffix(strings.TrimSpace(text), " --"):
		return ErrNoRow
	case text[0] == ' ' || text[0] == '\t':
		return errIndented
	}
	return errNotSyslog
}

func (l *Line) priority(text string) (rest string, err error) {
	end := 1 + digits(text[1:])
	if end > len("<191") || !strings.HasPrefix(text[end:], ">") {
		return "", errPriority
	}
	priority, _ := strconv.Atoi(text[1:end])
	if priority > 191 {
		return "", errPriority
	}
	l.setPriority(priority/8, priority%8)
	return skipSpaces(text[end+1:]), nil
}

// setPriority does not allocate, since strconv has the numbers below 100 ready.
func (l *Line) setPriority(facility, severity int) {
	l.set(syslogFacility, strconv.Itoa(facility))
	l.set(syslogSeverity, strconv.Itoa(severity))
}

// afterTime reads the host, if there is one, and all that follows.
func (l *Line) afterTime(text string) error {
	host, rest := word(text)
	isTag := strings.HasSuffix(host, ":") && !strings.HasSuffix(host, "::") || upTo(text, '[') < len(host) && host[0] != '['
	switch {
	case isTag || host == "---" || strings.HasPrefix(text, "last message repeated"):
		rest = text
	case rest == "":
		return errNoMessage
	case !l.namedPriority(host):
		l.setUnlessDash(syslogHost, host)
	}
	l.tagged(skipSpaces(rest))
	return nil
}

// The names of facilities and severities, by number.
var (
	facilities = strings.Fields("kern user mail daemon auth syslog lpr news uucp cron authpriv ftp ntp audit alert clock " +
		"local0 local1 local2 local3 local4 local5 local6 local7")
	severities = strings.Fields("emerg alert crit err warn notice info debug")
)

// namedPriority reads a word such as daemon.info, which BusyBox writes after the host, and OpenWrt in its place.
func (l *Line) namedPriority(text string) bool {
	dot := upTo(text, '.')
	if dot == len(text) || len(text) > len("authpriv.notice") {
		return false
	}
	facility, severity := slices.Index(facilities, text[:dot]), slices.Index(severities, text[dot+1:])
	if facility < 0 || severity < 0 || l.has(syslogSeverity) {
		return false
	}
	l.setPriority(facility, severity)
	return true
}

// tagged reads a message, and the tag before it if there is one.
func (l *Line) tagged(text string) {
	end := upTo(text, '[')
	first, rest := text[:end], text[end:]
	switch {
	case end > 0 && l.withPID(first, rest):
	case strings.HasSuffix(first, ":") && !strings.HasPrefix(rest, "["):
		if end > 1 {
			l.setUnlessDash(syslogApp, first[:end-1])
		}
		l.set(syslogMessage, strings.TrimPrefix(rest, " "))
	case l.namedPriority(first):
		l.tagged(skipSpaces(rest))
	default:
		l.oddlyTagged(text)
	}
}

// withPID reads the rest of a line after its app, if that starts with [PID].
func (l *Line) withPID(app, text string) bool {
	if !strings.HasPrefix(text, "[") || strings.HasSuffix(app, ":") {
		return false
	}
	end := upTo(text, ']')
	if end == len(text) || text[end] != ']' {
		return false
	}
	pid := text[1:end]
	message, hasColon := strings.CutPrefix(text[end+1:], ":")
	if !hasColon && !isNumber(pid) {
		return false
	}
	l.setUnlessDash(syslogApp, app)
	if pid != "" {
		l.setUnlessDash(syslogPID, pid)
	}
	l.set(syslogMessage, strings.TrimPrefix(message, " "))
	return true
}

// maxOddTag keeps a colon or a bracket deep in a message from being taken for the end of a tag.
const maxOddTag = 48

// oddlyTagged reads the rarer tags: "Google Chrome[7]: " as macOS has it, and "app:" with no space after it.
// With neither, all is the message, as in "last message repeated 3 times".
func (l *Line) oddlyTagged(text string) {
	if end := strings.IndexAny(text[:min(len(text), maxOddTag)], "[:"); end > 0 {
		app, rest := text[:end], text[end:]
		if n := digits(rest[1:]); n > 0 && strings.HasPrefix(rest[1+n:], "]:") && l.withPID(app, rest) {
			return
		}
		if rest[0] == ':' && isLetter(app[0]) && !strings.ContainsAny(app, " =") && !strings.HasPrefix(rest, "://") {
			l.set(syslogApp, app)
			text = rest[1:]
		}
	}
	l.set(syslogMessage, text)
}

// rfc5424 reads what follows the version.
func (l *Line) rfc5424(text string) (err error) {
	for cell := syslogTime; cell <= syslogPID; cell++ {
		var part string
		part, text = word(text)
		l.setUnlessDash(cell, part)
	}
	_, text = word(text) // the message id
	if text, err = skipData(text); err != nil {
		return err
	}
	if text != "" {
		l.set(syslogMessage, strings.TrimPrefix(text[1:], "\ufeff"))
	}
	return nil
}

// skipData passes over structured data, which is "-" or elements such as [id name="a \"value\""].
func skipData(text string) (rest string, err error) {
	if text == "" {
		return "", errNoMessage
	}
	rest, isDash := strings.CutPrefix(text, "-")
	for !isDash && strings.HasPrefix(rest, "[") {
		end, inQuotes := 1, false
		for ; end < len(rest) && (inQuotes || rest[end] != ']'); end++ {
			switch rest[end] {
			case '"':
				inQuotes = !inQuotes
			case '\\':
				end++
			}
		}
		if end >= len(rest) {
			return "", errOpenData
		}
		rest = rest[end+1:]
	}
	if len(rest) == len(text) || rest != "" && rest[0] != ' ' {
		return "", errBadData
	}
	return rest, nil
}

var levels = strings.Fields("TRACE DEBUG INFO NOTICE WARN WARNING ERROR FATAL CRITICAL")

// plainlySyslog tells the line that was split from one of an application's own log, which has a level after its time.
func (l *Line) plainlySyslog() bool {
	host := l.Cells[syslogHost]
	return l.has(syslogSeverity) ||
		host != "" && l.has(syslogApp) && !strings.ContainsAny(host, "[=|") && !slices.Contains(levels, strings.ToUpper(host))
}
