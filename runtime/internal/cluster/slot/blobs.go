package slot

import (
	"errors"
	"math"
	"slices"
)

// blockSize is about how much of what is on disk is read at a time.
const blockSize = 16 << 10

// A blobStore keeps byte strings: in memory while it has room, and beyond that on disk.
type blobStore struct {
	limit, used int64 // of memory
	newSpool    func() Spool
	spool       Spool // nil until it is needed
}

// A blob is one of those.
type blob struct {
	data   []byte // if it is in memory
	number int    // in the spool, if it is not
}

// share returns how much memory each kind of thing that waits may take: an eighth of that for sessions.
func (o *Options) share() int64 {
	if o.NewSpool == nil {
		return math.MaxInt64
	}
	return o.Memory / 8
}

func newBlobStore(o *Options) blobStore { return blobStore{limit: o.share(), newSpool: o.NewSpool} }

func (s *blobStore) fits(data []byte) bool { return int64(len(data)) <= s.limit-s.used }

// put keeps a piece, which must not be empty, nor be changed afterwards.
func (s *blobStore) put(data []byte) (blob, error) {
	if s.fits(data) {
		s.used += int64(len(data))
		return blob{data: data}, nil
	}
	if s.spool == nil {
		s.spool = s.newSpool()
	}
	number, err := s.spool.Put(data)
	return blob{number: number}, err
}

// putStream keeps bytes that may be cut anywhere, so that they can be read back a little at a time.
func (s *blobStore) putStream(data []byte) (pieces []blob, err error) {
	size := blockSize
	if s.fits(data) {
		size = max(1, len(data))
	}
	for part := range slices.Chunk(data, size) {
		if len(part) < len(data) && s.fits(part) {
			part = slices.Clone(part) // or it would pin the rest
		}
		piece, err := s.put(part)
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, piece)
	}
	return pieces, nil
}

// get returns a piece. Its bytes stay good for ever, but must not be changed.
func (s *blobStore) get(piece blob) ([]byte, error) {
	if piece.data != nil {
		return slices.Clip(piece.data), nil
	}
	return s.spool.Get(piece.number)
}

// join appends pieces to dst.
func (s *blobStore) join(dst []byte, pieces ...blob) ([]byte, error) {
	for _, piece := range pieces {
		data, err := s.get(piece)
		if err != nil {
			return nil, err
		}
		dst = append(dst, data...)
	}
	return dst, nil
}

func (s *blobStore) free(pieces ...blob) (err error) {
	for _, piece := range pieces {
		s.used -= int64(len(piece.data))
		if piece.data == nil {
			err = errors.Join(err, s.spool.Free(piece.number))
		}
	}
	return err
}

// clear frees all that it has.
func (s *blobStore) clear() error {
	spool := s.spool
	s.used, s.spool = 0, nil
	if spool == nil {
		return nil
	}
	return spool.Drop()
}
