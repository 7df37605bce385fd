package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	memtableBytes = 8 << 20
	// blockCacheBytes is for indexes and filters. Pebble takes the memtables' memory out of it too.
	blockCacheBytes = 2*memtableBytes + 16<<20
	// entryOverhead is about what a memtable needs for an entry beside its bytes.
	entryOverhead = 64
	// maxSublevels is the most layers of flushed files that a read may have to search. Beyond it writers wait.
	maxSublevels = 24
)

// A database is one life of the store's folder: from the first write until the store closes or the disk fails.
//
// Pebble meets a failing disk by retrying for ever while its writers block, or by ending the process.
// So its own blocking is turned off, writers wait in pace instead, where a failure wakes them, and whatever
// pebble reports as an error, however fatal, ends the database and nothing more.
type database struct {
	folder string
	alive  context.Context
	end    context.CancelCauseFunc
	close  func() error // waits until the folder is deleted

	inUse  sync.RWMutex // held by each operation, as pebble must not be closed during one
	pebble *pebble.DB
	cache  *cache

	pacing    sync.Mutex
	unflushed int
	flushed   <-chan struct{} // closed once the last flush that was begun is done
}

func open(dir string, files vfs.FS, cacheBytes int64) (*database, error) {
	folder, err := makeFolder(dir)
	if err != nil {
		return nil, diskError(dir, err)
	}
	d := &database{folder: folder}
	d.alive, d.end = context.WithCancelCause(context.Background())
	d.close = sync.OnceValue(d.destroy)
	if d.cache, err = newCache(cacheBytes); err == nil {
		d.pebble, err = pebble.Open(folder, d.options(files))
	}
	if err != nil {
		err = d.fail(err)
		_ = d.close() // the first error tells the cause
		return nil, err
	}
	context.AfterFunc(d.alive, func() { _ = d.close() }) // Store.Close gets the same result
	return d, nil
}

func (d *database) options(files vfs.FS) *pebble.Options {
	o := &pebble.Options{
		FS:                          unsynced{files},
		Logger:                      failureLogger{d},
		DisableWAL:                  true,
		CacheSize:                   blockCacheBytes,
		MemTableSize:                memtableBytes,
		MaxOpenFiles:                256,
		MemTableStopWritesThreshold: math.MaxInt32,
		L0StopWritesThreshold:       math.MaxInt32,
		EventListener: &pebble.EventListener{
			BackgroundError: func(err error) {
				if !errors.Is(err, pebble.ErrCancelledCompaction) {
					_ = d.fail(err)
				}
			},
			DataCorruption: func(info pebble.DataCorruptionInfo) { _ = d.fail(info.Details) },
		},
	}
	o.Levels[0].FilterPolicy = bloom.FilterPolicy(10) // bits for each key; the other levels inherit it
	return o
}

type failureLogger struct{ db *database }

func (failureLogger) Infof(string, ...any)  {}
func (failureLogger) Errorf(string, ...any) {}

func (l failureLogger) Fatalf(format string, args ...any) { _ = l.db.fail(fmt.Errorf(format, args...)) }

func diskError(folder string, cause error) error {
	if pebble.IsCorruptionError(cause) {
		return fmt.Errorf("%w in %s: its files are damaged (%w); check that disk", ErrDisk, folder, cause)
	}
	return fmt.Errorf("%w in %s: %w; make room on that disk, use another, or raise --memory", ErrDisk, folder, cause)
}

// fail ends the database if there is a cause, and returns what ended it first, if anything has.
func (d *database) fail(cause error) error {
	if cause != nil {
		d.end(diskError(d.folder, cause))
	}
	return d.err()
}

func (d *database) err() error { return context.Cause(d.alive) }

func (d *database) destroy() error {
	d.end(errClosed)
	d.inUse.Lock()
	defer d.inUse.Unlock()
	d.cache.close()
	if d.pebble != nil {
		_ = d.pebble.Close() // what it could not write was about to be deleted
	}
	return os.RemoveAll(d.folder)
}

func (d *database) get(key []byte) (data []byte, cached bool, err error) {
	d.inUse.RLock()
	defer d.inUse.RUnlock()
	if err := d.err(); err != nil {
		return nil, false, err
	}
	data, cached = d.cache.get(key)
	if cached {
		return data, true, nil
	}
	borrowed, lender, err := d.pebble.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, false, ErrNotFound
	} else if err != nil {
		return nil, false, d.fail(err)
	}
	data = bytes.Clone(borrowed)
	d.cache.offer(key, data)
	return data, false, d.fail(lender.Close())
}

func (d *database) put(key, data []byte) error {
	return d.write(len(key)+len(data), func() error {
		d.cache.replace(key, data)
		return d.pebble.Set(key, data, pebble.NoSync)
	})
}

func (d *database) delete(key []byte) error {
	return d.write(len(key), func() error {
		d.cache.remove(key)
		return d.pebble.Delete(key, pebble.NoSync)
	})
}

func (d *database) deleteRange(start, end []byte) error {
	// It counts as a full memtable, because the files that it frees are deleted only after a flush.
	return d.write(memtableBytes, func() error { return d.pebble.DeleteRange(start, end, pebble.NoSync) })
}

func (d *database) write(size int, change func() error) error {
	d.inUse.RLock()
	defer d.inUse.RUnlock()
	if err := d.err(); err != nil {
		return err
	}
	if err := change(); err != nil {
		return d.fail(err)
	}
	return d.fail(d.pace(size))
}

// pace keeps writers at most one memtable ahead of the disk.
func (d *database) pace(written int) (err error) {
	d.pacing.Lock()
	defer d.pacing.Unlock()
	d.unflushed += written + entryOverhead
	if d.unflushed < memtableBytes*7/8 {
		return nil
	}
	if d.flushed != nil {
		select {
		case <-d.flushed:
		case <-d.alive.Done():
			return nil
		}
	}
	for d.err() == nil && d.pebble.Metrics().Levels[0].Sublevels > maxSublevels {
		time.Sleep(10 * time.Millisecond)
	}
	d.unflushed = 0
	d.flushed, err = d.pebble.AsyncFlush()
	return err
}
