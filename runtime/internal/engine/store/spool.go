package store

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"
	"os"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Spool keeps pieces that are written once and read a few times. They go to a plain file, since the database would
// sort and compact them for nothing. A freed piece leaves its room to a later one of about its size, so a queue that
// is never empty does not grow the file. It serves one goroutine at a time.
type Spool struct {
	dir    string
	file   *os.File // nil while it is empty
	linked bool     // the file still has a name
	size   int64
	pieces []spooled
	used   int           // how many of them are not free
	free   map[int][]int // the numbers of the others, by their room
}

type spooled struct {
	offset   int64
	size     int
	checksum uint32
}

// roomFor rounds a size up to one of four in each doubling.
func roomFor(size int) int {
	step := 1 << max(bits.Len(uint(size))-3, 9)
	return (size + step - 1) / step * step
}

// NewSpool returns an empty spool.
func (s *Store) NewSpool() *Spool { return &Spool{dir: s.dir} }

// Put keeps a copy of a piece, and returns its number.
func (s *Spool) Put(piece []byte) (int, error) {
	if s.file == nil {
		if err := s.create(); err != nil {
			return 0, diskError(s.dir, err)
		}
	}
	number := s.reserve(roomFor(len(piece)))
	p := &s.pieces[number]
	p.size, p.checksum = len(piece), crc32.Checksum(piece, castagnoli)
	if _, err := s.file.WriteAt(piece, p.offset); err != nil {
		return 0, diskError(s.dir, err)
	}
	return number, nil
}

func (s *Spool) reserve(room int) (number int) {
	s.used++
	if free := s.free[room]; len(free) > 0 {
		s.free[room] = free[:len(free)-1]
		return free[len(free)-1]
	}
	s.pieces = append(s.pieces, spooled{offset: s.size})
	s.size += int64(room)
	return len(s.pieces) - 1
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
	s.free = map[int][]int{}
	return nil
}

// Get returns a copy of a piece.
func (s *Spool) Get(number int) ([]byte, error) {
	p := s.pieces[number]
	piece := make([]byte, p.size)
	if _, err := s.file.ReadAt(piece, p.offset); err != nil {
		return nil, diskError(s.dir, err)
	}
	if crc32.Checksum(piece, castagnoli) != p.checksum {
		return nil, fmt.Errorf("%w in %s: a file there is damaged; check that disk", ErrDisk, s.dir)
	}
	return piece, nil
}

// Free gives up a piece. The file goes with the last.
func (s *Spool) Free(number int) error {
	s.used--
	if s.used == 0 {
		return s.Drop()
	}
	room := roomFor(s.pieces[number].size)
	s.free[room] = append(s.free[room], number)
	return nil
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
