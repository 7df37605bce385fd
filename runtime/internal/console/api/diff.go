package api

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"

	"cep/runtime/internal/live/server"
)

// postDiff backtests a program on the journal. Each line has a result of the old program or of the new.
// The last has the counts of both runs, or an error, so a client can tell a reply that is whole.
func postDiff(c *call) error {
	net, err := c.program()
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", "application/x-ndjson")
	out := bufio.NewWriterSize(impatient{c.w}, 64<<10)
	old, next, err := c.server.Backtest(c.r.Context(), net, func(isNew bool, line []byte) error {
		side := "old"
		if isNew {
			side = "new"
		}
		_, err := fmt.Fprintf(out, "{%q:%s}\n", side, bytes.TrimSuffix(line, []byte("\n")))
		return err
	})
	var last any = map[string]map[string]server.Trial{"counts": {"old": old, "new": next}}
	if err != nil {
		last = map[string]string{"error": err.Error()}
	}
	_, _ = json.NewEncoder(out).Encode(last), out.Flush() // they fail only once the client has gone
	return nil
}
