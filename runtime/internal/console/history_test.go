package console

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"cep/runtime/internal/cluster/status"
)

func TestHistoryIsTheLastHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		look := func() status.Cluster { // a firing each second, on top of an earlier life's
			seconds := int64(time.Since(began).Seconds())
			return status.Cluster{Time: time.Now(), Rules: []status.Rule{{Name: "r", Firings: 5000 + seconds, Sessions: seconds, Bytes: 7}}}
		}
		h := newHistory(look())
		go h.keep(t.Context(), look)
		for _, want := range []struct{ age, firings, most, bars int64 }{{25, 25, 10, 30}, {7230, 3570, 60, 60}} {
			time.Sleep(time.Until(began.Add(time.Duration(want.age) * time.Second)))
			synctest.Wait()
			c := h.chart("r", look(), &look().Rules[0])
			if f := c.Firings(); f.Sum != want.firings || f.Most != want.most || f.Bars != int(want.bars) || c.Sessions().Most != want.age || c.Memory().Most != 7 {
				t.Errorf("want %+v, got %+v", want, c.Bars)
			}
		}
	})
}

func TestThePlotHasTheFirstFiringsOfANewRule(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		look := func() status.Cluster { // the rule comes after 2 s, with an earlier life's count, and fires each second
			c := status.Cluster{Time: time.Now()}
			if seconds := int64(time.Since(began).Seconds()) - 2; seconds >= 0 {
				c.Rules = []status.Rule{{Name: "r", Firings: 5000 + seconds}}
			}
			return c
		}
		h := newHistory(look())
		go h.keep(t.Context(), look)
		for _, want := range []int64{7, 16} {
			time.Sleep(9 * time.Second)
			synctest.Wait()
			if got := h.chart("r", look(), &look().Rules[0]).Firings().Sum; got != want {
				t.Errorf("it shows %d firings, want %d", got, want)
			}
		}
	})
}

func TestATakeoverIsNoBurstOfFirings(t *testing.T) {
	at := func(firings int64, isUnsettled bool) status.Cluster {
		return status.Cluster{Time: now, Unsettled: isUnsettled, Rules: []status.Rule{{Name: "r", Firings: firings}}}
	}
	h := newHistory(at(0, true))
	for i, c := range []status.Cluster{at(900, false), at(400, true), at(1400, true), at(903, false)} {
		h.add(time.Duration(i+1)*leastInterval, c)
	}
	if got := h.chart("r", status.Cluster{Time: now.Add(time.Minute)}, nil).Firings().Sum; got != 3 {
		t.Errorf("it shows %d firings", got)
	}
}

func TestHistoryIsBounded(t *testing.T) {
	c := status.Cluster{Time: now, Rules: []status.Rule{{Name: "dropped"}}}
	h := newHistory(c)
	c.Rules = nil
	for i := range 10_000 {
		c.Rules = append(c.Rules, status.Rule{Name: fmt.Sprint(i)})
	}
	for age := h.interval; age < 2*historySpan; age += h.interval {
		h.add(age, c)
	}
	samples := 0
	for _, track := range h.tracks {
		samples += len(track.samples)
	}
	if samples != maxSamples || len(h.tracks) != len(c.Rules) {
		t.Errorf("it has %d samples of %d rules", samples, len(h.tracks))
	}
}
