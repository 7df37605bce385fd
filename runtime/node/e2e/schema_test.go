package e2e

import (
	"strings"
	"testing"

	"cep/runtime/internal/testing/pulsartest"
)

const schemaRules = `
event Json     { card: string @key  at: time @time  amount: decimal }
event Avro     { card: string @key  at: time @time  amount: decimal }
event Protobuf { card: string @key  at: time @time  amount: decimal }
event Evolving { card: string @key  at: time @time  cents: decimal }
channel json: Json from "json"
channel avro: Avro from "avro"
channel protobuf: Protobuf from "protobuf"
channel evolving: Evolving from "evolving"
rule a { on p: Json emit Paid { amount: p.amount } }
rule b { on p: Avro emit Paid { amount: p.amount } }
rule c { on p: Protobuf emit Paid { amount: p.amount } }
rule d { on p: Evolving emit Paid { amount: p.cents } }
`

func TestTopicsWithSchemas(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pulsartest.New(t), write(t, "payments.cep", schemaRules), "--slots", "2")
	c.pulsar.PublishFromPython(t, "../../internal/cluster/schema/testdata/publish.py")
	n := c.add()

	results := strings.Join(c.cep("tail").prints(8), "\n")
	for amount, want := range map[string]int{"1234567890123456.78": 6, "1": 1, "2": 1} {
		if got := strings.Count(results, `{"amount":`+amount+`}`); got != want {
			t.Errorf("%d results have the amount %s, want %d:\n%s", got, amount, want, results)
		}
	}
	n.says("the schema has no field `cents` for Evolving.cents")
	if rejected := c.cep("tail", "--rejected").prints(1); len(rejected) != 1 || !strings.Contains(rejected[0], "cents") {
		t.Errorf("the dead letters are %q", rejected)
	}
}
