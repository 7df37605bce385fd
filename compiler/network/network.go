package network

// A Network is a program with its plan. The plan follows from the program alone, so a .cepx file
// holds only the program, and a file from an earlier release gets the plan of the release that opens it.
type Network struct {
	*Program
	Alphas []*Alpha
	Plans  []*RulePlan // one for each rule
	Stages int         // how many; at least 1
	Read   [][]bool    // for each type and field, whether anything reads it once the event is decoded
	// Fingerprints of each state's and each table's meaning. Checkpoints are keyed by them.
	StatePrints, TablePrints []Fingerprint
	// Texts has each rule as it was written, with the comment above it. A .cepx file holds none, so it is nil for a loaded one.
	Texts []string
}

// A Fingerprint is a hash of what a part of a program means. It leaves out the rules that emit what the part reads.
type Fingerprint [16]byte

// An Alpha is a node that tests one event by itself. All sources with the same tests share it.
type Alpha struct {
	Type  int
	Tests []*Expr // of This; all must hold
}

// A RulePlan says where and how one rule runs.
type RulePlan struct {
	Fingerprint Fingerprint
	Sources     []SourcePlan // one for each of the rule's sources
	// Watches are sources with no filter, for a rule that must also know of events that fit no source:
	// one with `next`, which they break, or with a ttl, which they renew.
	Watches []Watch
	Stage   int
	Zone    string // the rule's own, unless it is pinned with rules of another
	// Pinned rules run on the first shard for every key. Events pass between them under different keys
	// while they share a state, so they can be put neither in different stages nor on different shards.
	Pinned bool
	// ClockRank is the rule's turn among the clock's firings of one instant. It follows the order of the rules,
	// except that a `when`, or a wait of 0s, stands behind the rules whose firings may feed it.
	ClockRank int
	States    []int  // the states that it reads or sets
	Watched   []int  // the states that its `when` reads
	Tables    []int  // the tables that it reads
	Cap       int    // the most attempts that a key may have, or 0 if they cannot multiply
	Bound     string // what it keeps for a key and for how long, in words
}

// A Watch lets a rule see every event of a type that has a key.
type Watch struct {
	Type int
	Key  []int
}

// A SourcePlan is a source's filter, split by what each part depends on.
type SourcePlan struct {
	Alpha int     // the parts that depend on the event alone
	Entry []*Expr // the other parts that are tested once, as an event arrives
	Joins []Join  // equalities on which attempts, or a window's events, are hashed
	Rest  []*Expr // what is tested for each attempt, or for each of a window's events when it is read
	Keep  []int   // the fields that are read after the event has been taken, by name
	// Together says that attempts with the same last event and the same join values all take the same events
	// in this open repetition, so they can move as one.
	Together bool
	// Panes says that the window keeps totals of the events that leave it together, and not the events.
	Panes bool
}

// A Join is the test Inner == Outer, where Inner depends on the event alone and Outer not on it.
type Join struct{ Inner, Outer *Expr }
