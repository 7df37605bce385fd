package logline

import (
	"errors"
	"strings"
)

// AccessCells names the cells that [Line.Access] gives.
var AccessCells = []string{"client", "user", "time", "method", "path", "protocol", "status", "bytes", "referrer", "agent"}

const (
	accessClient = iota
	accessUser
	accessTime
	accessMethod
	accessPath
	accessProtocol
	accessStatus
	accessBytes
	accessReferrer
	accessAgent
)

var (
	errNotAccess = errors.New(`not a line of an access log, which starts as in 192.0.2.1 - - [17/May/2015:10:05:03 +0000] "GET / HTTP/1.1"`)
	errNoRequest = errors.New("the line is cut short: it ends before its request")
	errNoStatus  = errors.New("the line is cut short: a status and a count of bytes must follow the request")
	errBadStatus = errors.New("the request is not followed by a status and a count of bytes, as in 200 512: " +
		"a log with a layout of its own is read with `format \"lines\"` and a `@pattern`")
)

// Access splits a line of a common or combined log:
//
//	CLIENT IDENT USER [TIME] "METHOD PATH PROTOCOL" STATUS BYTES "REFERRER" "AGENT"
//
// The last two may be absent, and whatever follows them is passed over.
func (l *Line) Access(text string) error {
	if err := l.splitAccess(text); err != nil {
		return explain(text, "access", err)
	}
	return nil
}

func (l *Line) splitAccess(text string) error {
	l.reset()
	// A user's name may hold spaces and brackets, but its quotes are escaped. So the time is found from its end.
	timeEnd := strings.Index(text, `] "`)
	if timeEnd < 0 {
		if strings.Contains(text, " - - [") && !strings.Contains(text, `"`) {
			return errNoRequest
		}
		return errNotAccess
	}
	timeStart := timeEnd - len("[17/May/2015:10:05:03 +0000")
	if timeStart < 0 || text[timeStart] != '[' || text[timeStart+len("[17")] != '/' {
		timeStart = strings.LastIndexByte(text[:timeEnd], '[')
	}
	if timeStart < 1 || text[0] < ' ' || text[timeStart-1] != ' ' || !l.visitor(text[:timeStart-1]) {
		return errNotAccess
	}
	l.setUnlessDash(accessTime, text[timeStart+1:timeEnd])
	request, rest, err := l.quotedCell(text[timeEnd+len("] "):])
	if err != nil {
		return err
	}
	l.request(request)
	if rest, err = l.response(rest); err != nil {
		return err
	}
	for cell := accessReferrer; cell <= accessAgent && rest != "" && rest[0] == '"'; cell++ {
		var header string
		if header, rest, err = l.quotedCell(rest); err != nil {
			return err
		}
		l.setUnlessDash(cell, header)
	}
	return nil
}

// quotedCell is quoted for a part that a space or the line's end must follow.
func (l *Line) quotedCell(text string) (inside, rest string, err error) {
	inside, rest, err = l.quoted(text)
	if rest != "" && rest[0] > ' ' {
		err = errAfterQuote
	}
	return inside, skipSpaces(rest), err
}

// visitor reads what stands before the time.
func (l *Line) visitor(text string) bool {
	client, rest := word(text)
	for strings.HasSuffix(client, ",") && rest != "" { // the list of an X-Forwarded-For header
		var next string
		next, rest = word(rest)
		client = text[:len(client)+1+len(next)]
	}
	ident, user := word(rest)
	if ident != "-" && strings.Contains(user, " ") {
		// There are too many words. Apache's vhost_combined puts the server's name first.
		var ok bool
		if user, ok = strings.CutPrefix(user, "- "); !ok {
			return false
		}
		client = ident
	}
	l.setUnlessDash(accessClient, client)
	if user == `""` { // Apache's spelling of an empty name
		l.set(accessUser, "")
	} else {
		l.setUnlessDash(accessUser, l.unescape(user))
	}
	return client != "" && user != ""
}

// request reads the first line that the client sent. That can be anything, and junk gives no cells.
func (l *Line) request(text string) {
	method, path := word(text)
	if !isMethod(method) {
		return
	}
	if last := strings.LastIndexByte(path, ' '); last > 0 && isProtocol(path[last+1:]) {
		l.set(accessProtocol, path[last+1:])
		path = path[:last]
	} else if !strings.HasPrefix(path, "/") {
		return
	}
	l.set(accessMethod, method)
	l.setUnlessDash(accessPath, path)
}

func isMethod(text string) bool {
	for i := range len(text) {
		if c := text[i]; !isLetter(c) && (i == 0 || c != '-' && c != '_') {
			return false
		}
	}
	return text != ""
}

// isProtocol recognises HTTP/1.1, and the likes of RTSP/1.0 that scanners try.
func isProtocol(text string) bool {
	name := 0
	for name < len(text) && text[name]-'A' < 26 {
		name++
	}
	return name > 0 && startsLike(text[name:], "/0")
}

func (l *Line) response(text string) (rest string, err error) {
	for cell := accessStatus; cell <= accessBytes; cell++ {
		var number string
		number, text = word(text)
		switch {
		case isNumber(number):
			l.set(cell, number)
		case number == "" && text == "":
			return "", errNoStatus
		case number != "-":
			return "", errBadStatus
		}
		text = skipSpaces(text)
	}
	return text, nil
}
