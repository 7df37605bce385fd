package status

// Counts only rise while a process lives. Work that is replayed after a failure counts again.
type Counts struct {
	Messages int64 `json:"messages"` // taken from input topics
	Needed   int64 `json:"needed"`   // events that some rule needed
	Direct   int64 `json:"direct"`   // those of them that arrived at their session's slot
	Results  int64 `json:"results"`

	Late          int64 `json:"late"`
	Malformed     int64 `json:"malformed"`     // or over a limit
	Ahead         int64 `json:"ahead"`         // with a time too far in the future
	Stranded      int64 `json:"stranded"`      // left to no version by a deploy
	Undeliverable int64 `json:"undeliverable"` // results that their destination has refused for good
	Faults        int64 `json:"faults"`

	OtherTags       int64 `json:"other_tags"`
	Repeats         int64 `json:"repeats"`
	MissingKeys     int64 `json:"missing_keys"`
	DivisionsByZero int64 `json:"divisions_by_zero"`
	CutShort        int64 `json:"attempts_cut_short"`
	Lenient         int64 `json:"lenient_values"`

	CacheHits   int64 `json:"cache_hits"` // reads of sessions on disk that the cache answered
	CacheMisses int64 `json:"cache_misses"`
}

// Counters lists the fields of Counts, for adding them up and for exporting them.
var Counters = []struct {
	Name, Help string
	OfSlots    bool // it is also among the [Totals]
	In         func(*Counts) *int64
}{
	{"messages_total", "Messages taken from input topics.", false, func(c *Counts) *int64 { return &c.Messages }},
	{"needed_events_total", "Events that some rule needed.", false, func(c *Counts) *int64 { return &c.Needed }},
	{"direct_events_total", "Needed events that arrived at their session's slot.", false, func(c *Counts) *int64 { return &c.Direct }},
	{"results_total", "Results sent to output topics.", true, func(c *Counts) *int64 { return &c.Results }},
	{"late_events_total", "Events rejected as late.", true, func(c *Counts) *int64 { return &c.Late }},
	{"malformed_messages_total", "Messages rejected as malformed or over a limit.", true, func(c *Counts) *int64 { return &c.Malformed }},
	{"ahead_events_total", "Events rejected since their time is too far in the future.", true, func(c *Counts) *int64 { return &c.Ahead }},
	{"stranded_events_total", "Events rejected since a deploy left them to no version.", true, func(c *Counts) *int64 { return &c.Stranded }},
	{"undeliverable_results_total", "Results rejected since their destination will never take them.", true, func(c *Counts) *int64 { return &c.Undeliverable }},
	{"faults_total", "Overflows and limits met by rules.", true, func(c *Counts) *int64 { return &c.Faults }},
	{"other_tags_total", "Messages passed over because no declared type has their tag, or a pattern that they match.", false, func(c *Counts) *int64 { return &c.OtherTags }},
	{"repeats_total", "Events dropped as repeats by their @id.", true, func(c *Counts) *int64 { return &c.Repeats }},
	{"missing_keys_total", "Times that a rule did not see an event for want of its key.", true, func(c *Counts) *int64 { return &c.MissingKeys }},
	{"divisions_by_zero_total", "Divisions by zero.", true, func(c *Counts) *int64 { return &c.DivisionsByZero }},
	{"attempts_cut_short_total", "Attempts that within ended before their deadline.", true, func(c *Counts) *int64 { return &c.CutShort }},
	{"lenient_values_total", "Values that did not fit, and are missing by @lenient.", false, func(c *Counts) *int64 { return &c.Lenient }},
	{"cache_hits_total", "Reads of sessions on disk that the cache answered.", false, func(c *Counts) *int64 { return &c.CacheHits }},
	{"cache_misses_total", "Reads of sessions on disk that went to the database.", false, func(c *Counts) *int64 { return &c.CacheMisses }},
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	for _, counter := range Counters {
		*counter.In(c) += *counter.In(&other)
	}
}

// A Rejection is how much was rejected for one reason.
type Rejection struct {
	Reason string // in words that follow the count
	Count  int64
}

// Rejected returns all that was rejected, by reason. The two that are common come first.
func (c Counts) Rejected() []Rejection {
	return []Rejection{
		{"late", c.Late}, {"malformed", c.Malformed},
		{"ahead", c.Ahead}, {"stranded by a deploy", c.Stranded}, {"undeliverable", c.Undeliverable},
	}
}

// overall returns a node's counts, with its slots' totals where there are such.
func (n *Node) overall() Counts {
	counts := n.Counts
	for _, counter := range Counters {
		if counter.OfSlots && n.Totals != nil {
			*counter.In(&counts) = *counter.In(&n.Totals.Counts)
		}
	}
	return counts
}
