package stages

import (
	"slices"

	"cep/runtime/internal/engine"
)

// Each calls a function on the shards in turn, until it fails.
func (g *Group) Each(do func(*engine.Shard) error) error {
	for _, shard := range g.shards {
		if err := do(shard); err != nil {
			return err
		}
	}
	return nil
}

// Save writes the whole state, as records that are good only during each call.
func (g *Group) Save(write func(record []byte) error) error {
	return g.Each(func(shard *engine.Shard) error { return shard.Save(write) })
}

// Adopt applies one record of a checkpoint, which a group of any program and number of threads may have written.
func (g *Group) Adopt(record []byte) error {
	g.pool.Share(func(shard int) { g.members[shard].err = g.shards[shard].Adopt(record) })
	return g.failure()
}

// NoteSetOffs says whether the shards are to keep them, for TakeSetOffs.
func (g *Group) NoteSetOffs(on bool) {
	for _, shard := range g.shards {
		shard.NoteSetOffs(on)
	}
}

// TakeSetOffs returns those since the last call, in the order in which they happened.
func (g *Group) TakeSetOffs() (all []engine.SetOff) {
	for _, shard := range g.shards {
		all = shard.TakeSetOffs(all)
	}
	slices.SortFunc(all, func(a, b engine.SetOff) int { return a.By.Compare(b.By) })
	return all
}
