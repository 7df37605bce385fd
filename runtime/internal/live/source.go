package live

import (
	"context"

	"cep/internal/codec"
)

// A Source is where one channel's rows come from. It has parts, such as files or partitions, each in an order of its own.
type Source interface {
	// Follow puts the source's rows from the intake's places on, until the context ends.
	// It outlasts whatever may pass, and reports that. If it fails all the same, it is called again after a while.
	Follow(ctx context.Context, to Intake) error
}

// An Intake takes the pieces of one source. It serves any number of goroutines.
type Intake interface {
	// Schema says how the channel's rows are read.
	Schema() *codec.Schema
	// Places returns how far each part had come when Follow was called. It is empty for a source that is new.
	Places() map[int]string
	// Put hands over some pieces, which take effect together or not at all, and in the order of the calls.
	// It waits while too much is under way, and fails only once the context has ended.
	Put(ctx context.Context, pieces ...Piece) error
	// IsAhead reports whether a part should not be read just now, since its events would only wait for another's.
	IsAhead(part int) bool
	// Report says what is wrong with the source now. Nil says that nothing is any more.
	Report(problem error)
}

// Whole is the part that stands for a source itself. It is Behind at first, and so holds the clock.
// A source with parts announces those, and then makes it Ended; in an outage it makes it Behind again.
// A source with no parts puts all its rows there.
const Whole = -1

// A Piece is the next rows of one part, or only news of it. A part is known from its first piece.
type Piece struct {
	Part    int    // Whole, or from 0. Of events of one time, those of the part that was known first go first
	Name    string // of the part, for people; empty leaves it as it was
	Rows    codec.Rows
	Place   string // from which to go on after it, as the source spells that; empty leaves it as it was
	State   State  // after it
	Backlog int64  // how much more there is to read, in the source's own unit
	Lost    string // what the source could not read before these rows, and why. It is kept among the rejected

	// Text stands for Rows where no piece is stored, which spares a copy. It is lent until the driver has taken it.
	Text *codec.Chunk
}

// Size returns about how many bytes its rows have.
func (p *Piece) Size() int {
	if p.Text != nil {
		return p.Text.Size()
	}
	return len(p.Rows)
}

// A State says whether a part's silence means anything.
type State uint8

// The states are stored, so their numbers never change. A part that is known from an earlier start is Ended at first.
const (
	Behind   State = iota // it has more, or cannot tell, so it holds the clock however long that takes
	CaughtUp              // it has no more just now, so it holds the clock until it is idle
	Ended                 // no more is expected of it, so it holds nothing. It may revive
	Gone                  // it is forgotten, with its place
)
