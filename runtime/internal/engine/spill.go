package engine

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"cep/internal/wire"
	"cep/runtime/internal/engine/internal/arena"
)

// A session that is spilled leaves its own block in memory, with its key and its timer. So the store is asked only
// for what it has, and timers fire on time. What goes is all that the block's parts hold elsewhere.

// memory is a shard's account of its sessions.
type memory struct {
	limit   int64 // beyond which sessions are spilled
	fixed   int64 // the bytes that would stay if all were
	retryAt int64 // after a search that freed too little, the other bytes at which to search again
	next    int   // the set that spills first next time

	key         []byte
	state, room wire.Writer
}

func newMemory(o Options) memory {
	if o.Store == nil || o.Memory <= 0 {
		return memory{limit: math.MaxInt64}
	}
	return memory{limit: o.Memory}
}

var errFull = errors.New("one thread or slot has more state in memory than it can address, which is at least 8 GiB; " +
	"use more of them, or less --memory")

// checkRoom spoils a shard whose arena is nearly full.
func (s *Shard) checkRoom() {
	if s.pool.Pages() > arena.MaxPages {
		s.fail(errFull)
	}
}

// spillIfFull spills sessions if there is too much state in memory. No session may be in use.
func (s *Shard) spillIfFull() {
	if s.pool.Total > s.memory.limit {
		s.spill()
	}
}

// movable returns the bytes that could be spilled.
func (s *Shard) movable() int64 { return s.pool.Total - s.memory.fixed }

// spill leaves the sessions in use an eighth of the limit, even where the keys alone take all of it.
func (s *Shard) spill() {
	m := &s.memory
	budget := max(m.limit-m.fixed, m.limit/8)
	if s.movable() <= max(budget, m.retryAt) {
		return
	}
	target := budget - budget/16
	for range s.sets {
		m.next = (m.next + 1) % len(s.sets)
		s.sets[m.next].spill(target)
		if s.movable() <= target {
			m.retryAt = 0
			return
		}
	}
	m.retryAt = s.movable() + budget/16
}

// spill moves sessions to the store until the shard is down to the target. It is the CLOCK algorithm: one that was used
// since the last look gets a second chance, so that a busy key is not written and read again and again.
func (k *sessions) spill(target int64) {
	for turn, s := range k.from(k.hand) {
		k.hand = turn
		if k.shard.movable() <= target || k.shard.err != nil {
			return
		}
		if s.is(flagSpilled|flagRecent) || !k.holds(s) {
			*s.flags &^= flagRecent
			continue
		}
		k.shard.fail(k.shard.options.Store.Put(k.storeKey(s), k.encode(s, false)))
		k.release(s)
		*s.flags = *s.flags&^flagPatch | flagSpilled | flagStored
		k.spilled++
	}
}

// encode returns a session's parts, or their changes, as bytes that are good until the next call.
func (k *sessions) encode(s session, changes bool) []byte {
	m := &k.shard.memory
	m.state.Buf = m.state.Buf[:0]
	k.write(&m.state, &m.room, s, changes)
	return m.state.Buf
}

// storeKey names a session in the store by its set and its block. Sessions that began together are thus stored together.
func (k *sessions) storeKey(s session) []byte {
	m := &k.shard.memory
	m.key = binary.BigEndian.AppendUint32(k.storePrefix(), uint32(s.Session))
	return m.key
}

func (k *sessions) storePrefix() []byte {
	return binary.BigEndian.AppendUint32(k.shard.memory.key[:0], k.number)
}

// load brings a session's parts back. If the store fails, they are blank, and the shard is spoilt.
func (k *sessions) load(s session) {
	k.unspill(s)
	data, err := k.shard.options.Store.Get(k.storeKey(s))
	if err == nil && !readSession(data, s, k.ownReaders()) {
		k.release(s)
		err = fmt.Errorf("reading a session from disk: %w", wire.ErrDamaged)
	}
	k.shard.fail(err)
}

// unspill makes a session count as in memory, if it was spilled, with the parts that went left blank.
func (k *sessions) unspill(s session) {
	if s.is(flagSpilled) {
		*s.flags = *s.flags&^flagSpilled | flagRecent
		k.spilled--
	}
}

func (k *sessions) ownReaders() []partReader {
	if k.own == nil {
		k.own = k.readers(checkpointVersion)
	}
	return k.own
}

// eachSpilled visits the sessions that are spilled. The store also has old versions of some that are not.
func (k *sessions) eachSpilled(visit func(s session, state []byte) error) error {
	missing := k.spilled
	err := k.shard.options.Store.Scan(k.storePrefix(), func(block, state []byte) error {
		s := k.at(0, arena.Ref(binary.BigEndian.Uint32(block)))
		if !s.is(flagSpilled) {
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
