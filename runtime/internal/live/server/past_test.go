package server

import (
	"slices"
	"strings"
	"testing"
)

const soonerRule = "rule sooner { on o: Order then no Paid within 3s emit Sooner { note: o.note } }"

// inSilence returns a server whose clock stands at its one order, since nothing of its program is due yet.
func inSilence(t *testing.T) *keptServer {
	k := startKept(t, 0, Options{Folder: t.TempDir()})
	k.post(k.order("a", ""))
	k.goTo(8)
	return k
}

func TestABacktestRunsOnThroughTheSilenceSoFar(t *testing.T) {
	t.Parallel()
	k := inSilence(t)
	var lines []string
	_, _, err := k.Backtest(t.Context(), compileKept(t, keptProgram+soonerRule), func(_ bool, line []byte) error {
		lines = append(lines, string(line))
		return nil
	})
	if k.must(err); len(lines) != 1 || !strings.Contains(lines[0], `"rule":"sooner"`) {
		t.Errorf("got %q, want the one absence that would have fired by now", lines)
	}
}

func TestAWarmDeployPublishesNothingForTheSilenceSoFar(t *testing.T) {
	t.Parallel()
	k := inSilence(t)
	_, err := k.Deploy(t.Context(), Deployment{Program: compileKept(t, keptProgram+soonerRule), Warm: true})
	k.must(err)
	k.goTo(20)
	results, err := k.journal.Results(0)
	if k.must(err); len(results) != 1 || results[0].Rule != "unpaid" {
		t.Errorf("got %+v, want only the absence that was still to come", results)
	}
}

// The order has run, and the clock stands in its instant, just after the channel that was then the first.
func TestAWarmDeployFindsTheClockAmongOtherChannels(t *testing.T) {
	t.Parallel()
	k := startKept(t, 0, Options{Folder: t.TempDir()})
	k.post(k.order("a", ""))
	_, err := k.Deploy(t.Context(), Deployment{Warm: true, Program: compileKept(t, `
event Note { id: string @key  at: time @time @format("unix") }
channel notes: Note from "notes" lateness 0s`+keptProgram+`
rule twice { on w: Order over sliding(1m) where count(w) == 2 emit Twice {} }`)})
	k.must(err)
	k.goTo(1)
	post := k.order("a", "")
	post.Channel = "shop"
	k.post(post)
	if k.goTo(5); !slices.Equal(k.keys(), []string{"1a"}) {
		t.Errorf("got %q, want one result for both orders", k.keys())
	}
}
