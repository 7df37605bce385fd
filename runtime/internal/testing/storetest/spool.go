package storetest

import "bytes"

// A Spool has the methods of the store's. It never uses a number again, so reading a freed piece gives nothing.
type Spool struct {
	pieces [][]byte
	size   int
}

// Put keeps a copy of a piece, and returns its number.
func (s *Spool) Put(piece []byte) (int, error) {
	s.pieces, s.size = append(s.pieces, bytes.Clone(piece)), s.size+len(piece)
	return len(s.pieces) - 1, nil
}

// Get returns a copy of a piece.
func (s *Spool) Get(number int) ([]byte, error) { return bytes.Clone(s.pieces[number]), nil }

// Free gives up a piece.
func (s *Spool) Free(number int) error {
	s.pieces[number], s.size = nil, s.size-len(s.pieces[number])
	return nil
}

// Size returns the bytes that it keeps.
func (s *Spool) Size() int { return s.size }

// Drop empties the spool.
func (s *Spool) Drop() error {
	*s = Spool{}
	return nil
}
