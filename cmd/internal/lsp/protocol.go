package lsp

import (
	"net/url"
	"path/filepath"
	"strings"
	"unicode/utf16"

	"cep/lang/diag"
)

// A position counts lines from 0, and characters in UTF-16 units.
type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type textRange struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

type location struct {
	URI   string    `json:"uri"`
	Range textRange `json:"range"`
}

type textEdit struct {
	Range   textRange `json:"range"`
	NewText string    `json:"newText"`
}

type diagnostic struct {
	Range    textRange `json:"range"`
	Severity int       `json:"severity"`
	Code     string    `json:"code"`
	Source   string    `json:"source"`
	Message  string    `json:"message"`
}

// A Completion is a word that may stand at some place.
type Completion struct {
	Label         string    `json:"label"`
	Kind          int       `json:"kind"`
	Detail        string    `json:"detail,omitempty"`
	Documentation string    `json:"documentation,omitempty"`
	TextEdit      *textEdit `json:"textEdit,omitempty"`
}

// params holds what any of the methods that are served may be given.
type params struct {
	RootURI      string
	TextDocument struct{ URI, Text string }
	Position     position
	NewName      string

	ContentChanges []struct{ Text string }
}

type object = map[string]any

func positionOf(file *diag.File, offset int) position {
	line := file.LineOf(offset)
	units := 0
	for _, r := range file.Text[min(file.Line(line).Start, offset):offset] {
		units += utf16.RuneLen(r)
	}
	return position{line - 1, units}
}

func rangeOf(at diag.Span) textRange {
	if at.File == nil {
		return textRange{}
	}
	return textRange{positionOf(at.File, at.Start), positionOf(at.File, at.End)}
}

// offsetOf takes a position beyond its line, or beyond the file, for the end of it.
func offsetOf(file *diag.File, p position) int {
	line := file.Line(max(p.Line, 0) + 1)
	units := 0
	for i, r := range line.Source() {
		if units >= p.Character {
			return line.Start + i
		}
		units += utf16.RuneLen(r)
	}
	return line.End
}

// pathOf returns a document's name for the compiler, with forward slashes.
// A document that was never saved gets one too, though no such file exists.
func pathOf(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" {
		return "/" + url.PathEscape(uri) + ".cep"
	}
	if drive := strings.TrimPrefix(u.Path, "/"); filepath.VolumeName(drive) != "" {
		return drive
	}
	return u.Path
}

func fileURI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(path, "/")}).String()
}
