// Package store keeps on local disk the sessions that do not fit in memory.
//
// The disk is only a cache: all state can be rebuilt from the input or from Pulsar. So the database starts empty,
// has no write-ahead log, is made at the first write and is deleted at the end. A process has one, which bounds the
// memory however many shards there are, and each shard has a [Space] of keys in it.
//
// In front of it is ristretto, which may drop a write, or keep the older of two. It therefore holds only bytes that
// are in the database too, and they are found by key and version. Every write makes a new version, so whatever
// the cache does with an old entry, it is never read again.
package store

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

var (
	// ErrDisk is in every error that a full or damaged disk causes. All that the store held is then lost,
	// and the spaces that had data keep failing. New spaces start afresh.
	ErrDisk = errors.New("cannot keep sessions on disk")
	// ErrNotFound is returned for a key that was never put, or was deleted.
	ErrNotFound = errors.New("the session is not on disk")

	errClosed = errors.New("the store is closed")
)

// A Store is the disk of one process. Its methods may be called from any goroutine.
type Store struct {
	dir        string
	files      vfs.FS
	cacheBytes int64

	spaces       atomic.Uint64
	hits, misses atomic.Int64

	mu      sync.Mutex
	current *database // nil until the first write
	closed  bool
}

// New returns a store that will make its folder inside dir, or inside the system's temporary one if dir is empty.
// It removes the folders that killed processes left there.
func New(dir string) *Store {
	if dir == "" {
		dir = os.TempDir()
	}
	removeAbandoned(dir)
	return &Store{dir: dir, files: vfs.Default, cacheBytes: cacheBytes}
}

// NewSpace returns an empty space.
func (s *Store) NewSpace() *Space { return &Space{store: s, id: s.spaces.Add(1)} }

// Stats counts reads, by whether the cache answered them.
type Stats struct{ Hits, Misses int64 }

// Stats returns the counts since the store was made.
func (s *Store) Stats() Stats { return Stats{s.hits.Load(), s.misses.Load()} }

// Close deletes all that the store holds.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.current == nil {
		return nil
	}
	return s.current.close()
}

// database returns the database for a space's first write, opening one if there is none that works.
func (s *Store) database() (*database, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errClosed
	}
	if s.current != nil {
		if s.current.err() == nil {
			return s.current, nil
		}
		_ = s.current.close() // waits until its room on the disk is free; its failure is known already
	}
	var err error
	s.current, err = open(s.dir, s.files, s.cacheBytes)
	return s.current, err
}
