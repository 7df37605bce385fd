package replay

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"cep/internal/codec"
	"cep/runtime/internal/order"
)

// manyInputs is the number of inputs beyond which memory counts for more than speed, and none is read ahead.
const manyInputs = 32

// A reader decodes one input on several goroutines, and delivers its chunks in order.
//
// The goroutines take turns to cut a chunk and queue it, and then each decodes its own while it is still in
// that core's cache. Chunks go round between two queues, which bounds both memory and reading ahead.
type reader struct {
	job    *job
	input  Input
	part   int
	schema *codec.Schema
	pulse  *pulse // nil unless the input is live

	free, queued chan *chunk
	bytes        atomic.Int64 // read so far

	turn     sync.Mutex
	splitter *codec.Splitter
	ended    bool
}

// start reads until the input or the context ends.
func (r *reader) start(ctx context.Context) {
	workers := r.job.Threads
	chunks := 2*workers + 2
	if len(r.job.Inputs) > manyInputs {
		workers, chunks = 1, 1
	} else if len(r.job.Inputs) > 2 {
		workers = min(workers, 2)
		chunks = workers + 1
	}
	r.free, r.queued = make(chan *chunk, chunks), make(chan *chunk, chunks)
	for range chunks {
		r.free <- &chunk{decoded: make(chan struct{}, 1)}
	}
	go func(free <-chan *chunk, queued chan<- *chunk) {
		if err := r.read(ctx, workers, free, queued); err != nil {
			c := <-free
			c.err = err
			queued <- c
		}
	}(r.free, r.queued)
}

// read returns only the errors of opening the input. Later ones travel in the chunk that met them.
func (r *reader) read(ctx context.Context, workers int, free <-chan *chunk, queued chan<- *chunk) error {
	file, err := r.input.open()
	if err != nil {
		return err
	}
	defer file.Close()
	source := codec.Source{Name: r.input.name, Live: r.pulse != nil}
	if r.splitter, err = codec.NewSplitter(countingReader{file, &r.bytes}, r.schema, source); err != nil {
		return err
	}
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			w := newWorker(r)
			for c := r.cut(ctx, free, queued); c != nil; c = r.cut(ctx, free, queued) {
				w.decode(c)
				c.decoded <- struct{}{}
			}
		})
	}
	group.Wait()
	r.splitter.Close()
	r.splitter = nil
	return nil
}

// cut fills the next chunk and queues it. It returns nil when there is no more to decode.
func (r *reader) cut(ctx context.Context, free <-chan *chunk, queued chan<- *chunk) *chunk {
	r.turn.Lock()
	defer r.turn.Unlock()
	if r.ended || ctx.Err() != nil {
		return nil
	}
	select {
	case <-ctx.Done():
		return nil
	case c := <-free:
		c.err, c.now = r.splitter.Next(&c.text), order.End
		if r.pulse != nil {
			c.now = time.Now().UnixNano()
		}
		r.ended = c.err != nil
		queued <- c
		if r.ended {
			return nil
		}
		return c
	}
}

type countingReader struct {
	io.Reader
	count *atomic.Int64
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count.Add(int64(n))
	return n, err
}
