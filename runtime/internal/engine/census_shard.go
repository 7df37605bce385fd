package engine

import (
	"errors"
	"slices"

	"cep/runtime/internal/engine/internal/keys"
)

// censusStride is how many sessions are counted at a time, which takes well under a millisecond.
const censusStride = 256

// A ShardCensus counts a shard's sessions a few at a time, and the shard may run in between.
// Each session that is there throughout is counted once, as it stands when its turn comes.
type ShardCensus struct {
	*Census
	shard *Shard
	set   int          // the next of the shard's to be listed
	left  []keys.Entry // of the one before that
}

// NewCensus returns a census of some owners that has counted nothing.
func (s *Shard) NewCensus(owners []Owner) *ShardCensus {
	return &ShardCensus{Census: s.program.NewCensus(owners, 0), shard: s}
}

// CountMore counts some more, given the time to which the shard has run, and reports whether that was all.
func (c *ShardCensus) CountMore(now int64) (done bool, err error) {
	if len(c.left) == 0 {
		return !c.listNext(), c.shard.err
	}
	c.scratch.standAt(now)
	k, w := c.shard.sets[c.set-1], &checkpointWriter{write: c.Add}
	k.begin(w)
	stride := min(len(c.left), censusStride)
	for _, e := range c.left[:stride] {
		for block := range k.Matching(e.Hash) {
			if block == e.Session { // else it has gone
				k.writeSession(w, k.at(e.Hash, block), false)
			}
		}
	}
	w.flush()
	c.left = c.left[stride:]
	return false, errors.Join(c.shard.err, w.err)
}

// listNext notes the sessions of the next set that is to be counted, and reports whether there is one.
func (c *ShardCensus) listNext() bool {
	for c.set < len(c.shard.sets) {
		k := c.shard.sets[c.set]
		c.set++
		if slices.Contains(c.owners, k.owner.public()) && c.shard.speaksFor(k) {
			c.left = k.Entries()
			return true
		}
	}
	return false
}
