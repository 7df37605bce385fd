package slot

import (
	"fmt"
	"testing"

	"cep/internal/codec"
	"cep/runtime/internal/cluster/intake"
	"cep/runtime/internal/cluster/record"
)

// BenchmarkBacklog is all that a node does for a message between the client and the sink: intake, frames, and a
// sliding window that every event enters. Batches come out of order, as they do from many ranges.
func BenchmarkBacklog(b *testing.B) {
	const (
		batch, batches = 250, 64
		perTick        = batch * batches
	)
	r := newRig(b, 16, `
		event Payment { card: string @key at: time @time @from("$event_time") amount: int shop: string }
		rule spending { on w: Payment over sliding(1m) where sum(w.amount) > 1000000 emit Spending { card } }`)
	payloads := make([][]byte, 100_000)
	for i := range payloads {
		payloads[i] = fmt.Appendf(nil, `{"card":"card-%d","amount":%d,"shop":"shop-%d"}`, i*7919%len(payloads), i%500, i%1000)
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		entry := i/perTick*batches + i%perTick/batch*5%batches
		n := entry*batch + i%batch
		r.intake.Take(&intake.Message{
			Message:   codec.Message{Payload: payloads[n%len(payloads)], EventTime: int64(n+1) * 1e6},
			Partition: events, Position: record.Position{Entry: int64(entry + 1)}, Index: i % batch,
		}, now)
		if (i+1)%perTick == 0 {
			r.entry += batches
			r.advance(int64(i-1000) * 1e6)
		}
	}
	if len(r.rejects) > 0 {
		b.Fatal(r.rejects[0].Cause)
	}
}
