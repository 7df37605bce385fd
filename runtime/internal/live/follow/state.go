package follow

import (
	"context"
	"slices"

	"cep/runtime/internal/live"
)

const (
	// noPart is the part of a file of which nothing has been told.
	noPart = -2
	// smallBacklog is read and put at once, so the files that have it need not be announced as behind.
	// That would start their silence afresh, even if their lines are ones that no rule wants.
	smallBacklog = 64 << 10
)

// findHolders decides which files more is expected of. In each family that is the newest that has given rows, even if
// it has been renamed: its writer has not moved on until there is a newer one, and it knows the time that has been reached.
// A family that has only rotated files, or none with a name, soon holds nothing.
func (f *follower) findHolders() {
	type family struct {
		holder          *file
		hasRows, isLive bool
	}
	families := map[string]*family{}
	for _, file := range slices.Backward(f.files) {
		file.holds = false
		if file.content == nil {
			continue
		}
		own := families[file.found.family]
		if own == nil {
			own = &family{}
			families[file.found.family] = own
		}
		if isRetired := own.hasRows || !file.isListed || file.Skip == skipAll; isRetired != file.isRetired {
			file.isRetired = isRetired
			if file.told.isKnown && !file.tried.changed.IsZero() && file.isHalf {
				file.lastActive = f.now() // Its writer gets the time to finish the line.
			}
		}
		if file.Skip != skipAll && !own.hasRows && (own.holder == nil || file.Offset > 0) {
			own.holder, own.hasRows = file, file.Offset > 0
		}
		own.isLive = own.isLive || file.isListed && (file.found.isBase || file.found.isDated) || !f.isQuiet(file, linger)
	}
	isHeld := false
	for _, own := range families {
		if own.holder != nil && own.isLive {
			own.holder.holds, isHeld = true, true
		}
	}
	for _, file := range slices.Backward(f.files) {
		if !isHeld && file.content != nil && families[file.found.family].holder == file {
			file.holds, isHeld = true, true
		}
	}
}

// stateOf returns the state of a file that has been read as far as it can be.
func (f *follower) stateOf(file *file) live.State {
	switch {
	case file.isRetired && file.isHalf:
		return live.Behind // Its last row will be taken shortly.
	case file.holds:
		return live.CaughtUp
	}
	return live.Ended
}

// tellStates says what has changed about the files. Those that take hold of the clock go before those that let go.
func (f *follower) tellStates() {
	f.findHolders()
	var backlog int64
	for _, file := range f.files {
		backlog += f.backlogOf(file)
	}
	first, whole := len(f.pending), live.CaughtUp
	for _, file := range f.files {
		state := f.stateOf(file)
		if f.hasMore(file) {
			isPrompt := backlog <= smallBacklog && file.told.isKnown && file.told.state == live.CaughtUp && !f.to.IsAhead(file.part)
			state = live.CaughtUp
			if !isPrompt {
				state = live.Behind
			}
		}
		if state != live.Ended {
			whole = live.Ended
		}
		f.tell(file, state)
	}
	if !f.whole.isKnown || f.whole.state != whole {
		news := live.Piece{Part: live.Whole, State: whole}
		if !f.whole.isKnown {
			news.Name, news.Place = f.String(), spell(f.origin)
		}
		f.whole, f.pending = told{isKnown: true, state: whole}, append(f.pending, news)
	}
	slices.SortStableFunc(f.pending[first:], func(a, b live.Piece) int { return int(a.State/live.Ended) - int(b.State/live.Ended) })
}

// tell adds a piece with no rows, if there is news of a file.
func (f *follower) tell(file *file, state live.State) {
	wasDrained := file.Drained
	if file.content != nil {
		file.Drained = file.isRetired && !file.isHalf && !f.hasMore(file)
	}
	isNews := state != file.told.state || !file.told.isKnown || file.found.path != file.told.name ||
		file.Drained != wasDrained || file.Inode != file.told.inode || file.Packed != file.told.packed
	if isNews && (file.part != noPart || state != live.Ended || !file.isFresh()) {
		f.pending = append(f.pending, f.pieceOf(file, state))
	}
}

// pieceOf returns all that there is to say of a file, which then counts as told.
func (f *follower) pieceOf(file *file, state live.State) live.Piece {
	if file.part == noPart {
		file.part = f.newPart
		f.newPart++
	}
	p := live.Piece{Part: file.part, Place: spell(file.place), State: state, Backlog: f.backlogOf(file)}
	if file.found.path != file.told.name {
		p.Name = file.found.path
	}
	file.told = told{isKnown: true, state: state, name: file.found.path, inode: file.Inode, packed: file.Packed}
	return p
}

func (f *follower) flush(ctx context.Context) error {
	if len(f.pending) == 0 {
		return ctx.Err()
	}
	pieces := f.pending
	f.pending = nil
	return f.to.Put(ctx, pieces...)
}
