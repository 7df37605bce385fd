package timefmt

import (
	"strings"
	"testing"
)

// Each text is remembered, and then every byte is tried in every place of each.
func TestMinuteReadsWhatItsFormatWould(t *testing.T) {
	texts := []string{
		"2026-03-29T02:00:07Z", "2026-03-29T02:00:59.5Z", "2026-03-29T02:00:00.123456789Z", "2026-03-29T02:00:60Z",
		"2026-03-29T02:00:07.12345678", "2026-03-29T02:00:07.250+01:00", "2026-03-29 02:00:07-0330", "1969-12-31T23:59:58.5Z",
		"1911-03-10T23:59:07", "2026-03-29T02:00:07 CET", "2026-03-29T02:00:07,5Z",
	}
	read := 0
	for _, f := range []*Format{mustNew(t, "", ""), mustNew(t, "", "Europe/Paris"), mustNew(t, "%Y-%d-%mT%H:%S:%MZ", "")} {
		for _, first := range texts {
			var m Minute
			m.Try(f, first)
			for _, second := range texts {
				for place := range len(second) {
					for _, c := range "\x00 +,-./0569:TZz" {
						text := second[:place] + string(c) + second[place+1:]
						nanos, size := m.Read((*[MinuteSpan]byte)([]byte(text + strings.Repeat(`"`, MinuteSpan))))
						if size != len(text) {
							continue
						}
						read++
						if want, ok := f.Try(text); !ok || nanos != want {
							t.Fatalf("after %s, %q is %d, want %d, %v", first, text, nanos, want, ok)
						}
					}
				}
			}
		}
	}
	if read < 500 {
		t.Errorf("only %d times were read", read)
	}
}
