package status

import "time"

// A Server is what only `cep serve` has to say. It is shown as a cluster of one node, which has no slots.
type Server struct {
	JournalBytes int64         `json:"journal_bytes"`          // on disk, with the results
	JournalFrom  time.Time     `json:"journal_from,omitzero"`  // when the oldest input that it still has arrived
	HeldEvents   int64         `json:"held_events"`            // that wait for the clock
	Refusing     string        `json:"refusing,omitempty"`     // why it takes no input just now
	Destinations []Destination `json:"destinations,omitempty"` // as they were named
}

// A Destination is where a server delivers results.
type Destination struct {
	Name      string `json:"name"`
	Delivered uint64 `json:"delivered"` // the number of the result up to which it has all that are for it
	Backlog   int64  `json:"backlog"`   // the results after that, those for other channels included
	Problem   string `json:"problem,omitempty"`
}
