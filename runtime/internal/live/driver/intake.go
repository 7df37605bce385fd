package driver

import (
	"context"

	"cep/internal/codec"
	"cep/runtime/internal/live"
)

// aheadBytes is how much may wait for the clock before the parts that are ahead of it are asked to pause.
const aheadBytes = 16 << 20

type partID struct {
	source SourceID
	part   int
}

// noteAhead finds the parts whose events would only wait. That which holds the clock is never among them.
func (l *Loop) noteAhead() {
	const eventBytes = 100 // for those that are borrowed or on disk
	d := l.Driver
	isFull := max(d.hold.Bytes(), int64(d.hold.Len())*eventBytes) > min(aheadBytes, d.options.Memory/holdShare/2)
	if !isFull && len(*l.ahead.Load()) == 0 {
		return
	}
	ahead := map[partID]bool{}
	for _, s := range d.sources {
		for part, in := range s.parts {
			if isFull && in.Watermark(l.now) > max(l.limit.Time, d.clock.Time) {
				ahead[partID{s.id, part}] = true
			}
		}
	}
	l.ahead.Store(&ahead)
}

type intake struct {
	loop   *Loop
	id     SourceID
	schema *codec.Schema
	places map[int]string
	report func(error)
}

// Intake returns the intake for one call of a source's Follow. Whatever an earlier call put has been taken by then.
func (l *Loop) Intake(ctx context.Context, id SourceID, report func(error)) (live.Intake, error) {
	in := &intake{loop: l, id: id, report: report}
	return in, l.Do(ctx, func() error {
		in.schema, in.places = l.Driver.Schema(id.Channel), l.Driver.Places(id)
		return nil
	})
}

func (in *intake) Schema() *codec.Schema  { return in.schema }
func (in *intake) Places() map[int]string { return in.places }
func (in *intake) IsAhead(part int) bool  { return (*in.loop.ahead.Load())[partID{in.id, part}] }
func (in *intake) Report(problem error)   { in.report(problem) }

func (in *intake) Put(ctx context.Context, pieces ...live.Piece) error {
	offer := Offer{Pieces: make([]Piece, len(pieces))}
	for i, p := range pieces {
		offer.Pieces[i] = Piece{in.id, p}
	}
	return in.loop.Offer(ctx, offer)
}
