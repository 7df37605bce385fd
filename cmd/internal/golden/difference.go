package golden

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/rogpeppe/go-internal/diff"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// tidy undoes what typing or saving a golden file may add: a byte-order mark, CRLF, spaces and empty lines.
func tidy(text []byte) []byte {
	text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text) // it replaces what it cannot decode
	var tidied bytes.Buffer
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		if json.Compact(&tidied, line) != nil {
			tidied.Write(line)
		}
		tidied.WriteByte('\n')
	}
	return tidied.Bytes()
}

// difference shows how the results differ from the golden file's, and names the first field that does.
func difference(golden string, want, got []byte) string {
	_, unified, _ := bytes.Cut(diff.Diff(golden, want, "the results", got), []byte("\n"))
	wantLines, gotLines := slices.Collect(bytes.Lines(want)), slices.Collect(bytes.Lines(got))
	if len(wantLines) != len(gotLines) {
		return fmt.Sprintf("the golden file has %d results, and the run gave %d\n%s", len(wantLines), len(gotLines), shorten(string(unified)))
	}
	first := 0
	for bytes.Equal(wantLines[first], gotLines[first]) {
		first++
	}
	field := differingField("", wantLines[first], gotLines[first])
	if field == "" {
		field = "it is written differently"
	}
	return fmt.Sprintf("result %d: %s\n%s", first+1, field, shorten(string(unified)))
}

// differingField describes a member in which two JSON objects differ, or returns "".
func differingField(prefix string, want, got []byte) string {
	var wanted, gotten map[string]json.RawMessage
	if json.Unmarshal(want, &wanted) != nil || json.Unmarshal(got, &gotten) != nil || wanted == nil || gotten == nil {
		return ""
	}
	names := slices.AppendSeq(slices.Sorted(maps.Keys(gotten)), slices.Values(slices.Sorted(maps.Keys(wanted))))
	for _, name := range names {
		switch w, g := wanted[name], gotten[name]; {
		case bytes.Equal(w, g):
		case w == nil:
			return fmt.Sprintf("the golden file lacks %s%s", prefix, name)
		case g == nil && prefix+name == "id":
			return "a golden file leaves out the id; --update writes it so"
		case g == nil:
			return fmt.Sprintf("the result lacks %s%s", prefix, name)
		default:
			if inner := differingField(prefix+name+".", w, g); inner != "" {
				return inner
			}
			return fmt.Sprintf("%s%s is %.80s, and the golden file has %.80s", prefix, name, g, w)
		}
	}
	return ""
}
