package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// outsideHeap is about what the process takes beside its heap, most of it the program's own code.
	outsideHeap = 48 << 20
	// A heap may grow by this much between collections if there is room. Pulsar's client leaves
	// most of a kilobyte behind for each message, and a run on files next to nothing.
	fileGrowth, nodeGrowth = leastGrowth, 192 << 20
	// defaultMemory is that of the commands that have no --memory.
	defaultMemory = 1 << 30
	// leastGrowth is allowed even if there is no room.
	leastGrowth = 8 << 20
)

// fitMemory lowers --memory to what the process's limits allow, so that sessions go to disk in time.
// They get a quarter: the rest is for garbage, threads, input, the disk's buffers, and the keys, which always stay.
func fitMemory(memory int64) int64 {
	if room, limited := roomLeft(); limited {
		return min(memory, max(room/4, leastGrowth))
	}
	return memory
}

// paceCollector keeps garbage from taking the process beyond a size, unless the user has set Go's own variables.
// A fixed soft limit would do that too, but would collect without pause once the live heap had outgrown it.
func paceCollector(memory, ample int64) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	var afterCollection func(current int)
	afterCollection = func(current int) {
		heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
		metrics.Read(heap)
		percent := growthPercent(int64(heap[0].Value.Uint64()), int64(heap[1].Value.Uint64()), memory, ample)
		if percent != current {
			debug.SetGCPercent(percent)
		}
		runtime.AddCleanup(new(*byte), afterCollection, percent)
	}
	afterCollection(0)
}

// growthPercent returns how far a live heap may grow. A collection costs as much as the part that it must scan,
// which leaves out arenas and buffers. So the heap may grow by that part if there is room, and by a sixth of it at the least.
// Each page of an arena must still be marked, hence the tenth of all.
func growthPercent(live, scanned, memory, ample int64) int {
	growth := min(max(scanned, ample), memory-outsideHeap-live)
	growth = max(growth, scanned/6, live/10, leastGrowth)
	// Go's smallest heap grows with the percentage, so that has a ceiling.
	return int(min(400, 100*growth/max(live, 1)))
}
