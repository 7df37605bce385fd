package server

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live/driver"
)

// A post is taken, and then finished: at the end of that turn of the loop, or, if it waits, once the clock has passed all
// that it set off. Each batch tells the posts that changed in it how they stand, once it is on disk.
//
// A result belongs to a post if its stamp starts with one of the post's events, or with a turn of the clock that
// something which belongs to the post has set off.

// A post is what the server knows of a [Post] that is under way.
type post struct {
	key    string
	digest string // of all that a repeat must share with it
	waits  bool

	// These are for the loop's goroutine, once it has been offered.
	standing
	first, pieces uint64 // the number of its first piece, and how many it has
	brokenOff     string
	isTaken       bool // the outcome has all its rows
	isChanged     bool // since the last batch
	hasNote       bool

	shown            atomic.Pointer[standing] // what is on disk
	stored, finished chan struct{}            // closed once that is set, and once it is final
	isAbandoned      atomic.Bool              // nobody can ask for it any more
}

// standing is how far a post has come.
type standing struct {
	outcome    Outcome
	last       order.Mark // that the clock must pass
	isFinished bool
	err        error // why it was not taken
}

func newPost(key, digest string, waits bool) *post {
	return &post{
		key: key, digest: digest, waits: waits, stored: make(chan struct{}), finished: make(chan struct{}),
		standing: standing{outcome: newOutcome(waits), last: order.Mark{Time: order.Start}},
	}
}

// show tells whoever waits. The outcome's lists are only ever appended to, so it can share them.
func (p *post) show(now standing) {
	if p.shown.Swap(&now) == nil {
		close(p.stored)
	}
	if now.isFinished {
		close(p.finished)
	}
}

// posts are those that are under way.
type posts struct {
	waiting atomic.Int64 // how many were not finished after the last turn
	byKey   sync.Map     // of *post, until its reply is on disk
	claims  [64]sync.Mutex

	// These are for the loop's goroutine.
	open    []*post // those that are not finished, by their first pieces
	changed []*post
	turns   map[engine.Turn][]*post // that are to come, and who set them off
	instant int64                   // no turn is earlier
}

func (ps *posts) add(p *post) {
	ps.open = append(ps.open, p)
	ps.change(p)
}

func (ps *posts) change(p *post) {
	if !p.isChanged {
		p.isChanged, ps.changed = true, append(ps.changed, p)
	}
}

// refuse ends a post of which nothing was taken. It serves any goroutine.
func (ps *posts) refuse(p *post, err error) {
	ps.byKey.CompareAndDelete(p.key, p)
	p.show(standing{isFinished: true, err: err})
}

func (ps *posts) anyWaits() bool {
	return slices.ContainsFunc(ps.open, func(p *post) bool { return p.waits })
}

// withPiece returns the post that has the piece with a number, or nil.
func (ps *posts) withPiece(number uint64) *post {
	i := sort.Search(len(ps.open), func(i int) bool { return number < ps.open[i].first+ps.open[i].pieces })
	if i == len(ps.open) || number < ps.open[i].first {
		return nil
	}
	return ps.open[i]
}

// took tells a post what became of the rows of one of its pieces. After a crash, it may have heard of them all.
func (ps *posts) took(r *driver.Receipt) {
	if p := ps.withPiece(r.Number); p != nil && !p.isTaken {
		p.take(r)
		ps.change(p)
	}
}

func (p *post) take(r *driver.Receipt) {
	if r.Number == p.first {
		p.outcome.forgetRows() // a crash may have left it some, which the replay gives again
	}
	if r.Err != nil {
		p.outcome.addUnread(r.Err.Error())
	}
	p.outcome.addRows(r.Rows, r.Problems)
	p.waitFor(r.Last)
	p.isTaken = r.Number == p.first+p.pieces-1
	if p.isTaken && p.brokenOff != "" {
		p.outcome.addUnread(p.brokenOff)
	}
}

func (p *post) waitFor(mark order.Mark) {
	if p.last.Before(mark) {
		p.last = mark
	}
}

// causesOf returns the posts that still wait, and to which a happening belongs.
func (ps *posts) causesOf(stamp engine.Stamp) []*post {
	if pos, isEvent := stamp.Cause(); isEvent {
		if p := ps.withPiece(pos.Ledger); p != nil && p.waits {
			return []*post{p}
		}
		return nil
	}
	turn, _ := stamp.Turn()
	return slices.DeleteFunc(slices.Clone(ps.turns[turn]), func(p *post) bool { return p.isFinished }) // as one that was abandoned is
}

// setOff has posts wait for the turns of the clock that they have set off.
func (ps *posts) setOff(all []engine.SetOff) {
	for _, s := range all {
		for _, p := range ps.causesOf(s.By) {
			ps.addTurn(s.Turn, p)
		}
	}
}

func (ps *posts) addTurn(turn engine.Turn, p *post) {
	if ps.turns == nil {
		ps.turns = map[engine.Turn][]*post{}
	}
	if !slices.Contains(ps.turns[turn], p) {
		ps.turns[turn] = append(ps.turns[turn], p)
		p.waitFor(order.Mark{Time: turn.Time, Turn: order.AllTurns})
		ps.change(p)
	}
}

// gave adds a result to the posts that caused it.
func (ps *posts) gave(stamp engine.Stamp, seq uint64, line []byte) {
	for _, p := range ps.causesOf(stamp) {
		p.outcome.addResult(seq, line)
		ps.change(p)
	}
}

// passTo forgets the turns before a time.
func (ps *posts) passTo(time int64) {
	if time != ps.instant {
		ps.instant = time
		maps.DeleteFunc(ps.turns, func(turn engine.Turn, _ []*post) bool { return turn.Time < time })
	}
}

// finish ends the posts that have nothing more to wait for.
func (ps *posts) finish(reached order.Mark) {
	ps.open = slices.DeleteFunc(ps.open, func(p *post) bool {
		p.isFinished = !p.waits || p.last.Time == order.Start || p.last.Before(reached) || p.isAbandoned.Load()
		if p.isFinished {
			ps.change(p)
		}
		return p.isFinished
	})
	ps.waiting.Store(int64(len(ps.open)))
}

// record puts what has changed in the batch that is about to be closed.
func (ps *posts) record(c *commit) {
	for _, p := range ps.changed {
		p.isChanged = false
		if p.key != "" {
			ps.keep(p, c)
		}
		if now := p.standing; p.isTaken {
			c.after = append(c.after, func() {
				p.show(now)
				if now.isFinished {
					ps.byKey.CompareAndDelete(p.key, p)
				}
			})
		}
	}
	clear(ps.changed)
	ps.changed = ps.changed[:0]
}

func (ps *posts) sort() {
	slices.SortFunc(ps.open, func(p, q *post) int { return cmp.Compare(p.first, q.first) })
}
