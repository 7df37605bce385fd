package client

import (
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"cep/compiler/network"
	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/live"
)

// recent creates the application, and returns a function that looks at its results afresh. It gives the oldest first.
func (a *app) recent() (*Recent, func() []string) {
	a.t.Helper()
	first, err := application.Load(network.Encode(a.net.Program))
	a.check(err)
	created, err := application.Create(a.ctx, a.client, "a", application.Creation{Slots: 1, First: first})
	a.check(err)
	r := RecentResults(a.ctx, a.client, created)
	return r, func() (lines []string) {
		r.readAt = time.Time{}
		a.check(r.refresh())
		r.Visit(math.MaxUint64, func(result live.Result) bool {
			lines = append(lines, string(result.Line))
			return true
		})
		slices.Reverse(lines)
		return lines
	}
}

func TestRecentResultsAreTheEndOfWhatTailPrints(t *testing.T) {
	a := newApp(t)
	r, look := a.recent()
	a.publish("other", 3)
	if got := look(); len(got) > 0 {
		t.Errorf("before any result, got %q", got)
	}
	var all []string
	expect := func(when string) {
		t.Helper()
		if got, want := look(), all[max(0, len(all)-recentMessages):]; !slices.Equal(got, want) {
			t.Fatalf("%s, got %d results, and want the last %d:\n%.500s", when, len(got), len(want), strings.Join(got, ""))
		}
	}
	// The broker drops the numbers that it has had, so each of these adds what follows the one before.
	growTo := func(count int) { all = slices.Collect(strings.Lines(a.publish("a", count))) }
	for count := range 2 * firstStride {
		growTo(count + 1)
	}
	a.admin(http.MethodPut, "results", "/unload", nil)
	growTo(50)
	expect("across two ledgers")
	expect("with nothing new")
	growTo(60)
	expect("with a few more")
	growTo(3 * recentMessages)
	expect("with more than it has room for")
	r.forget()
	expect("after a rest")
}

func TestRoomIsFilledByBytesToo(t *testing.T) {
	list := slices.Repeat([]published{{Result: live.Result{Line: make([]byte, 10)}}}, 5)
	for r, want := range map[room]int{{9, 99}: 5, {2, 99}: 2, {9, 30}: 3, {9, 1}: 1} {
		if got := len(r.latest(list)); got != want {
			t.Errorf("%+v holds %d, want %d", r, got, want)
		}
	}
}
