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
	c := newCluster(t, pulsartest.New(t), write(t, "pings.cep", pings), "--slots", "1", "--idle", "never")
	c.add()
	tail := c.cep("tail")
	c.send(ping("first", time.Now()), "--until", "50m")
	tail.prints(1)

	// It is a second on its way, so a clock that followed the real time would have passed it.
	live := ping("live", time.Now())
	time.Sleep(time.Second)
	c.send(live, "--until", "0s")
	c.until("the second event", func(s status.Cluster) bool { return s.Counts.Late > 0 || strings.Contains(tail.out.String(), "live") })
	if letters := c.published("--rejected"); len(letters) > 0 {
		t.Errorf("got the dead letters %s", letters)
	}
}
