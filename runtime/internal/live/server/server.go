// Package server is one durable process: a live driver whose entries go to a journal, with its sources and destinations.
//
//	sources, posts ──> loop ──> batches ──> committer ──> journal ──> outboxes ──> destinations
//	                                            └──> replies
//
// The loop runs ahead of the disk: it applies an entry at once, and puts it in a batch with the results that it gave.
// Nothing of that is seen outside until the committer has synced the batch. After a crash, the last checkpoint and
// the entries since give the same state, and the same results with the same numbers.
package server

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"cep/compiler/network"
	"cep/runtime/internal/engine/statefile"
	"cep/runtime/internal/engine/store"
	"cep/runtime/internal/engine/workers"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/deliver"
	"cep/runtime/internal/live/driver"
	"cep/runtime/internal/live/journal"
	"cep/runtime/internal/live/watermark"
)

// Options say what a server reads and writes, and how. Only Folder must be set.
type Options struct {
	Folder  string
	Journal journal.Options
	Sources []Source
	Routes  []deliver.Route

	Silence  watermark.Silence
	Lateness *time.Duration // of the channels that declare none
	MaxAhead time.Duration  // 0 is an hour

	Restore   string          // the state file that a new server starts from
	Edits     statefile.Edits // say what may be lost of it. Reset and List also serve an edited program
	Lose      bool            // an edited program takes over at the start whatever it loses
	Reload    <-chan os.Signal
	Recompile func() (*network.Network, error) // for each reload

	Threads int    // 0 is one for each core
	Memory  int64  // 0 is 1 GiB
	Release string // of cep, for the status
	Log     *slog.Logger
	Now     func() time.Time // nil is the machine's clock
}

// A Source is one that a server follows.
type Source struct {
	driver.SourceID // whose name holds no secret
	live.Source
}

// A Server is an open state folder. Its methods serve any number of goroutines.
type Server struct {
	options   Options
	journal   *journal.Journal
	disk      *store.Store
	pool      *workers.Pool
	loop      *driver.Loop
	recorder  *recorder
	committer *committer
	followers []*follower
	outboxes  []*deliver.Outbox

	reading   reading
	admin     admin
	replaying chan struct{}                 // holds a token while a driver goes through the past
	seen      atomic.Pointer[driver.Status] // the last that the loop has told
	intake    live.Condition                // why it is stopped
}

// Open opens a state folder and brings it up to its last entry, or makes one for the program.
func Open(ctx context.Context, net *network.Network, o Options) (*Server, error) {
	o.MaxAhead, o.Threads, o.Memory = cmp.Or(o.MaxAhead, time.Hour), cmp.Or(o.Threads, runtime.GOMAXPROCS(0)), cmp.Or(o.Memory, 1<<30)
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	if o.Now == nil {
		o.Now = time.Now
	}
	o.Journal.Now, o.Journal.Log = o.Now, o.Log
	j, err := journal.Open(o.Folder, o.Journal)
	if err != nil {
		return nil, err
	}
	s := &Server{options: o, journal: j, disk: store.New(o.Folder), pool: workers.New(o.Threads, 0), committer: newCommitter(j)}
	s.replaying = make(chan struct{}, 1)
	s.recorder, s.intake = newRecorder(s), live.Condition{Name: "intake", Log: o.Log}
	if err := s.open(ctx, net); err != nil {
		_ = s.Close() // the first error tells the cause
		return nil, err
	}
	return s, nil
}

func (s *Server) open(ctx context.Context, net *network.Network) error {
	for _, source := range s.options.Sources {
		source.Source = pausedSource{source.Source, s}
		s.followers = append(s.followers, &follower{Source: source, Condition: live.Condition{Name: source.String(), Log: s.options.Log}})
	}
	if err := s.load(ctx, net); err != nil {
		return err
	}
	if err := s.begin(ctx, net); err != nil {
		return err
	}
	for _, route := range s.options.Routes {
		outbox, err := deliver.OpenAt(s.journal, route, s.recorder.stored, s.options.Log)
		if err != nil {
			return err
		}
		s.outboxes = append(s.outboxes, outbox)
	}
	s.look()
	return s.recorder.flush()
}

// Journal is for reading results and rejected rows.
func (s *Server) Journal() *journal.Journal { return s.journal }

// Run takes input and delivers results, until the context ends or the disk fails. It may be called once.
func (s *Server) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var tasks sync.WaitGroup
	var errTrim error
	tasks.Go(func() {
		errTrim = s.journal.KeepTrimmed(ctx, s.taken)
		stop()
	})
	for _, outbox := range s.outboxes {
		tasks.Go(func() { outbox.Run(ctx) })
	}
	s.follow(ctx)
	err := s.loop.Run(ctx)
	stop()
	if err == nil && s.journal.HasRoomToTidy() {
		err = cmp.Or(s.recorder.checkpoint(journal.Changes), s.recorder.flush()) // so that the next start replays nothing
	}
	s.unfollow()
	tasks.Wait()
	return cmp.Or(s.committer.close(), errTrim, err)
}

// Close frees the folder. Nothing else may be under way.
func (s *Server) Close() error {
	err := s.committer.close()
	s.pool.Close()
	return cmp.Or(err, s.journal.Close(), s.disk.Close())
}
