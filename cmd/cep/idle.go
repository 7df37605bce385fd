package main

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// idleAfter is how long a process must have allocated less than idleBytes to count as idle.
	idleAfter = time.Second
	idleBytes = 256 << 10
)

// shrinkWhenIdle gives back the memory that a process needed only to start, or for work that is over.
// Go would keep it for minutes. That takes a collection, so it waits until there is enough garbage to be worth one.
func shrinkWhenIdle(ctx context.Context) {
	heap := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	ticker := time.NewTicker(idleAfter)
	defer ticker.Stop()
	var before, freed, unmapped uint64 // how much had been allocated by then
	for {
		metrics.Read(heap)
		allocated, live := heap[0].Value.Uint64(), heap[1].Value.Uint64()
		isIdle := allocated-before < idleBytes
		if isIdle && (freed == 0 || allocated-freed > max(live, leastGrowth)) {
			debug.FreeOSMemory()
			freed = allocated
		}
		if isIdle && allocated-unmapped > max(live/4, idleBytes) {
			unmapCode()
			unmapped = allocated
		}
		before = allocated
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}
