package keys

import (
	"hash/maphash"
	"iter"
	"slices"

	"cep/runtime/internal/engine/internal/arena"
	"cep/runtime/internal/engine/internal/prefetch"
)

// seed keeps anyone who chooses keys from making them collide. It decides where a session is in memory, and nothing else.
var seed = maphash.MakeSeed()

// Hash returns the hash by which an index finds a key.
func Hash(key string) uint32 { return uint32(maphash.String(seed, key)) }

// An Index finds sessions by the hashes of their keys, with open addressing and linear probing. It knows no keys:
// its user tells apart those that share a hash. The zero Index is empty.
type Index struct {
	entries []Entry // a power of two of them, at most five eighths in use
	count   int
}

// An Entry is a session and the hash of its key.
type Entry struct {
	Hash    uint32
	Session arena.Ref
}

const minEntries = 8

// Len returns the number of sessions.
func (x *Index) Len() int { return x.count }

func (x *Index) mask() uint32 { return uint32(len(x.entries) - 1) }

// Prefetch starts to fetch the place at which the search for a hash starts.
func (x *Index) Prefetch(hash uint32) {
	if x.count > 0 {
		prefetch.At(&x.entries[hash&x.mask()])
	}
}

// Peek returns the session that probably has a key of that hash, without touching it. It is 0 only if none has.
func (x *Index) Peek(hash uint32) arena.Ref {
	entries := x.entries
	for i := int(hash); len(entries) > 0; i++ {
		if e := entries[i&(len(entries)-1)]; e.Hash == hash || e.Session == 0 {
			return e.Session
		}
	}
	return 0
}

// Matching yields all the sessions whose keys have a hash. The index must not change meanwhile.
func (x *Index) Matching(hash uint32) iter.Seq[arena.Ref] {
	return func(yield func(arena.Ref) bool) {
		mask := x.mask()
		for i := hash & mask; x.count > 0 && x.entries[i].Session != 0; i = (i + 1) & mask {
			if e := x.entries[i]; e.Hash == hash && !yield(e.Session) {
				return
			}
		}
	}
}

// Add enters a session.
func (x *Index) Add(e Entry) {
	if 8*(x.count+1) > 5*len(x.entries) {
		x.resize(max(minEntries, 2*len(x.entries)))
	}
	x.place(e)
	x.count++
}

func (x *Index) place(e Entry) {
	mask := x.mask()
	i := e.Hash & mask
	for x.entries[i].Session != 0 {
		i = (i + 1) & mask
	}
	x.entries[i] = e
}

func (x *Index) resize(size int) {
	old := x.entries
	x.entries = make([]Entry, size)
	for _, e := range old {
		if e.Session != 0 {
			x.place(e)
		}
	}
}

// Remove takes a session out by backward shift: those behind it that could no longer be found move up, so none leaves a tombstone.
func (x *Index) Remove(e Entry) {
	mask := x.mask()
	hole := e.Hash & mask
	for x.entries[hole] != e {
		hole = (hole + 1) & mask
	}
	for i := (hole + 1) & mask; x.entries[i].Session != 0; i = (i + 1) & mask {
		if (i-x.entries[i].Hash)&mask >= (i-hole)&mask {
			x.entries[hole], hole = x.entries[i], i
		}
	}
	x.entries[hole] = Entry{}
	x.count--
	if len(x.entries) > 8*minEntries && x.count < len(x.entries)/16 {
		x.resize(len(x.entries) / 4)
	}
}

// From yields every entry once, with its turn, starting at the given turn and going round. It fetches the sessions
// ahead. The order must not reach a result, and the index must not change meanwhile.
func (x *Index) From(start int, sessions *arena.Arena) iter.Seq2[int, Entry] {
	const ahead = 32
	return func(yield func(int, Entry) bool) {
		for n := range x.entries {
			turn := uint32(start+n) & x.mask()
			sessions.Prefetch(x.inTurn(turn+ahead).Session, 1)
			if e := x.inTurn(turn); e.Session != 0 && !yield(int(turn), e) {
				return
			}
		}
	}
}

// inTurn scatters a walk over the index, a line of the cache at a time. In the order of their places,
// entries that were added to a smaller index would pile up in one cluster, and take quadratic time.
func (x *Index) inTurn(turn uint32) Entry {
	const line, odd = 8, 0x9e37_79b1
	return x.entries[(turn/line*odd*line+turn%line)&x.mask()]
}

// Entries returns a copy of all entries, in an order that must not reach a result. It touches no session.
func (x *Index) Entries() []Entry {
	return slices.DeleteFunc(slices.Clone(x.entries), func(e Entry) bool { return e.Session == 0 })
}
