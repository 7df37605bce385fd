package journal

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	// reserveBytes is kept free for what is already under way when intake stops, or reserveShare of a small disk.
	reserveBytes = 256 << 20
	reserveShare = 8
)

// Usage says what a journal holds.
type Usage struct {
	Bytes  int64     // on disk
	Oldest time.Time // from which it can be replayed
}

// Usage is empty once the journal is closed.
func (j *Journal) Usage() (u Usage) {
	if j.use() != nil {
		return u
	}
	defer j.users.Done()
	if x := j.current(); len(x.marks) > 0 {
		u.Oldest = time.Unix(0, x.marks[0].At).UTC()
	}
	u.Bytes = int64(j.db.Metrics().DiskSpaceUsage())
	return u
}

// room returns what is free on the disk, and how much of that should stay so. Both are 0 if the disk does not tell.
func (j *Journal) room() (free, reserve uint64) {
	usage, err := j.options.Files.GetDiskUsage(j.folder.path)
	if err != nil || usage.TotalBytes == 0 {
		return 0, 0
	}
	return usage.AvailBytes, min(reserveBytes, usage.TotalBytes/reserveShare) + 2*j.current().full.bytes
}

// NoRoom returns why no more should be taken in, if the disk is full or nearly so.
func (j *Journal) NoRoom() error {
	if free, reserve := j.room(); free < reserve || j.disk.waiting.Load() > 0 {
		// The figure is rounded so that the text does not change with each checkpoint.
		return fmt.Errorf("the disk of %s is full, or has less than %s free; make room there, or lower --keep-size",
			j.folder.path, humanize.IBytes((reserve>>20+1)<<20))
	}
	return nil
}

// HasRoomToTidy reports whether the disk can take a checkpoint, and what trimming writes before it frees more.
func (j *Journal) HasRoomToTidy() bool {
	free, reserve := j.room()
	return free >= reserve/2 && j.disk.waiting.Load() == 0
}
