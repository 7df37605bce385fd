package files

import (
	"context"
	"sync"

	"cep/internal/codec"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/engine/workers"
	"cep/runtime/internal/live/decode"
)

// manyInputs is the number of inputs beyond which memory counts for more than speed, and none is read ahead.
const manyInputs = 32

// A reader decodes one input on several goroutines, and delivers its chunks in order.
//
// The goroutines take turns to cut a piece of text and queue a chunk for it, and then each decodes its own while it is
// still in that core's cache. A chunk is used again once it has run, which bounds both memory and reading ahead.
//
// Filling a file's chunk is a task for the pool. A pipe that is sorted may keep its readers waiting, so it has its own.
type reader struct {
	stream
	pool     *workers.Pool
	texts    *sync.Pool        // of *codec.Chunk, which all files share: a core then mostly has one, however many threads there are
	decoders []*decode.Decoder // one for each thread; made when first needed

	free, queued chan *chunk

	turn  sync.Mutex
	next  engine.Position // of the next chunk, whose number is the ledger
	ended bool
}

// A chunk is one of an input's, or its end.
type chunk struct {
	err     error // why there is no such piece; io.EOF after the last
	at      engine.Position
	decoded chan struct{} // says that the rest is ready, which until then belongs to the core that decodes it
	decode.Chunk
}

// chunksPerInput returns how many chunks each input has.
func (j *job) chunksPerInput() int {
	switch {
	case len(j.Inputs) > manyInputs:
		return 1
	case len(j.Inputs) > 2:
		return 3
	}
	return 2 * j.chunksPerRound()
}

// chunksPerRound returns how many chunks the shards take at a time. It grows with the threads, so each has enough to do.
func (j *job) chunksPerRound() int { return min(2*j.Threads, 16) }

// start reads until the input or the context ends.
func (r *reader) start(ctx context.Context) {
	chunks := r.job.chunksPerInput()
	r.free, r.queued, r.decoders = make(chan *chunk, chunks), make(chan *chunk, chunks), make([]*decode.Decoder, r.pool.Size())
	for range chunks {
		r.refill(&chunk{decoded: make(chan struct{}, 1), Chunk: decode.Chunk{Events: r.newBuffer()}})
	}
	for i := 0; !r.input.regular && i < min(chunks, r.job.Threads); i++ {
		go r.readPipe(ctx)
	}
	context.AfterFunc(ctx, func() {
		r.turn.Lock()
		defer r.turn.Unlock()
		r.end()
	})
}

// newBuffer returns a chunk's buffer. That has queues only if its events can reach the shards without being copied.
// Of an input that is sorted whole, only those at the very clock of a state file can.
func (r *reader) newBuffer() *engine.Buffer {
	if r.job.merges() || r.job.lateness(r.input) == order.End && r.job.restored == nil {
		return new(engine.Buffer)
	}
	return r.job.program.NewBuffer(r.job.Threads)
}

func (r *reader) refill(c *chunk) {
	if !r.input.regular {
		r.free <- c
		return
	}
	r.pool.Post(func(thread int) {
		text := r.texts.Get().(*codec.Chunk)
		defer r.texts.Put(text)
		if r.cut(c, text) {
			if r.decoders[thread] == nil {
				r.decoders[thread] = r.newDecoder()
			}
			c.fill(r.decoders[thread], text)
		}
	})
}

func (r *reader) readPipe(ctx context.Context) {
	for d, text := r.newDecoder(), new(codec.Chunk); ; {
		select {
		case <-ctx.Done():
			return
		case c := <-r.free:
			if !r.cut(c, text) {
				return
			}
			c.fill(d, text)
		}
	}
}

// cut reads the next piece of text, and queues the chunk that is to be made of it. It reports false if there is none.
func (r *reader) cut(c *chunk, text *codec.Chunk) bool {
	r.turn.Lock()
	defer r.turn.Unlock()
	if r.ended {
		return false
	}
	c.err, c.at = r.stream.next(text), r.next
	if c.err != nil {
		r.end()
	}
	r.next.Ledger++
	r.queued <- c
	return !r.ended
}

func (r *reader) end() {
	r.close()
	r.ended = true
}

// newDecoder keeps the text of rows if one may turn out to be late, and is then to be kept.
func (r *reader) newDecoder() *decode.Decoder {
	j := r.job
	return decode.New(j.program, r.schema, j.decoding(j.Rejected != nil && (!j.sortsWhole(r.input) || j.restored != nil)))
}

// fill decodes a text, and says so.
func (c *chunk) fill(d *decode.Decoder, text *codec.Chunk) {
	d.Decode(&c.Chunk, text, c.at, order.End)
	c.CopyTexts()
	c.decoded <- struct{}{}
}
