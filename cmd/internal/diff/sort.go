package diff

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"slices"

	"cep/cmd/internal/cli"
)

// A workspace is what the sorters of one comparison share. After its first error their cursors end early.
type workspace struct {
	ctx   context.Context
	batch int // how many entries a sorter holds in memory
	err   error
}

// ok records an error, and reports whether the work may go on.
func (w *workspace) ok(err error) bool {
	if w.err == nil {
		w.err = err
	}
	if w.err == nil && w.ctx.Err() != nil {
		w.err = cli.ErrInterrupted
	}
	return w.err == nil
}

// A sorter puts any number of entries in order. Each full batch goes to a temporary file, sorted, and those are merged.
type sorter struct {
	*workspace
	order   func(a, b entry) int
	held    []entry
	file    cli.Spool
	batches int // in the file
}

var entryBytes = binary.Size(entry{})

func (s *sorter) add(e entry) {
	if s.held = append(s.held, e); len(s.held) == s.batch {
		s.ok(s.spill())
		s.held = s.held[:0]
	}
}

func (s *sorter) spill() (err error) {
	if s.file.File == nil {
		if s.file, err = cli.NewSpool(); err != nil {
			return err
		}
	}
	slices.SortFunc(s.held, s.order)
	s.batches++
	return binary.Write(s.file, binary.LittleEndian, s.held)
}

func (s *sorter) close() {
	if s.file.File != nil {
		_ = s.file.Close() // nothing in it is needed any more
	}
	s.held = nil
}

// sorted returns a cursor at the first entry. There may be several at once, but nothing more may be added.
func (s *sorter) sorted() *cursor {
	slices.SortFunc(s.held, s.order)
	cursors := []*cursor{s.readHeld()}
	for i := range s.batches {
		cursors = append(cursors, s.readBatch(i))
	}
	for len(cursors) > 1 {
		cursors = append(cursors[2:], s.merge(cursors[0], cursors[1]))
	}
	return cursors[0]
}

func (s *sorter) readHeld() *cursor {
	rest := s.held
	return newCursor(func(e *entry) bool {
		if len(rest) == 0 || !s.ok(nil) {
			return false
		}
		*e, rest = rest[0], rest[1:]
		return true
	})
}

func (s *sorter) readBatch(number int) *cursor {
	size, left := int64(s.batch*entryBytes), s.batch
	batch := bufio.NewReader(io.NewSectionReader(s.file, int64(number)*size, size))
	return newCursor(func(e *entry) bool {
		left--
		return left >= 0 && s.ok(binary.Read(batch, binary.LittleEndian, e))
	})
}

func (s *sorter) merge(a, b *cursor) *cursor {
	return newCursor(func(e *entry) bool {
		switch {
		case a.more && (!b.more || s.order(a.head, b.head) <= 0):
			*e = a.take()
		case b.more:
			*e = b.take()
		default:
			return false
		}
		return true
	})
}

// A cursor goes through entries, and looks one ahead.
type cursor struct {
	head entry
	more bool // there is a head
	read func(*entry) bool
}

func newCursor(read func(*entry) bool) *cursor {
	c := &cursor{read: read}
	c.take()
	return c
}

func (c *cursor) take() entry {
	taken := c.head
	c.more = c.read(&c.head)
	return taken
}
