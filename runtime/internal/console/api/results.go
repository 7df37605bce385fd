package api

import (
	"slices"

	"cep/runtime/internal/live"
	"cep/runtime/internal/live/journal"
)

func getResults(c *call) error {
	query := c.r.URL.Query()
	rules, keys, channels := query["rule"], query["key"], query["channel"]
	isWanted := func(r live.Result) bool {
		return allows(rules, r.Rule) && allows(keys, r.Key) && allows(channels, r.Channel)
	}
	return c.sendList(list{
		noun: "results", filters: []string{"rule", "key", "channel"},
		number: func(ends journal.Ends) uint64 { return ends.Result },
		read: func(after uint64, add func(uint64, []byte)) (uint64, error) {
			results, err := c.server.Journal().Results(after)
			for _, r := range results {
				after = r.Seq
				if isWanted(r) {
					add(r.Seq, r.Line)
				}
			}
			return after, err
		},
	})
}

func allows(wanted []string, text string) bool {
	return len(wanted) == 0 || slices.Contains(wanted, text)
}

func getRejected(c *call) error {
	return c.sendList(list{
		noun: "rejected rows", number: func(ends journal.Ends) uint64 { return ends.Rejected },
		read: func(after uint64, add func(uint64, []byte)) (uint64, error) {
			lines, through, err := c.server.Journal().Rejected(after)
			for i, line := range lines {
				add(through-uint64(len(lines)-1-i), line)
			}
			return through, err
		},
	})
}
