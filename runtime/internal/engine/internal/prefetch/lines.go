//go:build amd64 || arm64

package prefetch

import "unsafe"

// lines fetches every cache line of the n bytes at p.
//
//go:noescape
func lines(p unsafe.Pointer, n uintptr)
