package engine

import (
	"encoding/binary"

	"cep/runtime/internal/engine/internal/arena"
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/row"
	"cep/runtime/internal/engine/internal/timer"
)

// A session is what one rule, state or table keeps for one key. It is one block, which never moves:
//
//	| due | expires | the fields of its parts | flags | the key's length | the key |
//
// What can grow, such as a window's rows, lies in other blocks that those fields name. The zero session is none.
type session struct {
	row.Row
	keys.Entry
	flags *flags
}

// times start every session.
type times struct {
	due     int64 // when its one timer is armed for, or Never
	expires int64 // the last instant at which it differs from a blank session
}

var timesOf row.Field[times]

// newSessionLayout returns a layout to which the parts of a session can add their fields.
func newSessionLayout() *row.Layout {
	l := new(row.Layout)
	row.AddField[times](l)
	return l
}

type flags uint8

const (
	flagWaits   flags = 1 << iota // its timer is for a firing, and not for its expiry
	flagChanged                   // since the last checkpoint
	flagSaved                     // some checkpoint has it
	flagPatch                     // the next checkpoint needs only its changes
	flagSpilled                   // its parts are in the store
	flagStored                    // the store has some version of it
	flagRecent                    // it was used since spill last looked
)

func (s session) is(f flags) bool { return *s.flags&f != 0 }
func (s session) times() *times   { return timesOf.In(s.Row) }

// key returns the session's key, which is good until the session is removed.
func (s session) key() string {
	tail := row.Of(s.flags)
	if length := tail.Bytes(2)[1]; length < longKey {
		return tail.Text(2, int(length))
	}
	return s.longKey()
}

func (s session) longKey() string {
	tail := row.Of(s.flags)
	return tail.Text(6, int(binary.LittleEndian.Uint32(tail.Bytes(6)[2:])))
}

// longKey in place of a key's length says that the next four bytes have it.
const longKey = 0xff

// at returns the session in a block.
func (k *sessions) at(hash uint32, block arena.Ref) session {
	r := k.heap.Row(block)
	return session{r, keys.Entry{Hash: hash, Session: block}, flagsOf.In(r.Plus(k.size))}
}

var flagsOf row.Field[flags]

// newSession returns a blank session that is in no index yet.
func (k *sessions) newSession(key string, hash uint32) session {
	keyAt := k.size + 2
	if len(key) >= longKey {
		keyAt += 4
	}
	s := k.at(hash, k.heap.Alloc(keyAt+max(1, len(key)))) // so that even an empty key starts within the block
	block := s.Bytes(keyAt + len(key))
	clear(block[:keyAt])
	block[k.size+1] = byte(min(len(key), longKey))
	if len(key) >= longKey {
		binary.LittleEndian.PutUint32(block[k.size+2:], uint32(len(key)))
	}
	copy(block[keyAt:], key)
	s.times().due = timer.Never
	return s
}
