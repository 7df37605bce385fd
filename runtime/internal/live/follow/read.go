package follow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"cep/internal/codec"
)

// chunksPerTurn is how much of a backlog is read before the files are looked at again.
const chunksPerTurn = 32

// hasMore reports whether reading a file might give rows.
func (f *follower) hasMore(file *file) bool {
	switch {
	case file.content == nil, file.Skip == skipAll:
		return false
	case file.reading != nil:
		return true
	case file.packing != "" && file.Packed == file.size, file.packing == "" && file.length() <= file.Offset:
		return false
	}
	return file.tried != file.revision || file.isHalf && f.hasEnded(file)
}

// hasEnded reports whether a file's last row counts as whole without a line break, as it would for `cep run`.
func (f *follower) hasEnded(file *file) bool {
	return file.packing != "" || file.isRetired && f.isQuiet(file, linger)
}

// backlogOf returns about how many bytes are left.
func (f *follower) backlogOf(file *file) int64 {
	switch {
	case !f.hasMore(file):
		return 0
	case file.packing != "":
		return max(file.size, smallBacklog+1)
	}
	return max(0, file.length()-file.Offset)
}

// read reads the oldest files first. Once one is ahead of the clock, another may be what holds that,
// so each of the rest is read a little.
func (f *follower) read(ctx context.Context) (hasRead bool, _ error) {
	left, isInOrder := chunksPerTurn, true
	for _, file := range f.files {
		for f.hasMore(file) {
			if f.to.IsAhead(file.part) {
				isInOrder = false
				break
			}
			if left == 0 {
				return true, nil
			}
			hasRead = true
			f.readChunk(file)
			if file.reading == nil {
				break
			}
			left--
			if f.pendingBytes() > smallBacklog {
				if err := f.flush(ctx); err != nil {
					return true, err
				}
			}
			if !isInOrder {
				break
			}
		}
		if file.content == nil && f.scanIn <= 0 {
			return true, nil // What is left of it goes before any newer file.
		}
	}
	return hasRead, nil
}

func (f *follower) pendingBytes() (size int) {
	for _, p := range f.pending {
		size += len(p.Rows)
	}
	return size
}

// readChunk takes the next rows of a file, or ends its reading.
func (f *follower) readChunk(file *file) {
	var err error
	if file.reading == nil {
		err = f.begin(file)
	}
	if err == nil {
		err = file.reading.Next(&f.chunk)
	}
	next := file.place
	if err == nil {
		next.Bookmark = file.reading.Bookmark()
		if file.packing == "" {
			next.Tail, _ = file.tailAt(next.Offset)
		}
	}
	// If it is still intact now, it was not truncated and written again under those reads.
	if file.packing == "" && !f.refresh(file, true) {
		f.scanIn = 0
		return
	}
	if err != nil {
		f.end(file, err)
		return
	}
	file.Bookmark, file.Tail, file.Drained = next.Bookmark, next.Tail, false
	var rows codec.Rows
	if f.isWanted(file) {
		rows = f.chunk.Rows()
	}
	p := f.pieceOf(file, file.told.state)
	p.Rows = rows
	f.pending = append(f.pending, p)
}

// begin starts on what a file holds now.
func (f *follower) begin(file *file) (err error) {
	read, isFinal := file.from, f.hasEnded(file)
	if skip := file.Skip; skip > 0 {
		read = func(offset int64) io.Reader { return io.LimitReader(file.from(offset), skip-offset) }
		isFinal = false
	}
	// A time with no year falls in the twelve months up to a little after the file's last change.
	const halfYear = 180 * 24 * time.Hour
	near := file.changed.Add(-halfYear).UnixNano()
	// The family's name says what is in it, as app.jsonl.1 would not.
	source := codec.Source{Name: file.found.family, Live: true, Pipe: true, Now: func() int64 { return near }}
	file.tried = file.revision
	file.reading, err = codec.SplitFile(read, f.to.Schema(), source, file.Bookmark, isFinal)
	return err
}

// end notes why a file gives no more rows for now.
func (f *follower) end(file *file, err error) {
	file.isHalf = errors.Is(err, codec.ErrPaused) && (file.reading == nil || file.reading.HasHalfRow())
	file.reading, file.problem = nil, nil
	switch {
	case file.Skip > 0:
		file.Skip, file.tried, file.isHalf = 0, revision{}, false
	case errors.Is(err, io.EOF) && file.packing != "":
		file.Packed = file.tried.size
	case !errors.Is(err, io.EOF) && !errors.Is(err, codec.ErrPaused):
		file.problem = fmt.Errorf("%s%s", file.found.path, strings.TrimPrefix(err.Error(), file.found.family))
	}
}

// isWanted reports whether any of the chunk in hand is after the source's start, and drops the rest.
func (f *follower) isWanted(file *file) bool {
	if file.Seeking {
		if f.decoder == nil {
			f.decoder = f.to.Schema().NewDecoder()
		}
		f.chunk.Arrival = file.changed.UnixNano() // for events that have no time of their own
		file.Seeking = !f.decoder.DropBefore(&f.chunk, f.origin.Time)
	}
	return !file.Seeking && file.Skip == 0
}
