package store

import (
	"bytes"
	"hash/maphash"
	"sync/atomic"

	"github.com/dgraph-io/ristretto/v2"
)

const (
	// cacheBytes is small, since the sessions in use are in the engine's own memory. This is for those just let go.
	cacheBytes = 16 << 20
	// maxCached keeps one session from pushing out a great many.
	maxCached = 32 << 10
	// usualSession is the size from which the number of entries is estimated.
	usualSession = 512
	// versionCounters is far more than the entries that fit, so that few are lost to a write of another key.
	versionCounters = 1 << 18
)

// A cache holds immutable bytes by key and version. A nil cache holds nothing.
//
// A version for each key would take memory for all that is on disk. Keys share a fixed number of counters instead:
// a write then also hides the entries of the keys that share its counter, which costs a miss and is never wrong.
type cache struct {
	entries  *ristretto.Cache[[]byte, entry]
	seed     maphash.Seed
	versions [versionCounters]atomic.Uint64
}

// An entry carries its version, which is not part of ristretto's key because ristretto admits by how often
// a key was asked for, and each new version would begin as a stranger.
type entry struct {
	version uint64
	data    []byte
}

func newCache(size int64) (*cache, error) {
	if size == 0 {
		return nil, nil
	}
	entries, err := ristretto.NewCache(&ristretto.Config[[]byte, entry]{
		MaxCost:     size,
		NumCounters: 10 * size / usualSession, // ten for each entry, as ristretto advises
		BufferItems: 64,
	})
	return &cache{entries: entries, seed: maphash.MakeSeed()}, err
}

func (c *cache) counter(key []byte) *atomic.Uint64 {
	return &c.versions[maphash.Bytes(c.seed, key)%versionCounters]
}

func (c *cache) get(key []byte) ([]byte, bool) {
	if c == nil {
		return nil, false
	}
	e, found := c.entries.Get(key)
	return e.data, found && e.version == c.counter(key).Load()
}

// offer gives the cache what the database now holds for a key.
func (c *cache) offer(key, data []byte) {
	if c != nil && len(data) <= maxCached {
		c.entries.Set(key, entry{c.counter(key).Load(), data}, int64(cap(data)))
	}
}

// replace begins a new version of a key, and keeps a copy of its bytes.
func (c *cache) replace(key, data []byte) {
	if c != nil {
		c.counter(key).Add(1)
		if len(data) <= maxCached {
			c.offer(key, bytes.Clone(data))
		}
	}
}

// remove begins a version of a key that has no bytes.
func (c *cache) remove(key []byte) {
	if c != nil {
		c.counter(key).Add(1)
		c.entries.Del(key) // only to free its room
	}
}

func (c *cache) close() {
	if c != nil {
		c.entries.Close()
	}
}
