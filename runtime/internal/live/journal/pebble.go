package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
)

// The size of a memtable, and so of a write-ahead log, goes with the bound on the whole.
const (
	leastMemtable = 32 << 10
	mostMemtable  = 16 << 20
	memtableShare = 32
	// reserveMemtables fit in the room that is kept free on a disk, since each log takes its whole size at once.
	reserveMemtables = 16
)

func (j *Journal) pebbleOptions(readOnly bool) *pebble.Options {
	memtable := j.options.KeepSize / memtableShare
	if usage, err := j.options.Files.GetDiskUsage(j.folder.path); err == nil && usage.TotalBytes > 0 {
		memtable = min(memtable, int64(usage.TotalBytes/reserveShare/reserveMemtables))
	}
	memtable = min(max(memtable, leastMemtable), mostMemtable)
	o := &pebble.Options{
		FS: j.disk, Lock: j.folder.lock, ReadOnly: readOnly, Logger: failureLogger{j.disk},
		// From WALSyncChunks on, a log's records say how far it was synced, which tells damage from a torn end.
		// This one also has a checksum in each table's footer.
		FormatMajorVersion: pebble.FormatTableFormatV6,
		MemTableSize:       uint64(memtable),
		CacheSize:          2*memtable + 4<<20, // pebble takes the memtables' memory out of it
		// So that a commit does not wait for a flush, nor for a compaction that only moves files.
		MemTableStopWritesThreshold: 4,
		L0StopWritesThreshold:       64,
		MaxManifestFileSize:         memtable, // it grows with each trimming, by default to 128 MiB whatever the bound
		MaxOpenFiles:                256,
		Cleaner:                     deleter{},
		EventListener: &pebble.EventListener{
			BackgroundError: j.failInBackground,
			DataCorruption:  func(pebble.DataCorruptionInfo) {}, // whoever read it gets the error
		},
	}
	o.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone }) // the values are compressed
	o.TargetFileSizes[0] = 2 * memtable
	o.Levels[0].FilterPolicy = bloom.FilterPolicy(10) // bits for each key, for replies; the other levels inherit it
	o.Experimental.SpanPolicyFunc = j.endOfTable
	o.Experimental.CompactionScheduler = j.scheduler
	return o
}

// endOfTable keeps the letters that only grow in tables of their own, and what is trimmed apart from what is new.
// A new table then overlaps no older one, and is moved down the levels without being written again.
func (j *Journal) endOfTable(start []byte) (_ pebble.SpanPolicy, end []byte, _ error) {
	ends := [][]byte{{entryKey}, {entryKey + 1}, {replyKey}, {resultKey}, {rejectedKey}}
	for _, s := range *j.dropped.Load() {
		ends = append(ends, s.end)
	}
	for _, e := range ends {
		if bytes.Compare(start, e) < 0 && (end == nil || bytes.Compare(e, end) < 0) {
			end = e
		}
	}
	return pebble.SpanPolicy{}, end, nil
}

// failInBackground ends the journal, since pebble would try again for ever, until its writers block.
func (j *Journal) failInBackground(err error) {
	if !errors.Is(err, pebble.ErrCancelledCompaction) && j.folder.isComplete.Load() {
		j.disk.end(j.unreadable(err))
	}
}

// unreadable blames the journal's contents for an error, unless the system refused to read them.
func (j *Journal) unreadable(err error) error {
	if _, ok := errors.AsType[syscall.Errno](err); ok && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot read the journal in %s: %w", j.folder.path, err)
	}
	return j.Damaged(err)
}

// A deleter deletes the files that pebble has done with. With its own DeleteCleaner, pebble would keep old logs to write
// over, with trimmed events still in them. It does not for a cleaner that has ArchiveCleaner's unexported marker method,
// so that is embedded too: a level deeper, so that Clean is still DeleteCleaner's.
type deleter struct {
	pebble.DeleteCleaner
	archiver
}

type archiver struct{ pebble.ArchiveCleaner }

type failureLogger struct{ disk *disk }

func (failureLogger) Infof(string, ...any)  {}
func (failureLogger) Errorf(string, ...any) {}

func (l failureLogger) Fatalf(format string, args ...any) {
	l.disk.end(damaged(l.disk.path, fmt.Errorf(format, args...)))
}
