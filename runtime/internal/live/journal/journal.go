// Package journal keeps all that a server must not lose, in pebble, so that one batch and one sync commit it together.
//
// A key is a letter, and then big-endian numbers or a name:
//
//	c NUMBER ORDINAL  a record of a checkpoint, compressed
//	e NUMBER          an entry, compressed
//	f                 the tail: a tally of what has been trimmed
//	h COMMIT          the head: a tally of all that was ever stored. Each commit deletes that of the one before
//	i                 the journal's identity, which is random
//	j                 the format's version
//	m NUMBER          the mark of a checkpoint. It is written last, and without it the checkpoint is none
//	n NAME            a note, such as a destination's progress
//	p COMMIT          a trim point: the tally after that commit, up to which results and rejected rows can be trimmed
//	q PERIOD HASH     a reply that may be asked for again
//	r SEQ             some results, compressed, under the number of the last
//	x NUMBER          some rejected rows as lines, compressed, under the number of the last
//
// Entries and checkpoints take their numbers from one count. What they hold is opaque here.
package journal

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const version = 1

const (
	recordKey    = 'c'
	entryKey     = 'e'
	tailKey      = 'f'
	headKey      = 'h'
	identityKey  = 'i'
	versionKey   = 'j'
	markKey      = 'm'
	noteKey      = 'n'
	trimPointKey = 'p'
	replyKey     = 'q'
	resultKey    = 'r'
	rejectedKey  = 'x'
)

var (
	// ErrDamaged is wrapped by the error for a journal that does not hold what was written.
	ErrDamaged = errors.New("the journal is damaged")

	errClosed = errors.New("the journal is closed")
)

// Options say how a journal is kept.
type Options struct {
	Keep     time.Duration // 0 is a week
	KeepSize int64         // 0 is 10 GiB

	Files vfs.FS           // nil is the machine's
	Now   func() time.Time // nil is the machine's clock
	Log   *slog.Logger
}

// A Journal is an open state folder. It serves any number of goroutines.
type Journal struct {
	reader
	options  Options
	folder   *folder
	disk     *disk
	db       *pebble.DB
	identity string

	scheduler *pebble.ConcurrencyLimitScheduler // of db's compactions: see compact

	committing    sync.Mutex // held by whoever replaces the index
	plain, packed []byte     // for the one who commits

	trimming sync.Mutex
	dropped  atomic.Pointer[[]span] // deleted, but perhaps still in files
	trimDue  chan struct{}          // has a value after a commit that may let more be trimmed

	mu        sync.Mutex
	index     index
	grown     chan struct{} // closed, and made anew, when there are more results or rejected rows
	snapshots int
	isClosed  bool
	users     sync.WaitGroup
}

// Ends are the last numbers of entries and checkpoints, of results, and of rejected rows.
type Ends struct{ Number, Result, Rejected uint64 }

// Open opens the journal in a state folder, or makes both.
func Open(path string, o Options) (*Journal, error) {
	o.Keep, o.KeepSize = cmp.Or(o.Keep, 7*24*time.Hour), cmp.Or(o.KeepSize, 10<<30)
	o.Files, o.Log = cmp.Or(o.Files, vfs.Default), cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	if o.Now == nil {
		o.Now = time.Now
	}
	f, err := openFolder(o.Files, path)
	if err != nil {
		return nil, err
	}
	j := &Journal{options: o, folder: f, disk: newDisk(o, path), grown: make(chan struct{}), trimDue: make(chan struct{}, 1)}
	j.dropped.Store(new([]span))
	if err := j.open(); err != nil {
		err = j.explain(err)
		_ = j.Close() // the first error tells the cause
		return nil, err
	}
	return j, nil
}

func (j *Journal) open() error {
	defer j.disk.await(0)()
	// Pebble deletes the files that it takes for leftovers. So a journal is judged before anything is written to it.
	if j.folder.exists {
		if err := j.load(true); err != nil {
			return err
		}
		err := j.db.Close()
		j.db = nil
		if err != nil {
			return err
		}
	}
	if err := j.load(false); err != nil {
		return err
	}
	if err := j.commit(j.tidy); err != nil {
		return err
	}
	return j.folder.complete(j.index.commits)
}

func (j *Journal) load(readOnly bool) (err error) {
	// This is pebble's usual scheduler less a ticker, which matters only where the number of compactions may vary.
	j.scheduler = pebble.NewConcurrencyLimitSchedulerWithNoPeriodicGrantingForTest()
	if j.db, err = pebble.Open(j.folder.journal, j.pebbleOptions(readOnly)); err != nil {
		return j.unreadable(err)
	}
	j.reader = reader{j, j.db}
	stored, err := j.get([]byte{versionKey})
	if err != nil {
		return err
	}
	if len(stored) > 0 && stored[0] != version {
		return laterFormat(j.folder.path, int(stored[0]))
	}
	identity, err := j.get([]byte{identityKey})
	if err != nil {
		return err
	}
	j.identity = string(identity)
	if j.index, err = j.readIndex(); err != nil {
		return err
	}
	if j.index.commits > 0 && (stored == nil || identity == nil) {
		return j.Damaged(errors.New("its beginning is missing"))
	}
	return j.folder.check(j.index.commits)
}

// tidy begins a journal that is new, and finishes what a crash has cut short in one that is not.
func (j *Journal) tidy(w *writer) {
	if w.commits == 1 {
		j.identity = rand.Text()
		w.set([]byte{versionKey}, []byte{version})
		w.set([]byte{identityKey}, []byte(j.identity))
		return
	}
	if w.hasLeftovers { // which must not mix with the next checkpoint of their number
		w.drop(span{key(recordKey, w.lastMark().Number+1), []byte{recordKey + 1}})
	}
	w.dropped = append(w.dropped, w.trimmedSpans()...)
}

// Close frees the folder, once every snapshot is closed. Whatever is asked of the journal from now on fails.
func (j *Journal) Close() (err error) {
	j.mu.Lock()
	wasClosed := j.isClosed
	j.isClosed = true
	j.mu.Unlock()
	if wasClosed {
		return nil
	}
	j.disk.close()
	j.users.Wait()
	if j.db != nil {
		err = j.db.Close()
	}
	return cmp.Or(j.disk.err(), err, j.folder.close())
}

// use keeps pebble open until users.Done is called.
func (j *Journal) use() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.disk.err(); err != nil {
		return err
	}
	if j.isClosed {
		return errClosed
	}
	j.users.Add(1)
	return nil
}

// Identity tells the journal from all others.
func (j *Journal) Identity() string { return j.identity }

// Ends returns what is on disk, and a channel that is closed once there are more results or rejected rows.
func (j *Journal) Ends() (Ends, <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.index.head.Ends, j.grown
}

func (j *Journal) current() index {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.index
}

// Damaged returns the error for something that is not as it was stored, with the cure.
func (j *Journal) Damaged(cause error) error { return damaged(j.folder.path, cause) }

func damaged(path string, cause error) error {
	first, _, _ := strings.Cut(cause.Error(), "\n") // pebble may have a line for each file
	return fmt.Errorf("%w in %s: %s; check that disk, and put back a copy of the folder, or move it aside and start with --restore FILE",
		ErrDamaged, path, first)
}

// explain returns the error to show for one of pebble's. After the disk has failed, all others only follow from that.
func (j *Journal) explain(err error) error {
	switch failure := j.disk.err(); {
	case err == nil || failure != nil:
		return failure
	case pebble.IsCorruptionError(err) && !errors.Is(err, ErrDamaged):
		return j.Damaged(err)
	}
	return err
}
