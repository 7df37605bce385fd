package driver

import (
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/watermark"
)

const (
	second = time.Second
	ms     = time.Millisecond
	usual  = -1 // as a lateness

	shop = `
event Order { id: int @key  at: time @time }
event Paid  { id: int @key  at: time @time }
channel shop: Order | Paid from "shop"
rule unpaid { on Order  then no Paid  within 2s  emit Unpaid { id } }
`
	echo     = "rule seen { on Order  emit Seen { id } }\n"
	blocking = `
channel blocks: Block from "blocks" passive
table blocked: Block by id ttl 1d
rule barred { on Order where id in blocked  emit Barred { id } }
`
)

var (
	byDefault = watermark.Silence{Idle: int64(second), Stalls: true}
	idleGiven = watermark.Silence{Idle: int64(second)}
	idleNever = watermark.Silence{}
)

func inBubble(t *testing.T, source string, silence watermark.Silence, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) { test(newRig(t, source).start(silence, usual)) })
}

func TestSilenceMakesAnEventLateOnlyIfItHasTo(t *testing.T) {
	inBubble(t, shop+echo, byDefault, func(r *rig) {
		r.send("shop", r.row("Order", 1, 0), r.row("Paid", 1, 100*ms))
		r.waitUntil(time.Minute)
		r.expect("seen 1")
		r.send("shop", r.row("Order", 2, 50*ms), r.row("Order", 3, 100*ms), r.row("Order", 4, 200*ms))
		r.expect("seen 3", "ran on to 2000-01-01T00:00:00.1Z while the input was silent")
		r.waitUntil(2 * time.Minute)
		r.expect("seen 4, unpaid 3, unpaid 4")
		r.send("shop", r.row("Paid", 4, 2200*ms), r.row("Order", 5, 2200*ms+1))
		r.waitUntil(2*time.Minute + 2100*ms)
		r.expect("seen 5", "silent")
	})
}

func TestTheClockRunsOnAtTheRealRate(t *testing.T) {
	inBubble(t, shop, byDefault, func(r *rig) {
		r.send("shop", r.row("Order", 1, -time.Hour))
		r.waitUntil(3950 * ms) // the idle time, the lateness and the rule's own
		r.expect("")
		r.waitUntil(4100 * ms)
		r.expect("unpaid 1")
	})
}

func TestWithIdleNeverSilenceMeansNothing(t *testing.T) {
	inBubble(t, shop+echo, idleNever, func(r *rig) {
		r.send("shop", r.row("Order", 1, 0))
		r.waitUntil(time.Minute)
		r.expect("")
		r.send("shop", r.clockRow(2*second), r.row("Paid", 1, 2*second))
		r.expect("seen 1, unpaid 1", "not after the $clock row")
	})
}

// produce orders twenty things a second and pays for each 1.5 s later. What falls in a stall is sent at its end.
func (r *rig) produce(until time.Duration, isStalled func(time.Duration) bool) {
	const pace, delay = 50 * ms, 1500 * ms
	r.zero = r.zero.Add(pace) // so that it has lasted for a little more than until
	r.send("shop", r.row("Paid", -1, -pace))
	var rows []string
	for at := time.Duration(0); at <= until; at += pace {
		if r.waitUntil(at); at+delay <= until {
			rows = append(rows, r.row("Order", int(at/pace), at))
		}
		if at >= delay {
			rows = append(rows, r.row("Paid", int((at-delay)/pace), at))
		}
		if !isStalled(at) {
			r.send("shop", rows...)
			rows = nil
		}
	}
}

func TestASteadyProducerThatStallsCausesNoFalseAbsence(t *testing.T) {
	fiveStalls := func(at time.Duration) bool {
		return at > 11*second && at < 51*second && (at-11*second)%(8*second) < 5*second
	}
	inBubble(t, shop, byDefault, func(r *rig) {
		r.produce(55*second, fiveStalls)
		r.waitUntil(2 * time.Minute)
		r.expect("")
	})
	inBubble(t, shop, idleGiven, func(r *rig) {
		if r.produce(55*second, fiveStalls); len(r.results) < 100 {
			t.Errorf("with --idle 1s there were only %d false absences, so the stalls test nothing", len(r.results))
		}
	})
}

func TestAStallHoldsTheClockFor30SecondsButNoEvents(t *testing.T) {
	flows := func(time.Duration) bool { return false }
	inBubble(t, shop+`rule seen { on Order(id > 999)  emit Seen { id } }  rule long { on Order(id > 999) then no Paid within 27s emit Long {} }`, byDefault, func(r *rig) {
		r.produce(10*second, flows)
		r.send("shop", r.row("Order", 1000, 10*second))
		r.waitUntil(12100 * ms)
		r.expect("seen 1000")
		r.waitUntil(39900 * ms)
		r.expect("")
		if id, until := r.loop.Stall(); id.Channel != "shop" || time.Unix(0, until).Sub(r.zero).Round(second) != 40*second {
			t.Errorf("%v is said to stall until %d", id, until)
		}
		r.waitUntil(40100 * ms)
		r.expect("unpaid 1000, long 1000")
	})
	inBubble(t, shop, byDefault, func(r *rig) { // less than ten seconds is not steady
		r.produce(9*second, flows)
		r.send("shop", r.row("Order", 1000, 9*second))
		r.waitUntil(13100 * ms)
		r.expect("unpaid 1000")
	})
}

