package console

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"cep/internal/escape"
	"cep/runtime/internal/cluster/status"
)

// WriteText writes a cluster as `cep status` shows it.
func WriteText(w io.Writer, c status.Cluster) error {
	s := summarize(c)
	var text strings.Builder
	fmt.Fprintf(&text, "Application %s at %s\n", escape.Line(s.Application), s.Time)
	for _, problem := range s.Problems {
		fmt.Fprintf(&text, "problem: %s\n", escape.Line(problem))
	}
	for _, warning := range s.Warnings {
		fmt.Fprintf(&text, "warning: %s\n", escape.Line(warning))
	}
	var figures [][]string
	for _, f := range s.Figures {
		if f.Note != "" {
			f.Value += " (" + f.Note + ")"
		}
		figures = append(figures, []string{f.Name, f.Value})
	}
	writeColumns(&text, figures, 2)
	for _, t := range s.Tables {
		if len(t.Rows) == 0 {
			continue
		}
		var heads []string
		for _, column := range t.Columns {
			heads = append(heads, strings.ToUpper(column))
		}
		writeColumns(&text, append([][]string{heads}, t.Rows...), t.Words)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// writeColumns aligns the first few columns to the left, and the rest, which are numbers, to the right.
func writeColumns(text *strings.Builder, rows [][]string, words int) {
	if len(rows) == 0 {
		return
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	text.WriteByte('\n')
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			width := widths[i]
			if i < words {
				width = -width
			}
			line += fmt.Sprintf("%*s  ", width, escape.Line(cell))
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}
