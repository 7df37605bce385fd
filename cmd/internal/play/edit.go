package play

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf16"

	"cep/cmd/internal/lsp"
	"cep/compiler"
	"cep/lang/diag"
	"cep/lang/format"
)

// units turns offsets in a text's bytes into those in its UTF-16 units, which the page counts in.
// It has an entry for each byte, and one for the end.
type units []int

func unitsOf(text string) units {
	u, count := make(units, 0, len(text)+1), 0
	for at, r := range text {
		for len(u) <= at {
			u = append(u, count)
		}
		count += utf16.RuneLen(r)
	}
	for len(u) <= len(text) {
		u = append(u, count)
	}
	return u
}

// offset returns the last byte with no more units before it. That is the first of a character, since its others count it.
func (u units) offset(unit int) int {
	after, _ := slices.BinarySearch(u, min(max(unit, 0), len(u))+1)
	return after - 1
}

// A mark is a range of the text, in UTF-16 units, and how it looks.
type mark struct {
	From  int    `json:"from"`
	To    int    `json:"to"`
	Class string `json:"class"`
}

// A mistake has the class error or warning. It has a range only if it is in the document.
type mistake struct {
	mark
	IsHere  bool   `json:"isHere"`
	Place   string `json:"place"`
	Code    string `json:"code"`
	Message string `json:"message"`
	Help    string `json:"help"`
}

type checked struct {
	Mistakes []mistake `json:"mistakes"`
	Colours  []mark    `json:"colours"`
}

func (w *Workbench) check(r request) (c checked, _ error) {
	var index compiler.Index
	var found diag.List
	compiled, err := r.document.compile(r.Text, compiler.Options{Set: &w.options.Set, Index: &index})
	if err == nil {
		found = compiled.Warnings
	} else if _, ok := errors.AsType[*compiler.SettingError](err); ok {
		c.Mistakes = []mistake{{mark: mark{Class: "error"}, Place: "--set", Message: err.Error()}}
	} else if !errors.As(err, &found) {
		return c, err
	}
	u := unitsOf(r.Text)
	for _, d := range found {
		c.Mistakes = append(c.Mistakes, mistakeOf(d, r.document.path, u))
	}
	for _, colour := range lsp.Colours(diag.NewFile(r.document.path, r.Text), &index) {
		c.Colours = append(c.Colours, mark{u[colour.Start], u[colour.End], colour.Class})
	}
	return c, nil
}

func mistakeOf(d *diag.Diagnostic, path string, u units) mistake {
	m := mistake{mark: mark{Class: "error"}, Code: d.Code.ID, Message: d.Message, Help: d.Help}
	if d.Code.IsWarning() {
		m.Class = "warning"
	}
	switch file := d.Span.File; {
	case file == nil:
	case file.Name == path:
		m.From, m.To, m.IsHere = u[d.Span.Start], u[d.Span.End], true
		m.Place = fmt.Sprintf("line %d", file.LineOf(d.Span.Start))
	default:
		m.Place = fmt.Sprintf("%s:%d", file.Name, file.LineOf(d.Span.Start))
	}
	return m
}

type completions struct {
	From  int              `json:"from"` // where the word starts that one of them would replace
	Words []lsp.Completion `json:"words"`
}

func (w *Workbench) complete(r request) (completions, error) {
	u := unitsOf(r.Text)
	words, typed := lsp.Complete(diag.NewFile(r.document.path, r.Text), u.offset(r.Cursor), func(text string) *compiler.Index {
		var index compiler.Index
		_, _ = r.document.compile(text, compiler.Options{Index: &index}) // a text that is being typed has mistakes
		return &index
	})
	return completions{u[typed.Start], words}, nil
}

func (w *Workbench) format(r request) (string, error) {
	text, err := format.Source(diag.NewFile(r.document.path, r.Text))
	if err != nil {
		return "", errors.New("it cannot be formatted until its syntax is mended")
	}
	return text, nil
}
