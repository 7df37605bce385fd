package e2e

import (
	"os"
	"slices"
	"testing"
	"time"

	"cep/runtime/internal/testing/pulsartest"
)

const (
	soakSampleInterval = 30 * time.Second
	samplesPerRestart  = 6

	// mostGrowth bounds the peak of a soak's last third, over that of its second. What is never freed gives 1.5.
	mostGrowth = 1.25
)

// TestSoak feeds three nodes steadily for as long as CEP_TEST_SOAK says, such as 30m. Two of them are replaced
// in turn. The third is not, since a restart would hide a leak.
//
// A broker frees only the ledgers that it has closed, and by default keeps a quiet one open for four hours.
// This one closes them after two minutes. Results are not counted: they are meant to be kept.
func TestSoak(t *testing.T) {
	length, err := time.ParseDuration(os.Getenv("CEP_TEST_SOAK"))
	if err != nil {
		t.Skip("CEP_TEST_SOAK gives no length, such as 30m")
	}
	broker := pulsartest.Start(t, "managedLedgerMinLedgerRolloverTimeMinutes=1", "managedLedgerMaxLedgerRolloverTimeMinutes=2")
	c := newShop(t, broker.Pulsar, shop, "--slots", "7")
	c.grow(3)
	traffic := startTraffic(c, 1)

	var elder, largest, stored []float64
	start := time.Now()
	for i := 1; i <= int(length/soakSampleInterval); i++ {
		time.Sleep(time.Until(start.Add(time.Duration(i) * soakSampleInterval)))
		nodes, topics := c.alive(), c.topics()
		if len(nodes) != 3 {
			t.Fatalf("%d of 3 nodes are alive", len(nodes))
		}
		memory := []float64{nodes[0].resident(), nodes[1].resident(), nodes[2].resident()}
		own, input, logs, states := topics.sum("cep.*"), topics.sum("events*"), topics.sum("cep.*.log"), topics.sum("cep.*.state")
		elder, largest = append(elder, memory[0]), append(largest, slices.Max(memory))
		stored = append(stored, (own.StorageSize+input.StorageSize)/mebibyte)
		t.Logf("%v: nodes %.0f MiB; stored %.1f MiB (logs %.1f, states %.1f, input %.1f); of cep's own, %.1f needed and %.1f ever written",
			time.Since(start).Round(time.Second), memory, stored[i-1], logs.StorageSize/mebibyte, states.StorageSize/mebibyte,
			input.StorageSize/mebibyte, own.BacklogSize/mebibyte, own.BytesInCounter/mebibyte)

		switch i % (2 * samplesPerRestart) {
		case samplesPerRestart - 1:
			nodes[1].kill()
			c.add()
		case 2*samplesPerRestart - 1:
			nodes[1].stop()
			c.add()
		}
	}
	levelsOff(t, "the memory of the oldest node", elder)
	levelsOff(t, "the memory of the largest node", largest)
	levelsOff(t, "the broker's storage", stored)
	traffic.finish()
}

func levelsOff(t *testing.T, what string, samples []float64) {
	t.Helper()
	third := len(samples) / 3
	middle, last := slices.Max(samples[third:2*third]), slices.Max(samples[2*third:])
	t.Logf("%s peaks at %.1f MiB in the second third, and at %.1f in the last", what, middle, last)
	if last > mostGrowth*middle {
		t.Errorf("%s does not level off", what)
	}
}
