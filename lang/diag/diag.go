// Package diag describes mistakes in a program and shows them to its author.
//
// A diagnostic has a place, a stable code, a message and one line of help.
// Every phase of the compiler adds to a List and carries on, so that one run
// finds many mistakes. Codes are defined in the files named codes_*.go, each
// with the explanation and the example that `cepc explain` prints.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Diagnostic is one error or warning.
type Diagnostic struct {
	Code    *Code
	Span    Span
	Message string // lower case, no full stop, names in backticks
	Help    string // the repair, if one is known
}

// Helpf sets the line of help.
func (d *Diagnostic) Helpf(format string, args ...any) *Diagnostic {
	d.Help = fmt.Sprintf(format, args...)
	return d
}

// Suggest replaces the help with "did you mean" if a candidate is close to name.
func (d *Diagnostic) Suggest(name string, candidates []string) *Diagnostic {
	if best, ok := Closest(name, candidates); ok {
		d.Helpf("did you mean `%s`?", best)
	}
	return d
}

// String returns the diagnostic's first line.
func (d *Diagnostic) String() string { return d.headline(palette{}) }

// A List collects diagnostics. The zero List is empty and ready to use.
type List []*Diagnostic

// Add appends a diagnostic and returns it, so that help can be attached.
// Whether it is an error or a warning follows from its code.
func (l *List) Add(code *Code, at Span, format string, args ...any) *Diagnostic {
	d := &Diagnostic{Code: code, Span: at, Message: fmt.Sprintf(format, args...)}
	*l = append(*l, d)
	return d
}

// HasErrors reports whether l holds anything worse than a warning.
func (l List) HasErrors() bool {
	return slices.ContainsFunc(l, func(d *Diagnostic) bool { return !d.Code.IsWarning() })
}

// Err returns l as an error if it has errors, and otherwise nil.
func (l List) Err() error {
	if !l.HasErrors() {
		return nil
	}
	return l
}

// Error returns the diagnostics as Render shows them, without colour.
func (l List) Error() string {
	return strings.TrimSuffix(l.text(palette{}), "\n")
}

// Sorted returns the diagnostics by file and place, with exact repeats left out.
func (l List) Sorted() List {
	sorted := slices.Clone(l)
	slices.SortStableFunc(sorted, func(a, b *Diagnostic) int {
		return cmp.Or(cmp.Compare(a.fileName(), b.fileName()), cmp.Compare(a.Span.Start, b.Span.Start))
	})
	seen := make(map[Diagnostic]bool, len(sorted))
	return slices.DeleteFunc(sorted, func(d *Diagnostic) bool {
		repeat := seen[*d]
		seen[*d] = true
		return repeat
	})
}

func (d *Diagnostic) fileName() string {
	if d.Span.File == nil {
		return ""
	}
	return d.Span.File.Name
}
