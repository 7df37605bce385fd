package live

import "context"

// A Result is one that has been stored, and is known by its number.
type Result struct {
	Seq     uint64 // from 1, with no gap
	Channel string
	Rule    string
	Key     string // of the rule, as a message's key
	Tag     string // the member of JSON that starts its payload on a broker, if its channel has one
	Line    []byte // as `cep run` prints it, with its line break
}

// A Destination is where results go.
type Destination interface {
	// Deliver takes results from the outbox's progress on, until the context ends.
	// If it fails, that is reported, and it is called again after a while.
	Deliver(ctx context.Context, from Outbox) error
}

// An Outbox holds the results for one destination. It serves any number of goroutines.
type Outbox interface {
	// Identity is the same for as long as the numbers of results mean the same, and no other outbox has it.
	Identity() string
	// Progress returns what Done was last told.
	Progress() (seq uint64, note string)
	// Read waits for results after a number, and returns about a megabyte at most.
	// Through is the number that it has read up to. If all were for other channels, it returns none.
	Read(ctx context.Context, after uint64) (results []Result, through uint64, err error)
	// Done says that all results up to a number have been delivered, with whatever the destination needs to go on from there.
	// Once it returns, that outlasts a crash.
	Done(seq uint64, note string) error
	// Reject keeps a result among the rejected, since it can never be delivered.
	Reject(r Result, cause string) error
	// Report says what is wrong with the destination now. Nil says that nothing is any more.
	Report(problem error)
}
