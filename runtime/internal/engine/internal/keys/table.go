package keys

import (
	"hash/maphash"
	"iter"
	"strings"
	"unsafe"

	"cep/runtime/internal/engine/internal/prefetch"
)

// seed keeps anyone who chooses keys from making them collide. It decides where a session is in memory, and nothing else.
var seed = maphash.MakeSeed()

// Hash returns the hash by which tables find a key.
func Hash(key string) uint64 { return uint64(uint32(maphash.String(seed, key))) }

// A Session is a table's entry for one key. It takes one cache line, with a short key inside.
type Session[T any] struct {
	Key     string // good until the session is removed
	short   [16]byte
	State   *T
	Due     int64 // when its timer is armed for
	Expires int64 // the last instant at which its state matters
	Bytes   uint32
	Flags   uint8
}

// A Table holds sessions by key, with open addressing and linear probing. Unlike a map, it lets its user
// hash a batch of keys and have their memory fetched side by side, before it needs any of them.
type Table[T any] struct {
	slots []slot[T] // a power of two of them, at most half in use
	count int
	spare Spares[Session[T]]
}

type slot[T any] struct {
	hash    uint64
	session *Session[T]
}

const (
	minSlots = 8
	// ahead is how many slots before it gets there a walk of the table fetches a session.
	ahead = 32
)

// Len returns the number of sessions.
func (t *Table[T]) Len() int { return t.count }

// Peek returns the session that probably has a key of that hash, without touching it.
func (t *Table[T]) Peek(hash uint64) *Session[T] {
	mask := uint64(len(t.slots) - 1)
	for i := hash & mask; t.count > 0 && t.slots[i].session != nil; i = (i + 1) & mask {
		if t.slots[i].hash == hash {
			return t.slots[i].session
		}
	}
	return nil
}

// Prefetch fetches the place at which the search for a hash starts.
func (t *Table[T]) Prefetch(hash uint64) {
	if t.count > 0 {
		prefetch.At(&t.slots[hash&uint64(len(t.slots)-1)])
	}
}

// Find returns a key's session, or nil.
func (t *Table[T]) Find(key string, hash uint64) *Session[T] {
	mask := uint64(len(t.slots) - 1)
	for i := hash & mask; t.count > 0 && t.slots[i].session != nil; i = (i + 1) & mask {
		if s := t.slots[i]; s.hash == hash && s.session.Key == key {
			return s.session
		}
	}
	return nil
}

// Add returns a blank session for a key that has none. It copies the key.
func (t *Table[T]) Add(key string, hash uint64) *Session[T] {
	if 2*(t.count+1) > len(t.slots) {
		t.resize(max(minSlots, 2*len(t.slots)))
	}
	s := t.spare.TakeOrNew()
	*s = Session[T]{}
	if len(key) <= len(s.short) {
		s.Key = unsafe.String(&s.short[0], copy(s.short[:], key))
	} else {
		s.Key = strings.Clone(key)
	}
	t.place(slot[T]{hash, s})
	t.count++
	return s
}

func (t *Table[T]) place(s slot[T]) {
	mask := uint64(len(t.slots) - 1)
	i := s.hash & mask
	for t.slots[i].session != nil {
		i = (i + 1) & mask
	}
	t.slots[i] = s
}

func (t *Table[T]) resize(size int) {
	old := t.slots
	t.slots = make([]slot[T], size)
	for _, s := range old {
		if s.session != nil {
			t.place(s)
		}
	}
}

// Remove takes a session out. Add may use its memory again.
func (t *Table[T]) Remove(s *Session[T]) {
	mask := uint64(len(t.slots) - 1)
	i := Hash(s.Key) & mask
	for t.slots[i].session != s {
		i = (i + 1) & mask
	}
	t.vacate(i)
}

// vacate empties a slot, and moves back those behind it that could no longer be found.
func (t *Table[T]) vacate(hole uint64) {
	t.spare.Give(t.slots[hole].session, t.count)
	t.count--
	mask := uint64(len(t.slots) - 1)
	for i := (hole + 1) & mask; t.slots[i].session != nil; i = (i + 1) & mask {
		if (i-t.slots[i].hash)&mask >= (i-hole)&mask {
			t.slots[hole], hole = t.slots[i], i
		}
	}
	t.slots[hole] = slot[T]{}
}

// RemoveFunc takes out the sessions for which remove returns true, and gives back room that is no longer needed.
// It may ask twice about a session that stays.
func (t *Table[T]) RemoveFunc(remove func(*Session[T]) bool) {
	for i := range t.slots {
		prefetch.At(t.slots[(i+ahead)&(len(t.slots)-1)].session)
		for t.slots[i].session != nil && remove(t.slots[i].session) {
			t.vacate(uint64(i))
		}
	}
	t.spare.Trim(t.count)
	size := len(t.slots)
	for size > minSlots && 16*t.count < size {
		size /= 2
	}
	if size < len(t.slots) {
		t.resize(size)
	}
}

// From yields every session once, with its place, starting at the given place and going round.
// The order must not reach a result, and the table must not change meanwhile.
func (t *Table[T]) From(start int) iter.Seq2[int, *Session[T]] {
	return func(yield func(int, *Session[T]) bool) {
		for n := range t.slots {
			i := (start + n) & (len(t.slots) - 1)
			prefetch.At(t.slots[(i+ahead)&(len(t.slots)-1)].session)
			if s := t.slots[i].session; s != nil && !yield(i, s) {
				return
			}
		}
	}
}
