package follow

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"cep/internal/codec"
)

const syslogEvent = "event E {\n id: string @key @from(\"message\")\n at: time @time @from(\"time\")\n}\n" +
	"channel c: E from \"c\" format \"syslog\"\nrule r { on e: E emit R { id } }"

func wide(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

// asFile returns the rows that `cep run` finds in a text.
func (b *bench) asFile(text string) (rows []string) {
	sp, err := codec.NewSplitter(strings.NewReader(text), b.schema, codec.Source{Name: "a.log", Now: b.now.UnixNano})
	b.must(err)
	for d, c := b.schema.NewDecoder(), new(codec.Chunk); ; d.Misdated(c) {
		err := sp.Next(c)
		if errors.Is(err, io.EOF) {
			return rows
		}
		b.must(err)
		for row := range d.Decode(c) {
			rows = append(rows, wholeRow(row))
		}
	}
}

func TestAFileWrittenByteByByteGivesWhatItGivesWhole(t *testing.T) {
	const at = "2026-03-01T09:00:00Z"
	csv := "Report, of March\n\nid;at\né;" + at + "\nbad\n\"two\nlines\";" + at + "\n😀;" + at + "\n\"open;" + at + "\n\"c\";" + at + "\n"
	row := strings.TrimSpace(lines("a"))
	for name, text := range map[string]string{
		"JSON Lines":    lines("a b") + "bad\n\n" + lines("c"),
		"marked":        "\xef\xbb\xbf" + lines("a b"),
		"CSV":           csv,
		"marked CSV":    "\xef\xbb\xbf" + csv,
		"CRLF":          strings.ReplaceAll(csv, "\n", "\r\n"),
		"CR":            "id,at\ra," + at + "\rb," + at + "\r",
		"UTF-16":        wide(unicode.LittleEndian, strings.ReplaceAll(csv, "\n", "\r\n")),
		"UTF-16BE":      wide(unicode.BigEndian, lines("é 😀 c")),
		"spread out":    strings.ReplaceAll(lines("a b c"), `"id`, "\n \"id"),
		"an array":      "[\n" + row + ",\n7,\n" + row + "\n]\n",
		"on one line":   "[" + row + "," + row + "]",
		"wrapped":       "{\"rows\": [\n" + row + ",\n" + row + ",\n{}\n]}\n",
		"a log":         "Dec 31 23:59:59 gate sshd[1]: a\nJan  1 00:00:00 gate sshd[1]: b\nMar  9 00:00:00 gate sshd[1]: c\n",
		"an old syslog": "Apr  1 00:00:00 gate sshd[1]: a\nJun  1 00:00:00 gate sshd[1]: b\n",
	} {
		for _, restarts := range []bool{false, true} {
			b := newBench(t, "a.log")
			if strings.Contains(name, "log") {
				b.schema = schemaOf(t, syslogEvent)
			}
			for i := range len(text) {
				if b.write("a.log", text[i:i+1]); restarts {
					b.stop()
				}
				b.turn()
			}
			b.settle(0)
			if got, want := b.rows(wholeRow), b.asFile(text); !slices.Equal(got, want) || len(want) < 2 || b.problem != "" {
				t.Errorf("%s, with restarts %v: got\n%q, want\n%q; the problem is %q", name, restarts, got, want, b.problem)
			}
		}
	}
}

func TestALineThatIsTooLongIsOneBadRow(t *testing.T) {
	b := newBench(t, "a.log")
	b.write("a.log", lines("a")+strings.Repeat("x", 17<<20))
	b.expect("a")
	b.stop()
	b.write("a.log", "\n"+lines("b"))
	b.expect("a bad:2 b")
	b.stop()
	b.write("a.log", "bad\n")
	b.expect("a bad:2 b bad:4")
}

func TestAFileThatCannotBeReadIsAProblemAndHoldsUpNoOther(t *testing.T) {
	for text, problem := range map[string]string{
		"name,at\nx,y\n":               `a.log:1: the header has no column "id"`,
		"\x00\x01\x00\n":               "a.log: this is not text",
		packed(".gz", lines("z"))[:12]: "a.log: the gzip data is cut off",
	} {
		b := newBench(t, "*.log")
		b.write("a.log", text)
		b.write("b.log", lines("a"))
		b.expect("a")
		b.expectProblem(problem)
		b.remove("a.log")
		b.settle(time.Second)
		b.expectProblem("")
	}
}
