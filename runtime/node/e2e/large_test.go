package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/testing/pulsartest"
)

const letters = `
event Letter { id: int @key  at: time @time @format("unix_ms")  text: string }
rule weigh { on l: Letter(id >= 0) emit Weighed { id, size: len(l.text) } }
`

// BenchmarkLargeEvents gives a node with little memory a backlog of events of 1 MB. Small ones come first,
// so that it has asked for many when they grow.
func BenchmarkLargeEvents(b *testing.B) {
	const size, limit = 1_000_000, 512 // MiB
	small, large := sized(200_000), sized(2000)
	c := newCluster(b, pulsartest.New(b), write(b, "letters.cep", letters), "--memory", "128MiB", "--idle", "never")
	c.send("")
	producer, err := c.connect().OpenBatcher(b.Context(), "events")
	at, text := noon, ""
	for id := -small; id < large && err == nil; id++ {
		if at = at.Add(time.Millisecond); id == 0 {
			text = strings.Repeat(noteOf(id), size/noteBytes)
		}
		row := fmt.Appendf(nil, `{"id":%d,"at":%d,"text":"%s"}`, id, at.UnixMilli(), text)
		_, err = producer.Send(b.Context(), broker.Outgoing{Key: strconv.Itoa(id), Payload: row})
	}
	if err == nil {
		err = producer.Flush(b.Context())
	}
	if err != nil {
		b.Fatal(err)
	}
	c.send("", "--until", at.Format(time.RFC3339Nano))

	n, tail := c.add(), c.cep("tail")
	for some := 1; some <= 10; some++ {
		tail.prints(large * some / 10)
	}
	n.stop()
	if got := strings.Count(tail.out.String(), fmt.Sprintf(`"size":%d}`, size)); got != large {
		b.Errorf("%d results are right, of %d", got, large)
	}
	peak := float64(n.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(peak, "peak-MiB")
	if peak >= limit {
		b.Errorf("the node peaked at %.0f MiB", peak)
	}
}
