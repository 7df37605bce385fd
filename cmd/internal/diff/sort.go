package diff

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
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

// entryBytes is the size of an entry in a file. Package binary could lay it out, but its reflection would take most of the time.
const entryBytes = 9 * 8

func (e *entry) appendTo(out []byte) []byte {
	for _, word := range [...]uint64{
		uint64(e.Rule)<<32 | uint64(e.Type), e.Key.High, e.Key.Low, e.Data.High, e.Data.Low,
		uint64(e.Time), uint64(e.Old), uint64(e.New), uint64(e.Kind),
	} {
		out = binary.LittleEndian.AppendUint64(out, word)
	}
	return out
}

func entryIn(stored []byte) entry {
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(stored[8*i:]) }
	return entry{
		Rule: uint32(word(0) >> 32), Type: uint32(word(0)), Key: digest{word(1), word(2)}, Data: digest{word(3), word(4)},
		Time: int64(word(5)), Old: int64(word(6)), New: int64(word(7)), Kind: kind(word(8)),
	}
}

func (s *sorter) add(e entry) {
	s.held = append(s.held, e)
	if len(s.held) == s.batch {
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
	out := bufio.NewWriterSize(s.file, 1024*entryBytes)
	for i := range s.held {
		_, _ = out.Write(s.held[i].appendTo(out.AvailableBuffer())) // Flush tells
	}
	return out.Flush()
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
	size := int64(s.batch * entryBytes)
	batch, stored := bufio.NewReader(io.NewSectionReader(s.file, int64(number)*size, size)), make([]byte, entryBytes)
	return newCursor(func(e *entry) bool {
		_, err := io.ReadFull(batch, stored)
		*e = entryIn(stored)
		return !errors.Is(err, io.EOF) && s.ok(err)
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
