package window

import (
	"math/rand/v2"
	"testing"
	"unsafe"

	"cep/lang/value"
)

func TestAWindowIsThreeWords(t *testing.T) {
	if size := unsafe.Sizeof(Window{}); size != 24 {
		t.Errorf("it has %d bytes", size)
	}
}

// The window swells and drains, so that its ring moves both ways, and its rows' numbers pass 2^32.
func TestSummariesGiveWhatScansDo(t *testing.T) {
	aggregates := emitting("count(w) first(w) last(w) sum(w.x) min(w.s) count_distinct(w.d) count_distinct(w.s) collect(w.s)")
	for _, filter := range []string{"E", "E(s == e.s)", "E(n == e.n and ok == e.ok)"} {
		rule, random := "on e: E with w: "+filter+" over sliding(1m)"+aggregates, rand.New(rand.NewPCG(2, 4))
		scans, summaries := newRig(t, rule, false), newRig(t, rule, false)
		for i := range scans.readers {
			scans.readers[i].IndexFrom, summaries.readers[i].IndexFrom = 1<<30, 1
		}
		summaries.w.first -= 100
		now := int64(0)
		for i := range 1500 {
			now += random.Int64N([]int64{second, 20 * second}[i/300%2])
			event := randomEvent(random, now)
			scans.add(event)
			summaries.add(event)
			if got, want := summaries.report(now), scans.report(now); got != want {
				t.Fatalf("with %s, at event %d, got\n%swant\n%s", filter, i, got, want)
			}
		}
		if scans.w.summary != 0 || summaries.w.summary == 0 || summaries.heap.Used() <= scans.heap.Used() {
			t.Errorf("with %s, a summary takes %d bytes", filter, summaries.heap.Used()-scans.heap.Used())
		}
		scans.mustClear(t)
		summaries.mustClear(t)
	}
}

func TestASumOfIntsMayPass64BitsOnlyOnTheWay(t *testing.T) {
	const big = 6_000_000_000_000_000_000
	r := newRig(t, "on w: E over last(3)"+emitting("sum(w.n)")+"ttl never", false)
	for i, c := range []struct {
		n, sum    int64
		overflows bool
	}{{big, big, false}, {big, 0, true}, {-big, big, false}, {-big, -big, false}, {-1, 0, true}} {
		r.add(plainEvent(0, c.n))
		r.env.Fault = ""
		if sum := r.Aggregate(0); sum.Int() != c.sum || sum.IsMissing() != c.overflows || (r.env.Fault != "") != c.overflows {
			t.Errorf("at event %d the sum is %d, with the fault %q", i, sum.Int(), r.env.Fault)
		}
	}
}

// stepper returns the work of one event: it enters a window that has four in ten seconds, and if the rule fires then, is read.
func stepper(t testing.TB, rule string) func() {
	r, event := newRig(t, rule, false), plainEvent(0, 12_345)
	r.env.This, r.env.Events[0] = event, event
	return func() {
		r.env.Now += 3 * second
		event.Elems()[1] = value.OfTime(r.env.Now)
		r.Slide(&r.w, r.env.Now)
		r.Add(&r.w, &r.env, 0)
		if !r.FiresByClock {
			r.readers[0].Read(&r.w)
		}
		r.Expires(&r.w)
		r.scratch.Reset()
	}
}

var commonRules = []struct{ trigger, aggregate string }{
	{"on w: E over sliding(10s)", "sum(w.n)"},
	{"on w: E over sliding(10s)", "avg(w.x)"},
	{"on w: E over sliding(10s)", "max(w.s)"},
	{"on w: E over sliding(10s)", "first(w).s"},
	{"on w: E over sliding(10s)", "any(w.at<now)"},
	{"on e: E with w: E(s == e.s) over sliding(10s)", "count(w)"},
	{"on e: E with w: E(n >= e.n) over sliding(10s)", "count(w)"},
	{"on w: E over session(10s)", "count(w)"},
	{"on w: E over session(10s)", "sum(w.n)"},
	{"on w: E over session(10s)", "avg(w.x)"},
	{"on w: E over session(10s)", "sum(w.d)"},
	{"on w: E over session(10s)", "max(w.x)"},
	{"on w: E over session(10s)", "stddev(w.x)"},
	{"on E with w: E over tumbling(1m)", "sum(w.n)"},
}

func TestAnEventAllocatesNothing(t *testing.T) {
	for _, c := range commonRules {
		if n := testing.AllocsPerRun(100, stepper(t, c.trigger+emitting(c.aggregate))); n > 0 {
			t.Errorf("%s with %s allocates %g times", c.trigger, c.aggregate, n)
		}
	}
}

func BenchmarkEvent(b *testing.B) {
	for _, c := range commonRules {
		b.Run(c.trigger+" "+c.aggregate, func(b *testing.B) {
			step := stepper(b, c.trigger+emitting(c.aggregate))
			for b.Loop() {
				step()
			}
		})
	}
}
