// Package escape keeps users' text from steering a terminal. What is not graphic is written as JSON would escape it,
// so JSON stays JSON.
package escape

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
)

// Line escapes a text that is to stay on one line.
func Line(text string) string { return escape(text, strconv.IsGraphic) }

// Lines escapes a text whose line breaks are the writer's own.
func Lines(text string) string {
	return escape(text, func(r rune) bool { return r == '\n' || strconv.IsGraphic(r) })
}

func escape(text string, stays func(rune) bool) string {
	var b strings.Builder
	b.Grow(len(text))
	for _, r := range text {
		if stays(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}
