package cep_test

import (
	"strings"
	"testing"
	"time"

	"cep/runtime/cep"
)

func TestMetaIsInResultsAndMayChangeWithoutLosingState(t *testing.T) {
	withMeta := func(meta string) *cep.Program {
		return must(cep.Compile(strings.Replace(lateOrders, "rule unpaid", "rule unpaid "+meta, 1)))
	}
	snapshot := twoOrders(withMeta(`@meta({ severity: "low" })`))
	ids := map[string]bool{}
	for meta, want := range map[string]string{
		`@meta({ severity: "low" })`:                  `{"severity":"low"}`,
		`@meta({ severity: "high", tags: ["shop"] })`: `{"severity":"high","tags":["shop"]}`,
		``: ``,
	} {
		results := must(must(withMeta(meta).Restore(snapshot)).Advance(nine.Add(time.Hour)))
		if len(results) != 2 || string(results[0].Meta) != want {
			t.Fatalf("with %q the results are %s", meta, results)
		}
		ids[results[0].ID] = true
	}
	if len(ids) != 1 {
		t.Errorf("the ids differ: %v", ids)
	}
}
