package order

import (
	"fmt"

	"cep/runtime/internal/engine/scratch"
)

// blockSize is about how much of a spilled run is in memory at a time.
// It is small so that a thousand runs can be merged in one pass.
const blockSize = 16 << 10

// A Spill is a temporary file for the sorters of one goroutine. The zero value is ready, and makes no file
// until one is needed.
type Spill struct {
	file   scratch.File
	end    int64
	unread int64
}

// An extent is where a block lies in the file.
type extent struct {
	offset int64
	size   int
}

func (s *Spill) write(block []byte) (extent, error) {
	if s.unread == 0 {
		s.end = 0
	}
	at := extent{offset: s.end, size: len(block)}
	s.end += int64(len(block))
	s.unread += int64(len(block))
	if _, err := s.file.WriteAt(block, at.offset); err != nil {
		return at, fmt.Errorf("sorting more events than --memory holds: %w", err)
	}
	return at, nil
}

// read returns a block. Each is read once.
func (s *Spill) read(at extent) ([]byte, error) {
	block := make([]byte, at.size)
	s.unread -= int64(at.size)
	if _, err := s.file.ReadAt(block, at.offset); err != nil {
		return nil, fmt.Errorf("reading back sorted events: %w", err)
	}
	return block, nil
}

// Close removes the file.
func (s *Spill) Close() error { return s.file.Close() }
