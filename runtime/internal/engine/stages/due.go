package stages

// FirstFiring returns when something is first due, if that is before a limit. Unlike NextFiring it is exact.
func (g *Group) FirstFiring(before int64) (int64, bool) {
	first := before
	for _, shard := range g.shards {
		first, _ = shard.FirstFiring(first)
	}
	return first, first < before
}
