package store

import (
	"encoding/binary"
	"hash/maphash"
	"sync/atomic"

	"github.com/dgraph-io/ristretto/v2"
)

const (
	// cacheBytes is small, since the sessions in use are in the engine's own memory. This is for those just let go.
	cacheBytes = 16 << 20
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
	entries  *ristretto.Cache[[]byte, []byte]
	seed     maphash.Seed
	versions [versionCounters]atomic.Uint64
}

func newCache(bytes int64) (*cache, error) {
	if bytes == 0 {
		return nil, nil
	}
	entries, err := ristretto.NewCache(&ristretto.Config[[]byte, []byte]{
		MaxCost:     bytes,
		NumCounters: 10 * bytes / usualSession, // ten for each entry, as ristretto advises
		BufferItems: 64,
	})
	return &cache{entries: entries, seed: maphash.MakeSeed()}, err
}

func (c *cache) counter(key []byte) *atomic.Uint64 {
	return &c.versions[maphash.Bytes(c.seed, key)%versionCounters]
}

// current returns the key with its present version. It uses the room beyond the key's end.
func (c *cache) current(key []byte) []byte {
	return binary.BigEndian.AppendUint64(key, c.counter(key).Load())
}

func (c *cache) get(key []byte) ([]byte, bool) {
	if c == nil {
		return nil, false
	}
	return c.entries.Get(c.current(key))
}

// offer gives the cache what the database now holds for a key.
func (c *cache) offer(key, data []byte) {
	if c != nil && len(data) < cacheBytes/64 { // a larger one would push out many, and wait in ristretto's queue uncounted
		c.entries.Set(c.current(key), data, int64(cap(data)))
	}
}

// outdate begins a new version of a key.
func (c *cache) outdate(key []byte) {
	if c != nil {
		c.entries.Del(c.current(key)) // only to free its room
		c.counter(key).Add(1)
	}
}

func (c *cache) close() {
	if c != nil {
		c.entries.Close()
	}
}
