// Package prefetch asks the processor to fetch memory that will soon be needed.
//
// A read that misses the cache takes about twenty times as long when it waits alone as when many are under way.
// Go has no public way to start one without waiting for it, hence the assembly. On other processors these do nothing.
package prefetch

import "unsafe"

// At fetches the object that p points at. A nil p does no harm.
func At[T any](p *T) { lines(unsafe.Pointer(p), unsafe.Sizeof(*p)) }

// Slice fetches the elements of s.
func Slice[T any](s []T) {
	if len(s) > 0 {
		lines(unsafe.Pointer(&s[0]), uintptr(len(s))*unsafe.Sizeof(s[0]))
	}
}

// Bytes fetches n bytes from the start of the object that p points at, for one that is the head of a larger one.
func Bytes[T any](p *T, n uintptr) { lines(unsafe.Pointer(p), n) }
