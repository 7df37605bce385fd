package e2e

import (
	"fmt"
	"testing"
	"time"

	"cep/runtime/internal/testing/release"
)

const latencyTime = 20 * time.Second

// BenchmarkLatency reports the time from publishing an event to having its result, and what that costs the broker,
// for this code and for the last release in turn. A first round warms the broker. Nothing else may use it meanwhile.
func BenchmarkLatency(b *testing.B) {
	last := release.All[len(release.All)-1]
	builds := []struct{ name, path string }{{last.Commit[:7], last.Build(b).Cep}, {"present", ""}}
	run := func(name, path string, rate int) {
		b.Run(name, func(b *testing.B) {
			rows := generatePayments(b, rate*int(sized(latencyTime).Seconds()))
			k := newBank(b, oneInTen(b), 1)
			k.release = path
			k.grow(1)
			k.release = ""
			k.measureLive(b, rows, float64(rate))
		})
	}
	run("warming", "", 20_000)
	for _, rate := range []int{1000, 20_000} {
		for _, build := range builds {
			run(fmt.Sprintf("rate=%d/%s", rate, build.name), build.path, rate)
		}
	}
}
