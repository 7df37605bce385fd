package pulsartest

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"
)

// CompactAndTrim leaves a partition with a compacted copy and none of the originals. No subscription may have a backlog.
func (p Pulsar) CompactAndTrim(t testing.TB, partition string) {
	t.Helper()
	topic := p.Topic(partition)
	p.Admin(t, http.MethodPut, topic+"/compaction", nil)
	until(t, "compaction", func() bool {
		var state struct{ Status string }
		return json.Unmarshal(p.Admin(t, http.MethodGet, topic+"/compaction", nil), &state) == nil && state.Status == "SUCCESS"
	})
	p.Admin(t, http.MethodPut, topic+"/unload", nil) // which closes the ledger
	until(t, "the trim", func() bool {
		p.Admin(t, http.MethodPost, topic+"/trim", nil)
		var stats struct{ NumberOfEntries int }
		return json.Unmarshal(p.Admin(t, http.MethodGet, topic+"/internalStats", nil), &stats) == nil && stats.NumberOfEntries == 0
	})
}

func until(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
