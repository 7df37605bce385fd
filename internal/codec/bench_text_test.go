package codec_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"cep/internal/codec"
)

const (
	sshdEvents = "event Failed @pattern(`^Failed password for (invalid user )?(?<user>\\S+) from (?<ip>\\S+)`, \"message\") " + sshdFields +
		"event Accepted @pattern(`^Accepted \\w+ for (?<user>\\S+) from (?<ip>\\S+)`, \"message\") " + sshdFields +
		`channel auth: Failed | Accepted from "auth" format "syslog"`
	sshdFields = "{ time: time @time  host: string  user: string  ip: string @key }\n"
	webEvents  = "event Hit { time: time @time  client: string @key  user: string?  method: string  path: string  status: int  bytes: int? }\n" +
		`channel web: Hit from "web" format `
)

// Each line has its time, a number and an address put in.
var benchLogs = []struct{ name, program, time, line string }{
	{"syslog", sshdEvents, time.Stamp, "%s web1 sshd[%d]: Failed password for root from %s port 50022 ssh2"},
	{"rsyslog", sshdEvents, "2006-01-02T15:04:05.000000-07:00", "%s web1 sshd[%d]: Failed password for root from %s port 50022 ssh2"},
	{"unwanted", sshdEvents, time.Stamp, "%s web1 sshd[%d]: Connection closed by %s port 50022 [preauth]"},
	{
		"access", webEvents + `"access"`, "02/Jan/2006:15:04:05 -0700",
		`%[3]s - - [%[1]s] "GET /blog/%[2]d.html HTTP/1.1" 200 %[2]d "https://shop.example/" "Mozilla/5.0 (X11; Linux x86_64) Firefox/128.0"`,
	},
	{"logfmt", webEvents + `"logfmt"`, time.RFC3339, `time=%[1]s client=%[3]s method=GET path=/blog/%[2]d.html status=200 bytes=%[2]d msg="served it"`},
}

// endlessLog returns a function that decodes the next chunk of a log, and returns how many rows it has.
func endlessLog(tb testing.TB, program, layout, line string) func() int {
	tb.Helper()
	var text strings.Builder
	random, at := rand.New(rand.NewPCG(1, 2)), time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	for range benchRows {
		at = at.Add(time.Duration(random.IntN(2000)) * time.Millisecond)
		fmt.Fprintf(&text, line+"\n", at.Format(layout), random.IntN(50_000), fmt.Sprintf("198.18.%d.%d", random.IntN(256), random.IntN(256)))
	}
	schema := compile(tb, program).schema
	splitter, err := codec.NewSplitter(&endless{text: text.String()}, schema, codec.Source{Year: at.Year()})
	if err != nil {
		tb.Fatal(err)
	}
	d, c := schema.NewDecoder(), new(codec.Chunk)
	return func() (rows int) {
		if err := splitter.Next(c); err != nil {
			tb.Fatal(err)
		}
		for row := range d.Decode(c) {
			if rows++; row.Kind == codec.Bad {
				tb.Fatal(row.Problem)
			}
		}
		if d.Misdated(c) {
			tb.Fatal("a chunk was misdated")
		}
		return rows
	}
}

func TestLinesOfLogsAllocateNothing(t *testing.T) {
	const forAChunk = 5 // it passes its year on to the next
	for _, log := range benchLogs {
		next := endlessLog(t, log.program, log.time, log.line)
		next()
		if n := testing.AllocsPerRun(5, func() { next() }); n > forAChunk {
			t.Errorf("%s: %v allocations for a chunk", log.name, n)
		}
	}
}

// BenchmarkLine splits and decodes one line of a log.
func BenchmarkLine(b *testing.B) {
	for _, log := range benchLogs {
		b.Run(log.name, func(b *testing.B) {
			next := endlessLog(b, log.program, log.time, log.line)
			next()
			b.ResetTimer()
			for n := 0; n < b.N; {
				n += next()
			}
		})
	}
}
