package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// unmapCode lets go of the pages of the executable. Most were touched once, as its libraries were initialised.
// They stay in the system's cache, from which those that are needed again come back.
func unmapCode() {
	self, _ := os.Executable()
	maps, _ := os.ReadFile("/proc/self/smaps") // without either, nothing matches
	var from, to uintptr
	isCode := false
	for line := range strings.Lines(string(maps)) {
		switch name, rest, _ := strings.Cut(line, " "); {
		case !strings.HasSuffix(name, ":"): // the first line of a mapping
			_, err := fmt.Sscanf(name, "%x-%x", &from, &to)
			isCode = err == nil && strings.HasPrefix(rest, "r-") && strings.HasSuffix(rest, " "+self+"\n")
		case name == "Anonymous:" && isCode && strings.TrimSpace(rest) == "0 kB": // else a loader or a debugger has changed it
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, from, to-from, syscall.MADV_DONTNEED) // it is only advice
		}
	}
}
