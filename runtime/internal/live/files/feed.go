package files

import (
	"context"
	"sync"

	"cep/internal/codec"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/engine/store"
)

// A feed is one reading of inputs that are not live, as one ordered stream.
type feed struct {
	*pass
	sources []*source
	backlog *order.Backlog // the events that waited in a state file, if any did
	stream  order.Stream
	spill   *store.Spool
	stop    context.CancelFunc

	first, last   int64 // as span gives them, for the events of a state file
	chunks, bytes int   // what has been read, and what has been given, since the last release

	// beforeReport is called before a row is reported. How many batches wait to be run depends on the threads,
	// so the faults of those must be reported first.
	beforeReport func()
}

// sortShare is the part of the memory that held events may fill. The rest is the garbage collector's headroom.
const sortShare = 3

// roundShare is the part of the memory that the events of one round may fill.
const roundShare = 16

func (j *job) openFeed(ctx context.Context) (*feed, error) {
	f := &feed{pass: j.newPass(ctx, len(j.Inputs)*j.chunksPerInput()), first: order.End, last: order.Start, beforeReport: func() {}}
	ctx, f.stop = context.WithCancel(ctx)
	f.spill = f.disk.NewSpool()
	schemas := map[int]*codec.Schema{}
	texts := &sync.Pool{New: func() any { return new(codec.Chunk) }}
	var streams []order.Input
	if j.hasBacklog() {
		f.backlog = order.NewBacklog(j.program, j.Memory/sortShare, f.spill)
		streams = append(streams, order.Input{Stream: f.backlog})
	}
	partitioned := j.program.NewBuffer(j.Threads) // for whichever puts events in their final order
	for part, in := range j.Inputs {
		if schemas[in.channel] == nil {
			schema, err := codec.ForChannel(j.program.Net.Program, in.channel, j.library)
			if err != nil {
				f.close()
				return nil, err
			}
			j.narrow(schema)
			schemas[in.channel] = schema
		}
		s := &source{ctx: ctx, feed: f, reader: reader{
			stream: stream{job: j, input: in, schema: schemas[in.channel]}, pool: f.pool, texts: texts,
			next: engine.Position{Channel: uint16(in.channel), Part: uint16(part + 1), Ledger: 1},
		}}
		out := partitioned
		if j.merges() {
			out = new(engine.Buffer)
		}
		timing := order.Timing{Lateness: j.lateness(in), Ordered: j.program.Net.IsOrdered(in.channel)}
		turn := in.channel
		if j.open != nil { // the next run's input may go before this one's, so the instant of the watermark must wait for it
			timing.Ordered, turn = in.channel != j.open.runs, j.open.first
		}
		s.sorter = order.NewSorter(s, timing, j.Memory/sortShare/int64(len(j.Inputs)), f.spill, out)
		s.sorter.StartAt(j.start)
		f.sources, streams = append(f.sources, s), append(streams, order.Input{Stream: s.sorter, Channel: uint16(turn)})
	}
	f.stream = order.Merge(streams, partitioned)
	return f, nil
}

// merges reports whether events come from several streams, and so are copied on their way to the shards.
func (j *job) merges() bool { return len(j.Inputs) > 1 || j.hasBacklog() }

func (f *feed) next() (order.Batch, error) {
	batch, err := f.stream.Next()
	f.bytes += batch.Events.Bytes()
	if f.job.progress.due() {
		var bytes int64
		for _, s := range f.sources {
			bytes += s.bytes.Load()
		}
		f.job.progress.show(f.summary.rows, bytes)
	}
	return batch, err
}

// chunkBytes is about the most that a chunk's events take.
const chunkBytes = 512 << 10

// hasLentEnough reports whether the batches since the last release are worth a round of all threads.
// They may hold half the chunks. Decoding the other half then keeps busy any thread that would wait for another.
func (f *feed) hasLentEnough() bool {
	half := f.job.chunksPerRound()
	return f.chunks >= half || int64(f.bytes) >= min(int64(half)*chunkBytes, f.job.Memory/roundShare)
}

// release says that the batches so far are no longer needed.
func (f *feed) release() {
	f.stream.Release()
	f.chunks, f.bytes = 0, 0
}

// span returns the times of the earliest and the latest event admitted so far. With none, first is above last.
func (f *feed) span() (first, last int64) {
	first, last = f.first, f.last
	for _, s := range f.sources {
		first, last = min(first, s.sorter.First), max(last, s.sorter.Last)
	}
	return first, last
}

func (f *feed) close() {
	f.stop()
	_ = f.spill.Drop() // nothing in it is needed any more
	f.pass.close()
}
