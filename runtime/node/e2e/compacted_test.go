package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"cep/runtime/internal/testing/pulsartest"
)

const priceTable = `
event Price { item: int  at: time @time @from("$publish_time")  cents: int }
event Sale  { till: int @key  at: time @time @from("$publish_time")  items: [int] }
channel changes: Price from "prices"
channel sales: Sale from "events"
table prices: Price by item ttl never
rule bill { on s: Sale emit Bill { known: count(i for i in s.items if i in prices), total: sum(prices[i].cents ?? 0 for i in s.items) } }
`

// compactPrices leaves items 1 to n at a price of 2, in a compacted copy of some megabytes and nowhere else.
func compactPrices(c *cluster, n int) {
	c.pulsar.Admin(c.t, http.MethodPut, c.pulsar.Topic("prices"), nil)
	c.pulsar.Admin(c.t, http.MethodPut, c.pulsar.Topic("prices")+"/subscription/__compaction", nil)
	rows := []raw{price(0, 1), price(1, 1), {Key: "0", Null: true}}
	for item := 1; item <= n; item++ {
		rows = append(rows, price(item, 2))
	}
	c.pulsar.PublishRaw(c.t, "prices", nil, rows...)
	c.pulsar.CompactAndTrim(c.t, "prices")
}

func price(item, cents int) raw {
	return raw{Key: fmt.Sprint(item), Body: fmt.Sprintf(`{"item":%d,"cents":%d,"note":%q}`, item, cents, strings.Repeat("x", 50_000))}
}

// sellAll has a sale look up items 0 to n, and returns the bill.
func sellAll(c *cluster, n int) string {
	items := make([]string, n+1)
	for i := range items {
		items[i] = fmt.Sprint(i)
	}
	c.pulsar.PublishRaw(c.t, "events", nil, raw{Body: `{"till":1,"items":[` + strings.Join(items, ",") + `]}`})
	return dataOf(c.cep("tail").prints(1))
}

func TestATableOnACompactedTopicHasAllItsRows(t *testing.T) {
	t.Parallel()
	const items = 100
	flags := []string{"--slots", "2", "--memory", "128MiB", "--idle", "1s"}
	t.Run("in a new application, with no original left", func(t *testing.T) {
		t.Parallel()
		c := newCluster(t, pulsartest.New(t), write(t, "till.cep", priceTable), flags...)
		compactPrices(c, items)
		c.grow(1)
		if got, want := sellAll(c, items), `{"known":100,"total":200}`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
	t.Run("after a deploy, with newer originals", func(t *testing.T) {
		t.Parallel()
		c := newCluster(t, pulsartest.New(t), write(t, "till.cep", strings.Replace(echo, `"events"`, `"pings"`, 1)), flags...)
		c.grow(1)
		compactPrices(c, items)
		c.pulsar.PublishRaw(t, "prices", nil, price(1, 1002))
		c.program = write(t, "till.cep", priceTable)
		c.cep("deploy").wait(0)
		if got, want := sellAll(c, items), `{"known":100,"total":1200}`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
