// Package status is what nodes say of themselves, and what that adds up to. Package console shows it.
//
// Each node describes itself in a [Node], which is plain data and travels as JSON. [Merge] makes a [Cluster] of the
// latest ones. The package asks nothing of the broker or of gossip, so all that it shows can be tested without them.
package status

import "time"

const (
	// ReportInterval is how often a node reports.
	ReportInterval = time.Second
	// ReportGap keeps a burst of changes, as in a takeover, to a few reports.
	ReportGap = 100 * time.Millisecond
)

// A Report is a message of the status topic, in JSON. Readers pass over fields that they do not know.
type Report struct {
	Node
	DeployWaiting string `json:"deploy_waiting,omitempty"` // from the leader: what a deploy waits for
}

// A Node is what one process says of itself.
type Node struct {
	Name     string    `json:"name"`
	Address  string    `json:"address,omitempty"` // for gossip
	Zone     string    `json:"zone,omitempty"`
	Release  string    `json:"release"` // of cep
	Time     time.Time `json:"time"`    // of this description
	Started  time.Time `json:"started"`
	NotReady string    `json:"not_ready,omitempty"` // why it cannot take slots; empty if it can
	Problems []string  `json:"problems,omitempty"`  // what holds it back now, such as a blocked output topic
	Warnings []string  `json:"warnings,omitempty"`  // what may do harm later; only the leader has any
	Outage   string    `json:"outage,omitempty"`    // why it cannot write to the broker; only its own listener can tell that

	Members []string `json:"members,omitempty"` // the nodes that gossip knows to be alive, this one among them
	Lost    []Lost   `json:"lost,omitempty"`    // those that it has seen die, and that none has replaced

	Owns     []SlotID `json:"owns,omitempty"`
	StandsBy []SlotID `json:"stands_by,omitempty"`
	Clock    *Clock   `json:"clock,omitempty"`  // only the leader has it
	Server   *Server  `json:"server,omitempty"` // only `cep serve` has it

	Lateness []Lateness `json:"lateness,omitempty"` // of the channels on which it has seen disorder

	Counts    Counts           `json:"counts"`           // of this process
	Totals    *Totals          `json:"totals,omitempty"` // the first release has none
	Fired     map[string]int64 `json:"-"`                // firings in this process, by rule
	Rates     Rates            `json:"rates"`
	HeldBytes int64            `json:"held_bytes"`      // of events that wait for a tick
	Rules     []Rule           `json:"rules,omitempty"` // over the slots that it owns
}

// Totals are what a node's slots have done since the application was created, under whichever owners.
// They are part of a slot's state, so a replay counts nothing twice.
type Totals struct {
	Slots  int    `json:"slots"`  // how many are counted; one that is still being restored is not
	Counts Counts `json:"counts"` // only those that belong to slots
}

// A SlotID names a slot. Common slots have no zone.
type SlotID struct {
	Zone  string `json:"zone,omitempty"`
	Index int    `json:"index"`
}

// Clock is what only the leader knows.
type Clock struct {
	// Time is the event time up to which all that is due has run; zero before the first event. It runs on in silence.
	Time time.Time `json:"time,omitzero"`
	// LateBefore is the time below which an event is late. In silence it stays behind Time, at the last thing that was due.
	LateBefore time.Time `json:"late_before,omitzero"`
	Channels   []Channel `json:"channels,omitempty"` // of input

	Tick    int64    `json:"tick"`
	Waiting string   `json:"waiting,omitempty"` // what it waits for, in words that follow "waiting for"
	Version int      `json:"version"`           // of the rules that are active
	Slots   []SlotID `json:"slots"`             // all that need an owner
	Inputs  []Input  `json:"inputs,omitempty"`
	Stall   *Stall   `json:"stall,omitempty"`
	Stopped bool     `json:"stopped,omitempty"` // for good, by an export
}

// A Stall says why input has long waited for a clock that stands still.
type Stall struct {
	Kind    string  `json:"kind"` // one of a few words, for machines
	Cause   string  `json:"cause"`
	Cure    string  `json:"cure"`
	Seconds float64 `json:"seconds"` // for which the clock has stood
}

// An Input is one partition of an input topic.
type Input struct {
	Name    string `json:"name"`
	Backlog int64  `json:"backlog"`          // entries not yet taken in; a batch is one entry
	Paused  bool   `json:"paused,omitempty"` // because it is ahead of the others
}

// Rates are for each second.
type Rates struct {
	Messages float64 `json:"messages"`
	Results  float64 `json:"results"`
}

// A Rule is what one rule has done and holds.
type Rule struct {
	Name     string `json:"name"`
	Firings  int64  `json:"firings"`  // as for Totals
	Sessions int64  `json:"sessions"` // keys for which it keeps something
	Spilled  int64  `json:"spilled"`  // those of them that are on disk
	Waiting  int64  `json:"waiting"`  // those of them that wait for the clock
	Bytes    int64  `json:"bytes"`    // an estimate of their memory
}

// MeasureRates sets the rates from how the counts have risen since an earlier description of the same process.
func (n *Node) MeasureRates(earlier *Node) {
	if seconds := n.Time.Sub(earlier.Time).Seconds(); seconds > 0 {
		n.Rates = Rates{
			Messages: float64(max(0, n.Counts.Messages-earlier.Counts.Messages)) / seconds,
			Results:  float64(max(0, n.Counts.Results-earlier.Counts.Results)) / seconds,
		}
	}
}
