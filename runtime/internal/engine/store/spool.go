package store

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Spool keeps pieces that are written once, in order, and dropped together soon after. They go to a plain file,
// since the database would sort and compact them for nothing. It serves one goroutine at a time.
type Spool struct {
	dir    string
	file   *os.File // nil while it is empty
	linked bool     // the file still has a name
	size   int64
	pieces []spooled
}

type spooled struct {
	offset   int64
	size     int
	checksum uint32
}

// NewSpool returns an empty spool.
func (s *Store) NewSpool() *Spool { return &Spool{dir: s.dir} }

// Append adds a piece.
func (s *Spool) Append(piece []byte) error {
	if s.file == nil {
		if err := s.create(); err != nil {
			return diskError(s.dir, err)
		}
	}
	if _, err := s.file.WriteAt(piece, s.size); err != nil {
		return diskError(s.dir, err)
	}
	s.pieces = append(s.pieces, spooled{s.size, len(piece), crc32.Checksum(piece, castagnoli)})
	s.size += int64(len(piece))
	return nil
}

func (s *Spool) create() (err error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	if s.file, err = os.CreateTemp(s.dir, "cep-spool-"); err != nil {
		return err
	}
	// Where an open file may lose its name, not even a kill leaves it behind.
	s.linked = os.Remove(s.file.Name()) != nil
	return nil
}

// AppendPiece appends to dst the piece that was added as the i-th, counted from 0.
func (s *Spool) AppendPiece(dst []byte, i int) ([]byte, error) {
	p, start := s.pieces[i], len(dst)
	dst = append(dst, make([]byte, p.size)...)
	if _, err := s.file.ReadAt(dst[start:], p.offset); err != nil {
		return nil, diskError(s.dir, err)
	}
	if crc32.Checksum(dst[start:], castagnoli) != p.checksum {
		return nil, fmt.Errorf("%w in %s: a file there is damaged; check that disk", ErrDisk, s.dir)
	}
	return dst, nil
}

// Drop empties the spool, and frees its room.
func (s *Spool) Drop() error {
	if s.file == nil {
		return nil
	}
	err := s.file.Close()
	if s.linked {
		err = errors.Join(err, os.Remove(s.file.Name()))
	}
	*s = Spool{dir: s.dir}
	return err
}
