package engine

import (
	"encoding/binary"
	"fmt"

	"cep/internal/wire"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/keys"
)

// memory is a shard's account of its sessions.
//
// A session that is spilled leaves its key and its timer in memory, so that the store is asked only for what it has,
// and timers fire on time.
type memory struct {
	sessionSets []sessionSet
	sessions    int
	resident    int64 // bytes of state
	retryAt     int64 // after a search that freed too little, the resident size at which to search again
	next        int   // the set that spills first next time
	key         []byte
	buffer      wire.Writer
}

// entryBytes is what a session costs without its state: itself, and its share of the table and the timers.
const entryBytes = 128

func (k *sessions[T]) footprint() int64 { return k.resident + entryBytes*int64(k.Len()) }

// spillIfFull spills sessions if there is too much state in memory. No session may be in use.
func (s *Shard) spillIfFull() {
	m, limit := &s.memory, s.options.Memory
	budget := max(limit-entryBytes*int64(m.sessions), limit/8)
	if m.resident <= max(budget, m.retryAt) || s.options.Store == nil || limit <= 0 {
		return
	}
	target := budget - budget/16
	for range m.sessionSets {
		m.next = (m.next + 1) % len(m.sessionSets)
		if m.sessionSets[m.next].spill(target); m.resident <= target {
			m.retryAt = 0
			return
		}
	}
	m.retryAt = m.resident + budget/16
}

// spill moves state to the store until the shard's is down to the target. A session that was used since the last look
// gets a second chance, so that a busy key is not written and read again and again.
func (k *sessions[T]) spill(target int64) {
	m := &k.shard.memory
	for place, s := range k.From(k.hand) {
		if k.hand = place; m.resident <= target || k.shard.err != nil {
			return
		}
		if s.State == nil || s.Flags&flagRecent != 0 {
			s.Flags &^= flagRecent
			continue
		}
		m.buffer.Buf = m.buffer.Buf[:0]
		k.form.Write(&m.buffer, s.State, false)
		k.shard.fail(k.shard.options.Store.Put(k.storeKey(s.Key), m.buffer.Buf))
		s.Flags = s.Flags&^flagPatch | flagStored
		s.State = nil // not kept as a spare, which would take the memory that this is to free
		k.weigh(s, 0)
		k.spilled++
	}
}

func (k *sessions[T]) storeKey(key string) []byte {
	m := &k.shard.memory
	m.key = append(binary.AppendUvarint(m.key[:0], uint64(k.place)), key...)
	return m.key
}

// load brings a session's state back. If the store fails, the state is blank, and the shard is spoilt.
func (k *sessions[T]) load(s *keys.Session[T]) {
	s.State = k.blank()
	k.spilled--
	data, err := k.shard.options.Store.Get(k.storeKey(s.Key))
	if err == nil {
		in := wire.NewReader(data)
		if k.form.Read(in, s.Key, s.State); in.Err() != nil {
			s.State, err = k.form.Blank(), fmt.Errorf("reading a session from disk: %w", in.Err())
		}
	}
	k.shard.fail(err)
	k.note(s, s.Expires)
}

// eachSpilled visits the sessions whose state is in the store. That also has old versions of some that are in memory.
func (k *sessions[T]) eachSpilled(visit func(s *keys.Session[T], state []byte) error) error {
	missing := k.spilled
	err := k.shard.options.Store.Scan(k.storeKey(""), func(rest, state []byte) error {
		key := value.Borrow(rest).Str()
		s := k.Find(key, keys.Hash(key))
		if s == nil || s.State != nil {
			return nil
		}
		missing--
		return visit(s, state)
	})
	if err == nil && missing > 0 {
		return fmt.Errorf("%d sessions are missing from the disk", missing)
	}
	return err
}
