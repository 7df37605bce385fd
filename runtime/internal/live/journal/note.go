package journal

import (
	"bytes"
	"crypto/sha256"
	"time"
)

// Replies are stored by the period in which they were made, so that those of a whole period expire with one deletion,
// and nothing about them is kept in memory. A day is this many periods, so a reply stays for 24 to 30 hours.
const (
	replyPeriod  = 6 * time.Hour
	replyPeriods = 4
)

// Note returns one that a batch has stored, or nil.
func (j *Journal) Note(name string) ([]byte, error) {
	return j.getSynced(keyOfNote(name))
}

// Notes visits those whose names start with a prefix, which ends in ASCII. It is given the rest of each name, and may keep the note.
func (j *Journal) Notes(prefix string, visit func(rest string, note []byte) error) error {
	named := span{keyOfNote(prefix), keyOfNote(prefix)}
	named.end[len(named.end)-1]++
	return j.scanKeys(named, func(key, note []byte) error {
		return visit(string(key[len(named.start):]), bytes.Clone(note))
	})
}

func keyOfNote(name string) []byte { return append([]byte{noteKey}, name...) }

// Reply returns the last of a name that a batch has stored, or nil. It may be gone after a day.
func (j *Journal) Reply(name string) ([]byte, error) {
	x := j.current()
	now := j.now(&x)
	for period := periodOf(now); period >= oldestPeriod(now); period-- {
		packed, err := j.getSynced(keyOfReply(period, name))
		if err != nil {
			return nil, err
		}
		if packed != nil {
			return j.unpack(packed)
		}
	}
	return nil, nil
}

// periodOf counts from far enough back that no period which is kept is 0.
func periodOf(at int64) uint64     { return oldestPeriod(at) + replyPeriods }
func oldestPeriod(at int64) uint64 { return uint64(max(at, 0)/int64(replyPeriod)) + 1 }

func keyOfReply(period uint64, name string) []byte {
	hash := sha256.Sum256([]byte(name))
	return append(key(replyKey, period), hash[:16]...)
}

// getSynced waits for the commit that is under way, if it finds something: pebble shows a batch before it is synced.
func (j *Journal) getSynced(key []byte) ([]byte, error) {
	data, err := j.get(key)
	if data == nil || err != nil {
		return nil, err
	}
	j.committing.Lock()
	defer j.committing.Unlock()
	return data, j.disk.err()
}
