package driver

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"cep/compiler"
	"cep/internal/codec"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/store"
	"cep/runtime/internal/engine/workers"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/watermark"
	"cep/stdlib"
)

// A rig is a driver, and all that it has said. Each inbound channel has one source.
type rig struct {
	*testing.T
	driver *Driver
	loop   *Loop
	zero   time.Time // from which the rows' times count
	// slept orders what the test did before a sleep, and what the loop does when a timer wakes it. synctest orders only the way back.
	slept atomic.Bool

	results  []string // each as its rule and key
	rejected []string // each as its cause
}

func newRig(t *testing.T, source string) *rig {
	t.Helper()
	compiled, err := compiler.CompileText("test.cep", source, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{T: t, zero: time.Now()}
	program, err := engine.Load(compiled.Network, stdlib.Standard())
	r.check(err)
	r.driver, err = New(program, Options{Pool: workers.New(1, 0), Disk: store.New(t.TempDir()), Memory: 1 << 30, Output: r.output})
	r.check(err)
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// start runs the loop, in a bubble of made-up time. The sources are caught up, but for those that are named.
func (r *rig) start(silence watermark.Silence, lateness time.Duration, behind ...string) *rig {
	settings := Settings{Lateness: int64(lateness), MaxAhead: int64(time.Hour)}
	var pieces []Piece
	r.loop = NewLoop(r.driver, r, silence, func() int64 {
		r.slept.Load()
		return time.Now().UnixNano()
	})
	for _, channel := range r.loop.Inbound() {
		settings.Sources = append(settings.Sources, SourceID{Channel: channel.Name})
		if !strings.Contains(strings.Join(behind, " "), channel.Name) {
			pieces = append(pieces, piece(channel.Name, live.Whole, live.CaughtUp))
		}
	}
	r.check(cmp.Or(r.loop.Apply(&Entry{Kind: Start, Settings: settings}), r.loop.Apply(&Entry{Kind: Input, Pieces: pieces})))
	ctx, stop := context.WithCancel(r.Context())
	go func() {
		if err := r.loop.Run(ctx); err != nil {
			r.Error(err)
		}
	}()
	r.Cleanup(func() { stop(); <-r.loop.Ended() })
	return r
}

func (r *rig) output(d *Driver, _ engine.Batch, out *engine.Output) error {
	for _, result := range out.Results {
		r.results = append(r.results, strings.TrimSpace(d.Program.Net.Rules[result.Rule].Name+" "+engine.KeyText(result.Key)))
	}
	return nil
}

func (*rig) Applying(*Entry) error { return nil }
func (*rig) Rest() error           { return nil }

func (r *rig) Applied(_ *Entry, receipts []Receipt) (err error) {
	for _, receipt := range receipts {
		for _, p := range receipt.Problems {
			r.rejected = append(r.rejected, p.Cause)
		}
		err = cmp.Or(err, receipt.Err)
	}
	return err
}

func piece(channel string, part int, state live.State, rows ...string) Piece {
	p := Piece{Source: SourceID{Channel: channel}, Piece: live.Piece{Part: part, State: state}}
	for i, row := range rows {
		p.Rows = p.Rows.WithMessage(int64(i), codec.Message{Payload: []byte(row)})
	}
	return p
}

func (r *rig) row(typ string, id int, at time.Duration) string {
	return fmt.Sprintf(`{"type":%q,"id":%d,"at":%q}`, typ, id, r.zero.Add(at).Format(time.RFC3339Nano))
}

func (r *rig) clockRow(at time.Duration) string {
	return fmt.Sprintf(`{"$clock":%q}`, r.zero.Add(at).Format(time.RFC3339Nano))
}

func (r *rig) put(pieces ...Piece) {
	r.check(r.loop.Offer(r.Context(), Offer{Pieces: pieces}))
	synctest.Wait()
}

func (r *rig) send(channel string, rows ...string) {
	r.put(piece(channel, live.Whole, live.CaughtUp, rows...))
}

func (r *rig) waitUntil(at time.Duration) {
	r.slept.Store(true)
	time.Sleep(time.Until(r.zero.Add(at)))
	synctest.Wait()
}

// expect wants the results since it was last called, and a part of each cause of a rejection.
func (r *rig) expect(results string, causes ...string) {
	r.Helper()
	isRight := strings.Join(r.results, ", ") == results && len(r.rejected) == len(causes)
	for i := 0; isRight && i < len(causes); i++ {
		isRight = strings.Contains(r.rejected[i], causes[i])
	}
	if !isRight {
		r.Fatalf("after %s, got %q and %q, want %q and %q", time.Since(r.zero), r.results, r.rejected, results, causes)
	}
	r.results, r.rejected = nil, nil
}
