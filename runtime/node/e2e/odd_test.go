package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/testing/pulsartest"
)

type raw = pulsartest.Entry

const echo = `
event Ping { id: int @key  at: time @time @from("$publish_time") }
channel pings: Ping from "events" lateness 10s
rule echo { on Ping emit Pong { id } }
`

func numbered(id int) raw { return raw{Key: fmt.Sprint(id), Body: fmt.Sprintf(`{"id":%d}`, id)} }

// dataOf returns each result's data, sorted.
func dataOf(results []string) string {
	var data []string
	for _, line := range results {
		_, rest, _ := strings.Cut(line, `"data":`)
		data = append(data, strings.TrimSuffix(rest, "}"))
	}
	slices.Sort(data)
	return strings.Join(data, " ")
}

func TestOddMessagesStopNothing(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pulsartest.New(t), write(t, "echo.cep", strings.Replace(echo, "10s", "2s", 1)), "--slots", "2", "--idle", "1s")
	c.send("")
	delayed := func(id int) raw { e := numbered(id); e.Delay = time.Hour; return e }
	c.pulsar.PublishRaw(t, "events", nil,
		numbered(1), delayed(2), numbered(3),
		raw{Batch: 30_000, Encrypted: true, Body: "secret"},
		raw{Batch: 30_000, Body: "\x00\x00"},
		raw{ChunkOf: "no end", Chunks: 2, Body: "{"},
		raw{ChunkOf: "no start", Chunk: 1, Chunks: 2, Body: "}"},
		raw{Key: "k", Null: true},
		raw{ChunkOf: "whole", Chunks: 2, Body: `{"id"`}, numbered(4), raw{ChunkOf: "whole", Chunk: 1, Chunks: 2, Body: `:5}`},
		numbered(6), delayed(7))
	c.add()

	if got, want := dataOf(c.cep("tail").prints(7)), `{"id":1} {"id":2} {"id":3} {"id":4} {"id":5} {"id":6} {"id":7}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	causes := []string{"it is encrypted", "message 1 is cut short", "chunk 1 is corrupt or no longer stored", "it is a tombstone"}
	rejected := c.cep("tail", "--rejected").prints(len(causes))
	for _, cause := range causes {
		if len(rejected) != len(causes) || !strings.Contains(strings.Join(rejected, "\n"), cause) {
			t.Errorf("want one dead letter that says %q, among %d: %q", cause, len(causes), rejected)
		}
	}
}

func TestChunksFromApachesPythonClient(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pulsartest.New(t), write(t, "echo.cep", echo), "--slots", "2", "--idle", "1s")
	c.pulsar.PublishFromPython(t, "testdata/chunks.py")
	c.send("", "--until", time.Now().Format(time.RFC3339Nano))
	c.add()
	if got, want := dataOf(c.cep("tail").prints(2)), `{"id":1} {"id":2}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
