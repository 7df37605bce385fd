package client

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"cep/compiler/network"
	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/live"
)

const (
	// recentMessages and recentBytes bound what a [Recent] holds.
	recentMessages = 1000
	recentBytes    = 8 << 20

	// freshFor is how long one reading serves all who ask. It is a little less than the time between a page's requests.
	freshFor = 800 * time.Millisecond
	// refreshPatience is how long a page waits for a reading, and readingLimit how long that may go on without it.
	refreshPatience = 2 * time.Second
	readingLimit    = 30 * time.Second
	// keepRecent is how long the messages outlast the last look at them.
	keepRecent = time.Minute
)

var errSlowReading = errors.New("the broker is slow to answer, so the latest may be missing")

// A Recent is the end of an application's outputs or of its dead letters, for a node's console.
//
// It follows nothing. When it is asked, it reads back from the end of each partition as far as it has room for, or to
// where it was the last time. So it costs nothing while nobody looks, and no more for a busy topic or for many pages
// than for one that gives a thousand messages a second. It serves any number of goroutines.
type Recent struct {
	alive    context.Context
	client   *broker.Client
	app      *application.Application
	rejected bool
	reading  singleflight.Group

	mu      sync.Mutex
	kept    []published                // oldest first; never changed in place
	ends    map[string]broker.Position // to which each partition has been read; never changed in place
	last    uint64                     // the number of the newest
	readAt  time.Time
	failure error // of that reading
	expiry  *time.Timer
}

// published is a result or a dead letter. The latter has only a number and a line.
type published struct {
	live.Result
	at time.Time // a result's own time, or when a dead letter was published
}

// RecentResults returns the results that [Tail] would print last. It reads only until the context ends.
func RecentResults(ctx context.Context, client *broker.Client, app *application.Application) *Recent {
	r := &Recent{alive: ctx, client: client, app: app}
	r.expiry = time.AfterFunc(keepRecent, r.forget)
	return r
}

// RecentRejected is [RecentResults] for dead letters.
func RecentRejected(ctx context.Context, client *broker.Client, app *application.Application) *Recent {
	r := RecentResults(ctx, client, app)
	r.rejected = true
	return r
}

// Visit gives the messages whose number is below before, newest first, until visit returns false.
func (r *Recent) Visit(before uint64, visit func(live.Result) bool) {
	r.mu.Lock()
	kept := r.kept
	r.expiry.Reset(keepRecent)
	r.mu.Unlock()
	for _, p := range slices.Backward(kept) {
		if p.Seq < before && !visit(p.Result) {
			return
		}
	}
}

func (r *Recent) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kept, r.ends = nil, nil
}

// Refresh reads what is new, unless that has just been done. It returns why it could not, and never waits long.
func (r *Recent) Refresh(ctx context.Context) error {
	ctx, stop := context.WithTimeoutCause(ctx, refreshPatience, errSlowReading)
	defer stop()
	select {
	case outcome := <-r.reading.DoChan("", func() (any, error) { return nil, r.refresh() }):
		return outcome.Err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (r *Recent) refresh() error {
	r.mu.Lock()
	ends, readAt, failure := r.ends, r.readAt, r.failure
	r.expiry.Reset(keepRecent) // which is longer than the reading
	r.mu.Unlock()
	if time.Since(readAt) < freshFor {
		return failure
	}
	started := time.Now()
	ctx, stop := context.WithTimeoutCause(r.alive, readingLimit, errSlowReading)
	defer stop()
	news, ends, err := r.read(ctx, ends)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.readAt, r.failure = started, err
	if err != nil {
		return err
	}
	for i := range news {
		r.last++
		news[i].Seq = r.last
	}
	r.kept, r.ends = slices.Clone(room{recentMessages, recentBytes}.latest(slices.Concat(r.kept, news))), ends
	return nil
}

// read returns what lies after some ends, in the order of its times, and the ends that the partitions have now.
func (r *Recent) read(ctx context.Context, after map[string]broker.Position) ([]published, map[string]broker.Position, error) {
	version, err := r.app.Version(ctx, r.app.Latest())
	if err != nil {
		return nil, nil, err
	}
	program := version.Program.Net.Program
	partitions, err := r.partitions(ctx, program)
	if err != nil {
		return nil, nil, err
	}
	t := newTail(r.client, r.app.Name, program, TailOptions{Rejected: r.rejected, Notes: io.Discard})
	readers := make([]backReader, len(partitions))
	err = application.EachAtOnce(ctx, len(partitions), func(ctx context.Context, i int) error {
		readers[i] = backReader{tail: t, partition: partitions[i], left: shareOf(len(partitions))}
		if end, isKnown := after[partitions[i]]; isKnown {
			return readers[i].read(ctx, end)
		}
		return readers[i].read(ctx, broker.Earliest)
	})
	var news []published
	ends := map[string]broker.Position{}
	for _, reader := range readers {
		news, ends[reader.partition] = append(news, reader.found...), reader.end
	}
	slices.SortStableFunc(news, func(a, b published) int { return a.at.Compare(b.at) })
	return news, ends, err
}

func (r *Recent) partitions(ctx context.Context, program *network.Program) (all []string, err error) {
	topics := application.Outputs(program)
	if r.rejected {
		topics = []broker.Topic{r.app.Name.Rejected()}
	}
	for _, topic := range topics {
		partitions, err := r.client.LookUp(ctx, topic.Name)
		if err != nil && !errors.Is(err, broker.ErrNotFound) {
			return nil, err
		}
		all = append(all, partitions...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}