func TestAStallKeepsNoEventOfAFastClockWaiting(t *testing.T) {
	inBubble(t, shop+`rule seen { on Order(id > 999)  emit Seen { id } }`, byDefault, func(r *rig) {
		r.produce(10*second, func(time.Duration) bool { return false })
		r.send("shop", r.row("Order", 1000, 10300*ms))
		r.waitUntil(15 * second)
		r.expect("seen 1000")
	})
}

func TestAllPartsGetTimeToReturnFromAStall(t *testing.T) {
	inBubble(t, shop, byDefault, func(r *rig) {
		r.put(piece("shop", 0, live.CaughtUp))
		r.produce(10*second, func(time.Duration) bool { return false })
		r.send("shop", r.row("Order", 1000, 10*second))
		r.waitUntil(15 * second)
		r.send("shop", r.row("Paid", 1001, 15*second))
		r.waitUntil(15200 * ms)
		r.put(piece("shop", 0, live.CaughtUp, r.row("Paid", 1000, 11*second)))
		r.waitUntil(time.Minute)
		r.expect("")
	})
}

func TestAPieceThatWaitsInTheQueueIsNoSilence(t *testing.T) {
	inBubble(t, shop+echo, byDefault, func(r *rig) {
		r.send("shop", r.row("Order", 1, 0))
		r.waitUntil(10 * ms)
		silence, later := byDefault, r.zero.Add(3*second).UnixNano()
		_, isDue := r.driver.NextStep(r.driver.inputs.Limit(later, silence).Mark)
		silence.Lag = int64(2500 * ms)
		if _, isDueStill := r.driver.NextStep(r.driver.inputs.Limit(later, silence).Mark); !isDue || isDueStill {
			t.Errorf("the event is due: %t; and while pieces wait: %t", isDue, isDueStill)
		}
	})
}

func TestAPassiveChannelHoldsTheClockOnlyUntilItHasCaughtUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, shop+blocking+"event Block { id: int @key  at: time @time }").start(idleNever, 0, "blocks")
		r.send("shop", r.row("Order", 1, -time.Minute))
		r.put(piece("blocks", live.Whole, live.Behind, r.row("Block", 9, -2*time.Minute)))
		r.expect("")
		r.send("blocks", r.row("Block", 1, -time.Hour))
		r.expect("barred 1")
		r.put(piece("blocks", live.Whole, live.Behind, r.row("Block", 2, -time.Hour), r.row("Block", 3, -10*second)))
		r.send("shop", r.row("Order", 2, -time.Minute), r.row("Order", 3, -time.Minute))
		if r.expect("barred 2"); r.driver.Counts().Late != 2 {
			t.Errorf("the counts are %+v", r.driver.Counts())
		}
	})
}

func TestPassiveRowsWithNoTimeApplyThoughTheClockIsFarBehind(t *testing.T) {
	inBubble(t, shop+blocking+"event Block { id: int @key }", idleNever, func(r *rig) {
		r.send("blocks", `{"id":1}`)
		r.send("shop", r.row("Order", 1, -time.Hour), r.row("Paid", 1, -time.Hour+second))
		r.expect("barred 1")
		r.send("blocks", `{"id":2}`)
		r.send("shop", r.row("Order", 2, -time.Minute), r.row("Paid", 2, -time.Minute+second))
		r.expect("barred 2")
	})
}

func TestATimeOfArrivalWaitsForNothing(t *testing.T) {
	const source = `
event Order { id: int @key }  event Ping { id: int @key }  event Block { id: int @key  at: time @time }
channel shop: Order from "shop"  channel pings: Ping from "pings"
rule silent { on Ping  then no Ping  within 1s  emit Silent {} }` + blocking
	for silence, fired := range map[watermark.Silence]string{byDefault: "silent 7", idleNever: ""} {
		inBubble(t, source, silence, func(r *rig) {
			r.send("blocks", r.row("Block", 1, -time.Hour))
			r.send("pings", `{"id":7}`)
			r.send("shop", `{"id":1}`)
			r.expect("barred 1")
			r.waitUntil(1100 * ms)
			r.expect(fired)
		})
	}
}

func TestTheFlagIsTheLatenessOfChannelsThatDeclareNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, shop+`event Other { id: int  at: time @time }  channel other: Other from "other" lateness 2s`).start(idleNever, 5*second)
		r.send("shop", r.row("Order", 1, 0), r.row("Order", 2, -5*second), r.row("Order", 3, -7*second))
		r.send("other", r.row("Other", 1, 0), r.row("Other", 2, -3*second))
		r.expect("", "the lateness is 5s; `lateness 7s` would admit it", "the lateness is 2s; `lateness 3s` would")
		now, s := time.Now().UnixNano(), r.driver.sources[0]
		if needed := s.disorder.Needed(now); needed != 7*second || s.late.Count(now) != 1 {
			t.Errorf("it needs %s, and %d were late", needed, s.late.Count(now))
		}
	})
}

