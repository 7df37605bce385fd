package cluster

import (
	"strings"
	"testing"
	"time"

	"cep/compiler/network"
	"cep/runtime/internal/cluster/broker"
)

func TestWhichTopicsKeepTooLittleForATable(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		ttl     int64
		keeping broker.Keeping
		want    string
	}{
		{int64(day), broker.Keeping{}, "keeps nothing that has been read"},
		{int64(day), broker.Keeping{Compacted: true}, ""},
		{int64(day), broker.Keeping{For: time.Hour, Megabytes: -1}, "--time 24h --size -1"},
		{int64(day), broker.Keeping{For: day, Megabytes: 10}, ""},
		{network.Forever, broker.Keeping{For: 365 * day, Megabytes: -1}, "--time -1 --size -1"},
		{network.Forever, broker.Keeping{For: broker.Forever, Megabytes: 10}, "at most 10 MB"},
		{network.Forever, broker.Keeping{For: broker.Forever, Megabytes: -1}, ""},
	} {
		got := keepsTooLittle(&network.Table{Name: "t", TTL: c.ttl}, "rows", c.keeping)
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("with a ttl of %d and %+v: got %q, want %q", c.ttl, c.keeping, got, c.want)
		}
	}
}
