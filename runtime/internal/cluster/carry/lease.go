package carry

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/live"
)

const (
	// lookInterval is how often a sender looks again while rows wait for their turn, or a log is in doubt.
	lookInterval = 100 * time.Millisecond
	// patience is how long it waits for the broker or for a part before it says so, and for the broker once it is to stop.
	patience = 5 * time.Second
)

// A refusal is an error that trying again will not cure.
type refusal struct{ error }

// A lease is the time for which a process holds its sources' logs. It ends at the first failure of the broker's.
// The next one knows only what is in the logs, just as after a crash.
type lease struct {
	*carrier
	sources   []*source
	merger    *merger
	catalog   *application.Catalog
	publisher *publisher

	serial, number int64 // of the last batch, and of its last row
}

// runLease calls began once it has taken over.
func (c *carrier) runLease(ctx context.Context, began func()) error {
	l := &lease{carrier: c, catalog: application.NewCatalog(c.client)}
	for i, r := range c.routes {
		l.sources = append(l.sources, &source{route: r, index: i, parts: map[int]*part{}})
	}
	l.merger, l.publisher = newMerger(l.sources), l.newPublisher("cep-send."+rand.Text())
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)

	// Two senders take the locks in one order, so that one gets them all.
	for _, source := range slices.SortedFunc(slices.Values(l.sources), func(a, b *source) int { return strings.Compare(a.logTopic.Name, b.logTopic.Name) }) {
		log, err := lockLog(ctx, c.client, source.route)
		if err != nil {
			return err
		}
		defer log.close()
		source.log = log
		log.fence.OnEnd(fail)
		log.lock.OnEnd(fail)
	}
	defer l.publisher.close()
	if err := l.takeOver(ctx); err != nil {
		return err
	}
	began()

	var followers sync.WaitGroup
	defer followers.Wait()
	defer fail(nil)
	for _, source := range l.sources {
		c.log.Info("following", "source", source.title, "into", source.input, "deduplication", "on", "log", source.logTopic.Name)
		followers.Go(func() { l.follow(ctx, source) })
	}
	return l.run(ctx)
}

// takeOver ends with a whole record in every log, under the new producer's name.
func (l *lease) takeOver(ctx context.Context) error {
	if _, err := l.partitions(ctx); err != nil { // which sees to it that deduplication is on
		return err
	}
	if err := l.recover(ctx); err != nil {
		return err
	}
	return l.send(ctx, l.merger.cut(time.Now()))
}

func (l *lease) partitions(ctx context.Context) (all map[string][]string, err error) {
	all = map[string][]string{}
	for _, input := range l.inputs {
		if all[input.Name], err = l.catalog.Partitions(ctx, input); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (l *lease) follow(ctx context.Context, source *source) {
	condition := &live.Condition{Name: source.title, Log: l.log}
	live.Persist(ctx, condition.Report, func() error {
		return source.Follow(ctx, &intake{Condition: condition, lease: l, source: source, places: l.merger.begin(source)})
	})
}

// run sends one batch after another. When the context ends it finishes the one in hand, and leaves no log in doubt.
func (l *lease) run(ctx context.Context) error {
	lasting, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(patience, abandon) })()
	holdUp := live.Condition{Name: "the order of the sources", Log: l.log}
	for moved := time.Now(); ctx.Err() == nil; {
		d := l.merger.cut(time.Now())
		if err := l.send(lasting, d); err != nil {
			return err
		}
		if d.isOutOfTurn {
			holdUp.Report(errors.New("more rows wait for their turn than are kept, so some go before earlier ones, which may then be late: follow fewer files at once"))
		} else if len(d.ready) > 0 || d.awaited == "" {
			moved = time.Now()
			holdUp.Report(nil)
		} else if time.Since(moved) > patience {
			holdUp.Report(fmt.Errorf("rows wait for %s, which may have earlier ones", d.awaited))
		}
		var again <-chan time.Time
		if len(d.ready) > 0 || d.awaited != "" {
			again = time.After(lookInterval)
		}
		select {
		case <-l.merger.news:
		case <-again:
		case <-ctx.Done():
		}
	}
	if err := l.send(lasting, l.merger.close()); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// send logs a draft, and then publishes its rows.
func (l *lease) send(ctx context.Context, d draft) (err error) {
	if len(d.records) == 0 {
		return nil
	}
	slow := time.AfterFunc(patience, func() { l.log.Warn(fmt.Sprintf("Pulsar has taken over %v to store rows; still waiting", patience)) })
	defer slow.Stop()
	l.serial++
	b := batch{producer: l.publisher.producer, serial: l.serial, sources: map[string]string{}}
	if len(d.ready) > 0 {
		if b.partitions, err = l.partitions(ctx); err != nil {
			return err
		}
	}
	for _, m := range d.ready {
		l.number++
		m.Number = l.number
	}
	for source, r := range d.records {
		if len(r.sent) > 0 {
			b.sources[source.logTopic.Name] = source.title
		}
	}
	sources := slices.Collect(maps.Keys(d.records))
	err = application.EachAtOnce(ctx, len(sources), func(ctx context.Context, i int) error {
		r := d.records[sources[i]]
		r.batch = b
		return sources[i].log.write(ctx, r)
	})
	if err != nil {
		return err
	}
	return l.publisher.publish(ctx, b.partitions, d.ready)
}
