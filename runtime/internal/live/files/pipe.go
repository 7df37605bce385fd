package files

import (
	"context"
	"errors"
	"io"
	"time"

	"cep/internal/codec"
	"cep/runtime/internal/live"
)

const (
	// pipeTexts is how many texts of all pipes may be under way: a round of the driver's, and the next.
	pipeTexts = 32
	// aheadPause is how long an input that is ahead of the others waits before it asks again.
	aheadPause = 5 * time.Millisecond
	// A passive pipe has caught up once it has gone for settleTime without a read of backlogBytes.
	settleTime   = 300 * time.Millisecond
	backlogBytes = 4 << 10
)

// A pipe is a live input as the driver's source, or a file beside one. It lends the driver its texts.
type pipe struct {
	job   *job
	input Input
	free  chan *codec.Chunk
	// turns has a place for each file that may be open, if this one is sorted whole and so need not keep up with others.
	turns chan struct{}
}

// A cut is the next text of an input, or why there is none.
type cut struct {
	text *codec.Chunk
	err  error
}

func (j *job) newPipe(in Input, turns chan struct{}) *pipe {
	p := &pipe{job: j, input: in, free: make(chan *codec.Chunk, max(1, pipeTexts/len(j.Inputs)))}
	for range cap(p.free) {
		p.free <- new(codec.Chunk)
	}
	if j.sortsWhole(in) {
		p.turns = turns
	}
	return p
}

// Follow implements live.Source, but is called only once. The end of the context is as the end of a pipe.
func (p *pipe) Follow(ctx context.Context, to live.Intake) error {
	cuts := make(chan cut, cap(p.free)+1)
	go p.read(ctx, to.Schema(), cuts) // a read cannot be cancelled, so nothing waits for this
	err := p.hand(ctx, to, cuts)
	if errors.Is(err, io.EOF) || errors.Is(err, errInterrupted) && !p.input.regular {
		return put(ctx, to, nil, live.Ended)
	}
	return err
}

func put(ctx context.Context, to live.Intake, text *codec.Chunk, state live.State) error {
	return to.Put(context.WithoutCancel(ctx), live.Piece{Part: live.Whole, Text: text, State: state})
}

// hand puts the texts as they come. A file is Behind until its end, and a passive pipe until its first pause.
func (p *pipe) hand(ctx context.Context, to live.Intake, cuts <-chan cut) (err error) {
	state, settle := live.Behind, time.NewTimer(settleTime)
	defer settle.Stop()
	switch {
	case p.input.regular:
		settle.Stop()
	case !p.job.program.Net.Channels[p.input.channel].Passive:
		settle.Stop()
		state, err = live.CaughtUp, put(ctx, to, nil, live.CaughtUp)
	}
	for err == nil {
		select {
		case <-ctx.Done():
			return errInterrupted
		case <-settle.C:
			state, err = live.CaughtUp, put(ctx, to, nil, live.CaughtUp)
		case c := <-cuts:
			if c.err != nil {
				return c.err
			}
			isBacklog := c.text.Size() >= backlogBytes
			if err = waitWhileAhead(ctx, to); err == nil {
				err = put(ctx, to, c.text, state)
			}
			if isBacklog && state == live.Behind && !p.input.regular {
				settle.Reset(settleTime)
			}
		}
	}
	return err
}

// waitWhileAhead keeps a text whose events would only wait. That is no silence, so the input is Behind meanwhile.
func waitWhileAhead(ctx context.Context, to live.Intake) error {
	if !to.IsAhead(live.Whole) {
		return nil
	}
	err := put(ctx, to, nil, live.Behind)
	for err == nil && ctx.Err() == nil && to.IsAhead(live.Whole) {
		time.Sleep(aheadPause)
	}
	return err
}

// read cuts the input into texts, and ends with an error. There is always room for them.
func (p *pipe) read(ctx context.Context, schema *codec.Schema, cuts chan<- cut) {
	if p.turns != nil {
		p.turns <- struct{}{}
		defer func() { <-p.turns }()
	}
	stream := stream{job: p.job, input: p.input, schema: schema}
	defer stream.close()
	for {
		select {
		case <-ctx.Done():
			return
		case text := <-p.free:
			err := stream.next(text)
			cuts <- (cut{text, err})
			if err != nil {
				return
			}
		}
	}
}
