package storetest

import "bytes"

// A Spool has the methods of the store's.
type Spool struct{ pieces [][]byte }

// Append keeps a copy of a piece.
func (s *Spool) Append(piece []byte) error {
	s.pieces = append(s.pieces, bytes.Clone(piece))
	return nil
}

// AppendPiece appends the i-th piece to dst.
func (s *Spool) AppendPiece(dst []byte, i int) ([]byte, error) {
	return append(dst, s.pieces[i]...), nil
}

// Drop empties the spool.
func (s *Spool) Drop() error {
	s.pieces = nil
	return nil
}