func TestTheClockNeverPassesTheRealTime(t *testing.T) {
	inBubble(t, shop+echo, byDefault, func(r *rig) {
		r.send("shop", r.row("Order", 1, time.Minute), r.row("Order", 2, -500*ms), r.row("Order", 3, 2*time.Hour))
		r.waitUntil(time.Minute)
		r.expect("seen 2, unpaid 2", "more than 1h ahead")
		r.waitUntil(62100 * ms)
		r.expect("seen 1")
	})
	inBubble(t, shop, idleNever, func(r *rig) {
		r.send("shop", r.row("Order", 1, 0), r.row("Order", 2, 5*second), r.clockRow(6*second))
		r.waitUntil(1950 * ms)
		r.expect("")
		r.waitUntil(time.Minute)
		r.expect("unpaid 1")
		r.send("shop", r.clockRow(1000*time.Hour)) // which means now
		r.waitUntil(2 * time.Minute)
		r.send("shop", r.row("Order", 3, 61*second))
		r.expect("unpaid 2")
	})
}

func TestEveryStartsWithAFirstEventThatIsOnlyHeld(t *testing.T) {
	inBubble(t, shop+`rule beat global { every 10s  emit Beat {} }`, byDefault, func(r *rig) {
		r.waitUntil(time.Minute)
		r.send("shop", r.row("Paid", 1, 55*second))
		r.waitUntil(time.Minute + 6*second)
		r.expect("")
		r.waitUntil(time.Minute + 18*second)
		r.expect("beat, beat")
	})
}

func TestAnIdleInputFollowsTheOthersAndOneThatIsBehindDoesNot(t *testing.T) {
	inBubble(t, shop+echo, byDefault, func(r *rig) {
		r.put(piece("shop", 0, live.Behind), piece("shop", 1, live.CaughtUp, r.row("Order", 1, -time.Hour), r.row("Order", 2, 0)))
		r.waitUntil(time.Minute)
		r.expect("")
		r.put(piece("shop", 0, live.CaughtUp, r.row("Order", 3, -2*time.Hour)), piece("shop", 1, live.Behind))
		r.waitUntil(time.Minute + 1100*ms)
		r.expect("seen 3, unpaid 3, seen 1, unpaid 1")
	})
}

func TestAnInputThatJoinsLateIsToldSo(t *testing.T) {
	inBubble(t, shop, idleNever, func(r *rig) {
		r.send("shop", r.row("Paid", 1, 0))
		r.put(piece("shop", 0, live.CaughtUp, r.row("Paid", 2, -time.Minute), r.row("Paid", 3, -second)))
		r.expect("", "had reached 1999-12-31T23:59:59Z before its input held it")
	})
}

func TestAnEventBehindARestoredClockIsToldSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, shop)
		r.driver.clock = order.Mark{Time: r.zero.UnixNano()}
		r.start(byDefault, usual).send("shop", r.row("Paid", 1, -second))
		r.expect("", "the restored state, which takes events from 2000-01-01T00:00:00Z on")
	})
}

func TestAPartMayGoAndComeBackInOneEntry(t *testing.T) {
	inBubble(t, shop, idleNever, func(r *rig) {
		first, back := piece("shop", 0, live.Gone, r.row("Paid", 1, 0)), piece("shop", 0, live.CaughtUp, r.row("Paid", 1, -time.Minute))
		first.Place, back.Place, back.Lost = "old", "new", "rows 1 to 9 are lost"
		r.put(first, back)
		if r.expect("", "rows 1 to 9"); r.driver.Places(first.Source)[0] != "new" {
			t.Errorf("the places are %v", r.driver.Places(first.Source))
		}
	})
}

// One of the parts holds nothing between its pieces, as posts to a channel that is followed do.
func TestWhatIsLateDoesNotDependOnPieces(t *testing.T) {
	for seed := range uint64(20) {
		var results, rejected []string
		for _, size := range []int{1, 2, 7, 100} {
			inBubble(t, shop+echo, idleNever, func(r *rig) {
				random := rand.New(rand.NewPCG(seed, 0))
				var pieces []Piece
				for part, state := range []live.State{live.CaughtUp, live.Ended} {
					rows := make([]string, 60)
					for i := range rows {
						rows[i] = r.row("Order", 100*part+i, -time.Hour+time.Duration(i-random.IntN(15))*100*ms)
					}
					for some := range slices.Chunk(rows, size) {
						pieces = append(pieces, piece("shop", part+live.Whole, state, some...))
					}
				}
				if r.put(pieces...); size == 1 {
					results, rejected = r.results, r.rejected
				}
				if len(rejected) == 0 || !slices.Equal(r.results, results) || !slices.Equal(r.rejected, rejected) {
					t.Fatalf("seed %d: in pieces of %d, %d are late, and one by one %d", seed, size, len(r.rejected), len(rejected))
				}
			})
		}
	}
}
