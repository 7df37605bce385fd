package api

import "fmt"

func getResults(c *call) error {
	for results, _ := c.server.Journal().Results(0); len(results) > 0; results, _ = c.server.Journal().Results(results[len(results)-1].Seq) {
		for _, r := range results {
			fmt.Fprintf(c.w, `{"seq":%d,%s`, r.Seq, r.Line[1:])
		}
	}
	return nil
}
