package powercut

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"cep/runtime/internal/engine/inspect"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/deliver"
	"cep/runtime/internal/live/driver"
	"cep/runtime/internal/live/journal"
	"cep/runtime/internal/live/server"
	"cep/runtime/internal/live/watermark"
	"cep/runtime/internal/testing/generate"
)

// patience is for one life of a server, which takes milliseconds.
const patience = 2 * time.Minute

// A telling takes a story through as many lives of a server as it needs.
type telling struct {
	*story
	folder string
	random *rand.Rand // nil for no crash
	noSync string

	files    *vfs.MemFS
	world    world
	next     int // the first step that has not been acknowledged
	now      atomic.Int64
	accepted int
	exists   bool // the server has been ready
	cuts     map[string]int
}

// An outcome is what must not depend on crashes.
type outcome struct {
	results  []string
	accepted int
	rejected uint64
}

func (t *telling) tell() (o outcome, err error) {
	t.files, t.world.seen, t.cuts = vfs.NewCrashableMem(), map[uint64]string{}, map[string]int{}
	t.now.Store(t.realTime(0).UnixNano())
	for isOver := false; !isOver; {
		if isOver, err = t.live(); cmp.Or(t.world.err(), err) != nil {
			return o, fmt.Errorf("at step %d of %d: %w", t.next, len(t.steps), cmp.Or(t.world.err(), err))
		}
	}
	for seq := range t.world.delivered {
		o.results = append(o.results, t.world.seen[seq+1])
	}
	o.accepted, o.rejected = t.accepted, t.world.ends.Rejected
	return o, nil
}

func (t *telling) options(d *disk, side *source) server.Options {
	o := server.Options{
		Folder: t.folder, Journal: journal.Options{Files: d, Keep: t.keep, KeepSize: t.keepSize}, Threads: 1,
		Sources: []server.Source{{SourceID: driver.SourceID{Channel: generate.Channels[followed], Name: "side"}, Source: side}},
		Routes:  []deliver.Route{{Name: "world", Destination: &t.world}},
		Silence: watermark.Silence{Idle: int64(t.idle)}, Now: func() time.Time { return time.Unix(0, t.now.Load()) },
	}
	if t.random != nil {
		o.Threads = pick(t.random, 1, 1, 2, 3, 8)
	}
	return o
}

// live runs one server until the power goes, it is stopped, or the story is over.
func (t *telling) live() (isOver bool, err error) {
	d, last := &disk{FS: t.files, noSync: t.noSync, cut: make(chan struct{})}, len(t.steps)
	if t.random != nil {
		d.random, d.target, d.spared = rand.New(rand.NewPCG(t.random.Uint64(), 0)), pick(t.random, writes...), t.random.IntN(3) > 0
		if !t.exists && t.random.IntN(3) == 0 {
			d.target = "label: rename" // which is done only once
		}
		last = min(last, t.next+1+t.random.IntN(12))
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), patience, errors.New("the server hangs"))
	defer cancel()
	side := &source{follows: make(chan *follow)}
	phase := map[bool]string{false: "creating", true: "recovering"}[t.exists]
	s, err := server.Open(ctx, t.program, t.options(d, side))
	if err == nil {
		if d.spareNoMore(); !d.isCut() {
			phase, t.exists = "running or stopping", true
		}
		isOver, err = t.run(ctx, s, d, side, last)
	}
	if !d.isCut() || context.Cause(ctx) != nil {
		return isOver, cmp.Or(context.Cause(ctx), err)
	}
	t.cuts[d.cutAt]++
	t.cuts["while "+phase]++
	// A process that is killed leaves all that it wrote, but as unsynced as it was.
	if kept := pick(t.random, 0, 0, 30, 70, 100, -1); kept >= 0 {
		t.files = t.files.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: kept, RNG: t.random})
	}
	return false, nil
}

// run takes a server through the steps before some last one, and closes it.
func (t *telling) run(ctx context.Context, s *server.Server, d *disk, side *source, last int) (isOver bool, err error) {
	ctx, stop := context.WithCancel(ctx)
	t.world.look(s.Journal())
	var tasks sync.WaitGroup
	var errRun error
	tasks.Go(func() {
		errRun = s.Run(ctx)
		stop()
	})
	tasks.Go(func() { t.world.watch(ctx, s.Journal()) })
	tasks.Go(func() {
		select {
		case <-d.cut:
			stop()
		case <-ctx.Done():
		}
	})
	for t.next < last && err == nil {
		if err = t.take(ctx, s, side); err == nil {
			t.world.look(s.Journal())
			t.next++
		}
	}
	if isOver = err == nil && t.next == len(t.steps); isOver {
		err = t.awaitDelivery(ctx, s, side)
	}
	stop()
	tasks.Wait()
	return isOver, cmp.Or(errRun, err, s.Close())
}

// take carries out the next step. After a crash it is repeated, as a client would.
func (t *telling) take(ctx context.Context, s *server.Server, side *source) error {
	if err := side.catchUp(ctx, t.steps[:t.next]); err != nil {
		return err
	}
	if err := turn(ctx, s); err != nil {
		return err
	}
	t.now.Store(t.realTime(t.next).UnixNano())
	if err := turn(ctx, s); err != nil {
		return err
	}
	switch step := t.steps[t.next]; {
	case step.deploy != nil:
		_, err := s.Deploy(ctx, server.Deployment{Program: step.deploy, Lose: true})
		return err
	case step.forget != "":
		_, err := s.Forget(ctx, []string{step.forget})
		return err
	case step.channel == followed:
		return side.catchUp(ctx, t.steps[:t.next+1])
	default:
		return t.post(ctx, s, step.rows)
	}
}

func (t *telling) post(ctx context.Context, s *server.Server, rows string) error {
	for {
		reply, err := s.Post(ctx, server.Post{Channel: generate.Channels[posted], Body: []byte(rows), Key: strconv.Itoa(t.next)})
		if err == nil {
			t.accepted += reply.Accepted
		}
		// The destination may be so far behind that intake is stopped for a moment.
		if err == nil || !strings.Contains(err.Error(), "intake is stopped") || !live.Sleep(ctx, time.Millisecond) {
			return err
		}
	}
}

// turn returns once the loop has taken all that was offered. It then does what is due.
func turn(ctx context.Context, s *server.Server) error {
	_, _, err := s.Program(ctx)
	return err
}

// awaitDelivery is for after the last post, which has moved the clock to the end.
func (t *telling) awaitDelivery(ctx context.Context, s *server.Server, side *source) error {
	if err := side.catchUp(ctx, t.steps); err != nil {
		return err
	}
	// Results that a replay has given are stored by the time that the server has inspected a key.
	if _, err := s.Inspect(ctx, inspect.Question{Key: new("a"), Limit: 1}); err != nil {
		return err
	}
	t.world.look(s.Journal())
	for {
		t.world.mu.Lock()
		isDone := t.world.delivered >= t.world.ends.Result || t.world.wrong != nil
		t.world.mu.Unlock()
		if isDone || !live.Sleep(ctx, 100*time.Microsecond) {
			return ctx.Err()
		}
	}
}
