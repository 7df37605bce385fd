package engine

import (
	"iter"

	"cep/internal/wire"
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/row"
	"cep/runtime/internal/engine/internal/timer"
)

// sessions is a set of sessions: all that one rule, state or table keeps on a shard.
// Other files have its timers (clock.go), its way to disk and back (spill.go), and its checkpoints.
type sessions struct {
	keys.Index
	form
	owner   owner
	heap    *row.Heap
	shard   *Shard
	stage   *stage
	number  uint32 // among the shard's sets
	rule    *rule  // that its timers wake, or nil
	watcher watcher

	waiting int // for the clock to fire
	spilled int
	hand    int          // where the search for sessions to spill goes on
	own     []partReader // of what the set itself writes; made when first needed

	changed []uint32    // the hashes of those that have changed since the last checkpoint
	gone    wire.Writer // the keys that have gone since, of those that some checkpoint has
}

// A watcher keeps a second way to find sessions. It hears of each that comes or goes, by whatever means.
type watcher interface {
	added(s session)
	removed(s session)
}

// entryBytes is about what a session costs beside its blocks: its place in the index, and its timer.
const entryBytes = 32

// init makes an empty set, whose form is yet to be given.
func (k *sessions) init(st *stage, o owner) {
	shard := st.shard
	*k = sessions{owner: o, heap: shard.pool.NewHeap(), shard: shard, stage: st, number: uint32(len(shard.sets))}
	st.sets, shard.sets = append(st.sets, k), append(shard.sets, k)
}

// lookUp returns a key's session, if it has one, even if that is spilled.
func (k *sessions) lookUp(key string, hash uint32) (session, bool) {
	block := k.Peek(hash)
	if block == 0 {
		return session{}, false
	}
	if s := k.at(hash, block); s.key() == key {
		return s, true
	}
	return k.lookUpAmongAlike(key, hash)
}

// lookUpAmongAlike is lookUp for the rare key that shares its hash with another.
func (k *sessions) lookUpAmongAlike(key string, hash uint32) (session, bool) {
	for block := range k.Matching(hash) {
		if s := k.at(hash, block); s.key() == key {
			return s, true
		}
	}
	return session{}, false
}

// find returns a key's session with its parts in memory, if it has one.
func (k *sessions) find(key string, hash uint32) (session, bool) {
	s, found := k.lookUp(key, hash)
	if found && s.is(flagSpilled) {
		k.load(s)
	}
	return s, found
}

// add returns a blank session for a key that has none. The caller marks it as changed.
func (k *sessions) add(key string, hash uint32) session {
	s := k.newSession(key, hash)
	k.Add(s.Entry)
	k.count(s, 1)
	if k.watcher != nil {
		k.watcher.added(s)
	}
	return s
}

func (k *sessions) open(key string, hash uint32) session {
	if s, found := k.find(key, hash); found {
		return s
	}
	return k.add(key, hash)
}

// count counts a session in or out.
func (k *sessions) count(s session, sign int) {
	k.heap.Charge(sign * entryBytes)
	k.stage.sessions += sign
	k.shard.memory.fixed += int64(sign * (entryBytes + k.heap.Size(s.Session)))
}

// markChanged notes that a session has changed, when the clock may next make its rule fire, and until when it matters.
func (k *sessions) markChanged(s session, due, expires int64) {
	if k.stage.notesSetOffs {
		k.noteSetOff(s, due)
	}
	k.setTimes(s, due, expires)
	if k.shard.options.Checkpoints && !s.is(flagChanged) {
		*s.flags |= flagChanged
		k.changed = append(k.changed, s.Hash)
	}
}

// markKept is markChanged for a session that never waits for the clock.
func (k *sessions) markKept(s session, expires int64) { k.markChanged(s, timer.Never, expires) }

func (k *sessions) remove(s session) {
	if k.watcher != nil {
		k.watcher.removed(s)
	}
	if s.is(flagSaved) && k.shard.options.Checkpoints {
		k.gone.Text(s.key())
	}
	if s.is(flagStored) {
		k.shard.fail(k.shard.options.Store.Delete(k.storeKey(s)))
	}
	k.unspill(s)
	k.disarm(s)
	k.release(s)
	k.count(s, -1)
	k.Remove(s.Entry)
	k.heap.Free(s.Session)
}

// from yields every session once, with its turn, starting at the given turn and going round.
// The order must not reach a result, and no session may come or go meanwhile.
func (k *sessions) from(start int) iter.Seq2[int, session] {
	return func(yield func(int, session) bool) {
		for turn, e := range k.From(start, &k.heap.Arena) {
			if !yield(turn, k.at(e.Hash, e.Session)) {
				return
			}
		}
	}
}
