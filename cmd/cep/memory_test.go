package main

import "testing"

func TestGrowthPercent(t *testing.T) {
	for _, c := range []struct {
		liveMiB, scannedMiB, memoryMiB int64
		want                           int
	}{
		{0, 0, 1024, 400}, {4, 4, 1024, 200}, {200, 200, 1024, 100}, {50, 50, 128, 60}, {400, 400, 128, 16}, {16, 16, 1, 50},
		{40, 2, 1024, 20}, {800, 2, 1024, 10},
	} {
		if got := growthPercent(c.liveMiB<<20, c.scannedMiB<<20, c.memoryMiB<<20, fileGrowth); got != c.want {
			t.Errorf("%d MiB live, %d scanned, of %d: got %d%%, want %d%%", c.liveMiB, c.scannedMiB, c.memoryMiB, got, c.want)
		}
	}
}
