package stages

import "cep/runtime/internal/engine"

// A member is what one shard of a group takes and gives in the present run.
// Only the thread that runs the shard writes to it.
type member struct {
	output engine.Output
	err    error

	// outbox holds what the shard has derived, by the stage and then the shard that want it. It is made when first needed.
	outbox   [][][]engine.Derived
	sent     []int // for each stage, how many events are in the outbox
	incoming []engine.Derived
	merger   merger[engine.Derived]
	_        [64]byte // keeps what two threads write out of one line of the cache
}

// run takes one of the group's shards through a stage.
func (g *Group) run(shard, stage int, batch engine.Batch, until int64) {
	m := &g.members[shard]
	for i := 0; stage > 0 && i < len(g.members); i++ {
		if outbox := g.members[i].outbox[stage]; outbox != nil {
			m.merger.add(outbox[shard])
		}
	}
	m.incoming = m.merger.appendTo(m.incoming[:0])
	m.err = g.shards[shard].RunBatch(stage, batch, m.incoming, until, &m.output)
	clear(m.incoming)
	for i := range m.output.Derived {
		g.send(m, &m.output.Derived[i])
	}
	clear(m.output.Derived)
	m.output.Derived = m.output.Derived[:0]
}

// send puts a derived event in a member's outbox, once for each stage and shard that want it.
func (g *Group) send(m *member, d *engine.Derived) {
	for _, hit := range d.Event.Hits {
		stage := g.program.Stage(hit)
		if m.outbox[stage] == nil {
			m.outbox[stage] = make([][]engine.Derived, len(g.members))
		}
		from, to := g.program.Shards(hit, len(g.members))
		for shard := from; shard < to; shard++ {
			if list := &m.outbox[stage][shard]; !endsWith(*list, d) {
				*list = append(*list, *d)
				m.sent[stage]++
			}
		}
	}
}

// endsWith reports whether d is the last of a list. No two derived events share their hits.
func endsWith(list []engine.Derived, d *engine.Derived) bool {
	return len(list) > 0 && &list[len(list)-1].Event.Hits[0] == &d.Event.Hits[0]
}

// reset empties the member's output and outbox.
func (m *member) reset() {
	m.output.Reset()
	for stage, lists := range m.outbox {
		if m.sent[stage] == 0 {
			continue
		}
		for i := range lists {
			clear(lists[i])
			lists[i] = lists[i][:0]
		}
	}
	clear(m.sent)
}
