package api

import (
	"net"
	"net/http"
	"sync/atomic"
)

// maxConnections leaves room beside the posts that may wait for the clock, and files for the journal.
const maxConnections = 16_384

var errTooManyConnections = failf(http.StatusTooManyRequests, "the server has as many connections as it may, %d; try again shortly", maxConnections)

// connections counts those that are open. One too many is answered and closed, since it would wait in silence if it
// were not accepted.
type connections struct{ open, most atomic.Int64 }

func (c *connections) note(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		c.open.Add(1)
	case http.StateClosed:
		c.open.Add(-1)
	}
}

func (c *connections) areTooMany() bool { return c.open.Load() > c.most.Load() }
