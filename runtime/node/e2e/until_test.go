package e2e

import (
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/testing/pulsartest"
)

func TestAClockRowInTheFutureLeavesLiveEventsOnTime(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pulsartest.New(t), write(t, "pings.cep", pings+`channel events: Ping from "events" lateness 5s`), "--slots", "1", "--idle", "never")
	c.add()
	tail := c.cep("tail")
	c.send(ping("first", time.Now().Add(-2*time.Minute)), "--until", "50m")
	tail.prints(2) // the event, and then its absence

	// It is within the lateness, but a clock that followed the real time would have passed it.
	c.send(ping("live", time.Now().Add(-time.Second)), "--until", "0s")
	c.until("the second event", func(s status.Cluster) bool { return s.Counts.Late > 0 || strings.Contains(tail.out.String(), "live") })
	if letters := c.published("--rejected"); len(letters) > 0 {
		t.Errorf("got the dead letters %s", letters)
	}
}
