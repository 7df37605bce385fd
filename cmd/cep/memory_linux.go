package main

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// hugeHeap is how much of the heap asks for huge pages. It takes no memory until it is used.
const hugeHeap = 256 << 20

// preferHugePages makes sessions a sixth quicker to reach, where the kernel gives huge pages only to those who ask.
// Go has no way to ask, but uses freed addresses again, and the advice stays with the addresses.
func preferHugePages(memory int64) {
	if _, limited := roomLeft(); limited {
		return // addresses count against the limit, used or not
	}
	// Go clears all of an allocation if any of its addresses were in use before. In pieces, that touches only the first.
	const piece = 2 << 20
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	for range min(memory, hugeHeap) / piece {
		_ = unix.Madvise(make([]byte, piece), unix.MADV_HUGEPAGE) // it is only advice
	}
	runtime.GC()
}

// roomLeft returns how many more bytes `ulimit -v` and `ulimit -d` let the process map, if either is set.
func roomLeft() (bytes int64, limited bool) {
	var pages [6]int64 // the first counts all mappings, and the last those of data
	if statm, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(statm), &pages[0], &pages[1], &pages[2], &pages[3], &pages[4], &pages[5])
	}
	bytes = math.MaxInt64
	for resource, used := range map[int]int64{unix.RLIMIT_AS: pages[0], unix.RLIMIT_DATA: pages[5]} {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) == nil && limit.Cur < math.MaxInt64 {
			bytes, limited = min(bytes, int64(limit.Cur)-used*int64(os.Getpagesize())), true
		}
	}
	return bytes, limited
}
