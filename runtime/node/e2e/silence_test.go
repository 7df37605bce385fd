package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/testing/pulsartest"
)

const quietShop = `
event Order { id: int @key  at: time @time }
event Paid  { id: int @key  at: time @time }
event Block { id: int  at: time @time }
channel shop: Order | Paid from "events"
channel blocks: Block from "blocks" passive
table blocked: Block by id ttl never
rule unpaid { on Order then no Paid within 2s emit Unpaid { id } }
rule barred { on Order where id in blocked emit Barred { id } }
`

func quietShopRow(kind string, id int, at time.Time) string {
	return fmt.Sprintf(`{"type":%q,"id":%d,"at":%q}`, kind, id, at.UTC().Format(time.RFC3339Nano))
}

func TestSilenceMakesAnEventLateOnlyIfItHasTo(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pulsartest.New(t), write(t, "shop.cep", quietShop), "--slots", "2", "--lateness", "200ms")
	c.partition("events", 2)
	c.add()
	tail := c.cep("tail")
	at := func(ms int) time.Time { return noon.Add(time.Duration(ms) * time.Millisecond) }
	ranOn := func(to, closed time.Time) {
		t.Helper()
		s := c.until("the clock to run on", func(s status.Cluster) bool { return s.Clock != nil && s.Clock.Time.After(to) })
		if want := closed.Add(1); !s.Clock.LateBefore.Equal(want) {
			t.Fatalf("events are late before %v, want %v", s.Clock.LateBefore, want)
		}
	}

	// The second order's deadline would be the last, but it is paid.
	rows := []string{quietShopRow("Order", 1, at(0)), quietShopRow("Order", 2, at(100)), quietShopRow("Paid", 2, at(150))}
	c.cep("send", "shop="+write(t, "rows.jsonl", strings.Join(rows, "\n"))).wait(0)
	ranOn(at(3000), at(2000))
	c.publish("blocks", quietShopRow("Block", 3, at(0)))
	c.until("the late row", func(s status.Cluster) bool { return s.Counts.Late == 1 })
	c.publish("events-partition-1", quietShopRow("Order", 3, at(2001)))
	if lines := tail.prints(2); !strings.Contains(lines[1], `"rule":"barred"`) {
		t.Errorf("got %q", lines)
	}
	if s := c.status(); len(s.Problems) > 0 {
		t.Errorf("got the problems %q", s.Problems)
	}

	ranOn(at(4100), at(4001))
	c.publish("events-partition-0", quietShopRow("Paid", 3, at(2500)))
	c.problem("channel shop had 1 late event in the last minute", "its lateness is 200ms, and 2s would have admitted")
	if letters := c.published("--rejected"); len(letters) != 1 {
		t.Errorf("got the dead letters %q", letters)
	}
}

// Every order is paid, so each result is a false absence. The clock's own tests have the same case on virtual time.
func TestASteadyProducerThatStallsMakesNoFalseAbsence(t *testing.T) {
	if os.Getenv("CEP_TEST_STALLS") == "" {
		t.Skip("it takes a minute; set CEP_TEST_STALLS=1")
	}
	t.Parallel()
	for name, flags := range map[string][]string{"by default": nil, "with --idle": {"--idle", "1s"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, pulsartest.New(t), write(t, "shop.cep", quietShop), append(flags, "--slots", "2")...)
			c.grow(2)
			end := payWithStalls(c)
			s := c.until("the stall to show", func(s status.Cluster) bool { return flags != nil || s.Clock != nil && s.Clock.Channels[0].Stalled > 0 })
			t.Log("the clock waits for", s.Clock.Waiting)
			c.until("the clock to run on", func(s status.Cluster) bool { return s.Clock != nil && s.Clock.Time.After(end.Add(3*time.Second)) })
			absences := len(c.published())
			if t.Log(absences, "false absences"); (absences == 0) != (flags == nil) {
				t.Fail()
			}
		})
	}
}

// payWithStalls sends twenty orders a second, each paid a second later. Five times all is held up for 5 s.
func payWithStalls(c *cluster) (end time.Time) {
	const perSecond, rounds = 20, 20 * (12 + 5*8)
	producer, err := c.connect().OpenBatcher(c.t.Context(), "events")
	if err != nil {
		c.t.Fatal(err)
	}
	defer producer.Close()
	start := time.Now()
	for i := range rounds + perSecond {
		end = start.Add(time.Duration(i) * time.Second / perSecond)
		if time.Sleep(time.Until(end)); i >= 12*perSecond && i < rounds && (i-12*perSecond)%(8*perSecond) == 0 {
			time.Sleep(5 * time.Second)
		}
		rows := []string{quietShopRow("Paid", i-perSecond, end)}
		if i < rounds {
			rows = append(rows, quietShopRow("Order", i, end))
		}
		for _, row := range rows {
			if _, err := producer.Send(c.t.Context(), broker.Outgoing{Payload: []byte(row)}); err != nil {
				c.t.Fatal(err)
			}
		}
	}
	if err := producer.Flush(c.t.Context()); err != nil {
		c.t.Fatal(err)
	}
	return end
}
