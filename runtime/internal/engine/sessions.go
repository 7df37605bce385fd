package engine

import (
	"math"
	"strings"

	"cep/compiler/network"
	"cep/internal/wire"
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/timer"
)

// A form says how one sort of state is made, weighed and stored.
type form[T any] interface {
	Blank() *T
	Reset(state *T)
	Bytes(state *T) int
	// Write writes the state or, with changes, what a reader needs that has it as it was when last saved.
	Write(out *wire.Writer, state *T, changes bool)
	Read(in *wire.Reader, key string, state *T)
	Saved(state *T)
}

// A sessionSet is the sessions of a rule, a state or a table, whatever they hold.
type sessionSet interface {
	sweep(now int64)
	sweepEarly(now int64)
	spill(target int64)
	checkpoint(c *checkpointWriter, full bool)
}

// A sessionIndex is a second way to find sessions. It hears of each that comes or goes, by whatever means.
type sessionIndex[T any] interface {
	Add(s *keys.Session[T])
	Remove(s *keys.Session[T])
}

// sessions is what one rule, state or table keeps for each key. It reclaims what has expired,
// tracks changes for checkpoints, and moves state to the store and back.
type sessions[T any] struct {
	keys.Table[T]
	shard *Shard
	stage *stage
	form  form[T]
	name  []byte // starts its records in checkpoints
	place int    // among the shard's sessionSets; starts its keys in the store
	spare keys.Spares[T]
	index sessionIndex[T] // or nil

	resident int64 // bytes of state in memory
	spilled  int
	hand     int  // where the search for sessions to spill goes on
	sweeping bool // it is among the stage's sweeps
	earlyAt  int  // the number of sessions at which that sweep is not waited for

	changed []*keys.Session[T]
	gone    []string // keys that the last checkpoint has
}

// The flags of a session.
const (
	flagChanged = 1 << iota // since the last checkpoint
	flagSaved               // some checkpoint has it
	flagPatch               // the next checkpoint needs only its changes
	flagStored              // the store has some version of it
	flagRecent              // it was used since spill last looked
)

func (k *sessions[T]) init(st *stage, f form[T], kind recordKind, fingerprint network.Fingerprint) {
	*k = sessions[T]{shard: st.shard, stage: st, form: f, name: recordHeader(kind, fingerprint), place: len(st.shard.memory.sessionSets)}
	st.sessionSets = append(st.sessionSets, k)
	st.shard.memory.sessionSets = append(st.shard.memory.sessionSets, k)
}

// find returns a key's session with its state in memory, or nil.
func (k *sessions[T]) find(key string, hash uint64) *keys.Session[T] {
	s := k.Find(key, hash)
	if s != nil && s.State == nil {
		k.load(s)
	}
	return s
}

// add returns a blank session for a key that has none. The caller marks it as changed.
func (k *sessions[T]) add(key string, hash uint64) *keys.Session[T] {
	s := k.Add(key, hash)
	s.State, s.Due = k.blank(), timer.Never
	k.shard.memory.sessions++
	if k.index != nil {
		k.index.Add(s)
	}
	return s
}

func (k *sessions[T]) open(key string, hash uint64) *keys.Session[T] {
	if s := k.find(key, hash); s != nil {
		return s
	}
	return k.add(key, hash)
}

func (k *sessions[T]) blank() *T {
	if state := k.spare.Take(); state != nil {
		return state
	}
	return k.form.Blank()
}

// markChanged notes that a session has changed, and until when it matters.
func (k *sessions[T]) markChanged(s *keys.Session[T], expires int64) {
	k.note(s, expires)
	if k.shard.options.Checkpoints && s.Flags&flagChanged == 0 {
		s.Flags |= flagChanged
		k.changed = append(k.changed, s)
	}
}

func (k *sessions[T]) note(s *keys.Session[T], expires int64) {
	s.Expires = expires
	s.Flags |= flagRecent
	k.weigh(s, k.form.Bytes(s.State))
	switch {
	case !k.sweeping:
		k.sweepAfter(expires)
	case k.Len() >= k.earlyAt:
		k.earlyAt = math.MaxInt
		k.stage.grown = append(k.stage.grown, k)
	}
}

func (k *sessions[T]) sweepAfter(t int64) {
	if k.sweeping = t != timer.Never; k.sweeping {
		k.stage.sweeps.Push(timer.Entry[sessionSet]{Major: t, Item: k})
	}
}

func (k *sessions[T]) weigh(s *keys.Session[T], bytes int) {
	weight := uint32(min(uint64(bytes), 1<<32-1))
	growth := int64(weight) - int64(s.Bytes)
	s.Bytes = weight
	k.resident += growth
	k.shard.memory.resident += growth
}

func (k *sessions[T]) remove(s *keys.Session[T]) {
	k.release(s)
	k.Remove(s)
}

// release lets go of all that belongs to a session that is being removed.
func (k *sessions[T]) release(s *keys.Session[T]) {
	if k.index != nil {
		k.index.Remove(s)
	}
	if s.Flags&flagSaved != 0 && k.shard.options.Checkpoints {
		k.gone = append(k.gone, strings.Clone(s.Key))
	}
	if s.Flags&flagStored != 0 {
		k.shard.fail(k.shard.options.Store.Delete(k.storeKey(s.Key)))
	}
	if s.State == nil {
		k.spilled--
	} else {
		k.form.Reset(s.State)
		k.spare.Give(s.State, k.Len()-k.spilled)
		s.State = nil
		k.weigh(s, 0)
	}
	s.Flags, s.Due = 0, timer.Never // lists may still point at it
	k.shard.memory.sessions--
}

// sweep removes the sessions that expired before now. Rules treat such a session as they do a blank one,
// so when it goes cannot show in results, and it needs no timer of its own. The next sweep is due halfway to
// the last expiry of those that stay.
func (k *sessions[T]) sweep(now int64) {
	earliest, latest := k.removeExpired(now)
	k.sweepAfter(max(now, earliest, now/2+latest/2))
}

// sweepEarly sweeps because the sessions have doubled since the last time. One that lives for a month would else
// put the next sweep off for a fortnight, while those that live for a minute pile up.
func (k *sessions[T]) sweepEarly(now int64) { k.removeExpired(now) }

// fewSessions are not worth an early sweep.
const fewSessions = 64

// removeExpired returns the first and the last expiry of the sessions that stay.
func (k *sessions[T]) removeExpired(now int64) (earliest, latest int64) {
	earliest, latest = timer.Never, now
	k.RemoveFunc(func(s *keys.Session[T]) bool {
		if s.Expires < now && s.Due == timer.Never {
			k.release(s)
			return true
		}
		if s.Expires != timer.Never {
			earliest, latest = min(earliest, s.Expires), max(latest, s.Expires)
		}
		return false
	})
	k.spare.Trim(k.Len() - k.spilled)
	k.earlyAt = max(2*k.Len(), fewSessions)
	return earliest, latest
}
