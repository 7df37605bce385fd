package stages

import (
	"slices"

	"cep/runtime/internal/engine"
)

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
