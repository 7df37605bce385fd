// Package hashed finds numbered things by their hashes. The caller keeps the things, and says which are equal.
//
// Beside a Go map, an entry takes 8 bytes and no pointer, a search mostly reads one cache line, and growing reads
// and writes memory in order. So it stays quick once it has outgrown the cache.
package hashed

import "hash/maphash"

// The seed is random, so that no input can be made to collide. Nothing shows the order of an index.
var seed = maphash.MakeSeed()

// Text returns the hash of a text.
func Text(s string) uint32 { return nonzero(maphash.String(seed, s)) }

// Int returns the hash of a number.
func Int(n int64) uint32 { return nonzero(maphash.Comparable(seed, n)) }

func nonzero(hash uint64) uint32 { return uint32(hash) | 1 }

// An Index is a table with linear probing. The zero Index is empty.
type Index struct {
	buckets []bucket // a power of two of them, at most three quarters in use
	used    int
}

// A bucket with a hash of 0 is free.
type bucket struct{ hash, number uint32 }

// Len returns the number of entries.
func (x *Index) Len() int { return x.used }

// home returns where the search for a hash starts. It rises with the hash, so buckets keep their order as the table grows.
func (x *Index) home(hash uint32) int { return int(uint64(hash) * uint64(len(x.buckets)) >> 32) }

func (x *Index) after(i int) int { return (i + 1) & (len(x.buckets) - 1) }

// Find returns the number with that hash of which sought holds, if there is one.
func (x *Index) Find(hash uint32, sought func(number uint32) bool) (uint32, bool) {
	if x.used == 0 {
		return 0, false
	}
	for i := x.home(hash); x.buckets[i].hash != 0; i = x.after(i) {
		if s := x.buckets[i]; s.hash == hash && sought(s.number) {
			return s.number, true
		}
	}
	return 0, false
}

// Add enters a number under a hash, which Text or Int made.
func (x *Index) Add(hash, number uint32) {
	x.used++
	if 4*x.used > 3*len(x.buckets) {
		old := x.buckets
		x.buckets = make([]bucket, max(8, 2*len(old)))
		for _, s := range old {
			if s.hash != 0 {
				x.place(s)
			}
		}
	}
	x.place(bucket{hash, number})
}

func (x *Index) place(s bucket) {
	i := x.home(s.hash)
	for x.buckets[i].hash != 0 {
		i = x.after(i)
	}
	x.buckets[i] = s
}

// Remove takes out an entry that was added.
func (x *Index) Remove(hash, number uint32) {
	gap := x.home(hash)
	for x.buckets[gap] != (bucket{hash, number}) {
		gap = x.after(gap)
	}
	// A search would stop at the gap, so each later entry whose search passes it moves back, and leaves a gap in turn.
	mask := len(x.buckets) - 1
	for i := x.after(gap); x.buckets[i].hash != 0; i = x.after(i) {
		if (i-x.home(x.buckets[i].hash))&mask >= (i-gap)&mask {
			x.buckets[gap], gap = x.buckets[i], i
		}
	}
	x.buckets[gap] = bucket{}
	x.used--
}
