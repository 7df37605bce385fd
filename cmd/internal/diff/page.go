package diff

import "errors"

// Counts say how many of one rule's results are of each kind.
type Counts struct {
	Rule    string `json:"rule"`
	Same    int    `json:"same"`
	Changed int    `json:"changed"`
	Moved   int    `json:"moved"`
	Gone    int    `json:"gone"`
	New     int    `json:"new"`
}

// Counts returns those of a rule.
func (c *Comparison) Counts(rule string) Counts {
	n := c.tally(rule).results
	return Counts{rule, n[same], n[changed], n[moved], n[gone], n[added]}
}

// A Change is a difference as the lines of its results. One of them is nil if it has no partner.
type Change struct {
	Kind     string
	Old, New []byte
}

// errEnough ends a walk through the differences early.
var errEnough = errors.New("no more differences are wanted")

// Visit calls visit with the differences of one rule, or of all if it is empty, until that returns false.
// They come in order of time, and the first few are skipped without being read.
func (c *Comparison) Visit(rule string, skip int, visit func(Change) bool) error {
	isWanted := func(e entry) bool {
		if rule != "" && c.names[e.Rule] != rule {
			return false
		}
		skip--
		return skip < 0
	}
	err := c.each(isWanted, func(d difference) error {
		if !visit(d.change()) {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (d difference) change() Change {
	change := Change{Kind: d.kind.String()}
	if d.old != nil {
		change.Old = d.old.line
	}
	if d.new != nil {
		change.New = d.new.line
	}
	return change
}
