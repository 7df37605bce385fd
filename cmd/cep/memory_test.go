package main

import "testing"

func TestGrowthPercent(t *testing.T) {
	for _, c := range []struct {
		liveMiB, memoryMiB int64
		want               int
	}{
		{0, 1024, 400}, {16, 1024, 200}, {200, 1024, 100}, {50, 128, 60}, {400, 128, 16}, {16, 1, 50},
	} {
		if got := growthPercent(c.liveMiB<<20, c.memoryMiB<<20, fileGrowth); got != c.want {
			t.Errorf("%d MiB live of %d: got %d%%, want %d%%", c.liveMiB, c.memoryMiB, got, c.want)
		}
	}
}
