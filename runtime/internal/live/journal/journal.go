// Package journal keeps all that a server must not lose, in pebble, so that one batch and one sync commit it together.
//
// A key is a letter, and then big-endian numbers or a name:
//
//	v                 the format's version
//	i                 the journal's identity, which is random
//	e NUMBER          an entry, compressed
//	c NUMBER ORDINAL  a record of a checkpoint, compressed
//	m NUMBER          the kind of a checkpoint. It is written last, and without it the checkpoint is none
//	r SEQ             some results, under the number of the last
//	x NUMBER          some rejected rows as lines, under the number of the last
//	n NAME            a note: a destination's progress, or a reply that may be asked for again
//
// Entries and checkpoints take their numbers from one count. What they hold is opaque here.
package journal

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const version = 1

const (
	versionKey  = 'v'
	identityKey = 'i'
	entryKey    = 'e'
	recordKey   = 'c'
	markKey     = 'm'
	resultKey   = 'r'
	rejectedKey = 'x'
	noteKey     = 'n'
)

// ErrDamaged is wrapped by the error for a journal that does not hold what was written.
var ErrDamaged = errors.New("the journal is damaged")

// Options say how a journal is kept.
type Options struct {
	Files vfs.FS // nil is the machine's
}

// A Journal is an open folder. It serves any number of goroutines.
type Journal struct {
	db       *pebble.DB
	identity string

	committing sync.Mutex // since rejected rows are numbered as they are stored

	mu    sync.Mutex
	ends  Ends
	grown chan struct{} // closed, and made anew, when there are more results or rejected rows
}

// Ends are the last numbers that are on disk.
type Ends struct{ Number, Result, Rejected uint64 }

// Open opens the journal in a folder, or makes one.
func Open(folder string, o Options) (*Journal, error) {
	db, err := pebble.Open(folder, &pebble.Options{FS: o.Files, Logger: quiet{}})
	if err != nil {
		return nil, fmt.Errorf("opening the journal in %s: %w", folder, err)
	}
	j := &Journal{db: db, grown: make(chan struct{})}
	if err := j.load(); err != nil {
		_ = db.Close() // the first error tells the cause
		return nil, fmt.Errorf("opening the journal in %s: %w", folder, err)
	}
	return j, nil
}

type quiet struct{}

func (quiet) Infof(string, ...any)              {}
func (quiet) Errorf(string, ...any)             {}
func (quiet) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func (j *Journal) load() error {
	stored, err := j.get([]byte{versionKey})
	switch {
	case err != nil:
		return err
	case stored == nil:
		j.identity = rand.Text()
		b := j.db.NewBatch()
		return errors.Join(b.Set([]byte{versionKey}, []byte{version}, nil), b.Set([]byte{identityKey}, []byte(j.identity), nil), b.Commit(pebble.Sync))
	case !bytes.Equal(stored, []byte{version}):
		return fmt.Errorf("it has format %d, and this release reads format %d: use a later release", stored[0], version)
	}
	identity, err := j.get([]byte{identityKey})
	entry, errEntry := j.last(entryKey)
	mark, errMark := j.last(markKey)
	result, errResult := j.last(resultKey)
	rejected, errRejected := j.last(rejectedKey)
	j.identity, j.ends = string(identity), Ends{max(entry, mark), result, rejected}
	if err := errors.Join(err, errEntry, errMark, errResult, errRejected); err != nil {
		return err
	}
	// A checkpoint that a crash cut short must not mix with the next of its number.
	return j.db.DeleteRange(key(recordKey, mark+1), []byte{recordKey + 1}, pebble.NoSync)
}

// Close closes the folder. Nothing else may be under way.
func (j *Journal) Close() error { return j.db.Close() }

// Identity tells the journal from all others.
func (j *Journal) Identity() string { return j.identity }

// Ends returns what is on disk, and a channel that is closed once there are more results or rejected rows.
func (j *Journal) Ends() (Ends, <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.ends, j.grown
}

func key(kind byte, numbers ...uint64) []byte {
	key := []byte{kind}
	for _, n := range numbers {
		key = binary.BigEndian.AppendUint64(key, n)
	}
	return key
}

// get returns nil for a key that is not there.
func (j *Journal) get(key []byte) ([]byte, error) {
	data, closer, err := j.db.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return bytes.Clone(data), closer.Close()
}

// last returns the greatest number under a letter, or 0.
func (j *Journal) last(kind byte) (number uint64, err error) {
	it, err := j.db.NewIter(&pebble.IterOptions{LowerBound: []byte{kind}, UpperBound: []byte{kind + 1}})
	if err != nil {
		return 0, err
	}
	if it.Last() {
		number = binary.BigEndian.Uint64(it.Key()[1:])
	}
	return number, it.Close()
}

// errEnough ends a scan early.
var errEnough = errors.New("enough")

// scan visits the values under a letter whose first numbers lie between two, inclusive. Each is good during the call.
func (j *Journal) scan(kind byte, from, through uint64, visit func(number uint64, data []byte) error) error {
	if from > through {
		return nil
	}
	it, err := j.db.NewIter(&pebble.IterOptions{LowerBound: key(kind, from), UpperBound: key(kind, through, math.MaxUint64)})
	if err != nil {
		return err
	}
	for it.First(); it.Valid() && err == nil; it.Next() {
		var data []byte
		if data, err = it.ValueAndErr(); err == nil {
			err = visit(binary.BigEndian.Uint64(it.Key()[1:]), data)
		}
	}
	if errors.Is(err, errEnough) {
		err = nil
	}
	return errors.Join(err, it.Close())
}
