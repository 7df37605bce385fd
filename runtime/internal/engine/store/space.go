package store

import "encoding/binary"

// A Space is one shard's keys. It serves one goroutine at a time.
type Space struct {
	store *Store
	id    uint64
	db    *database // nil while it is empty
	key   []byte    // scratch
}

func prefix(dst []byte, space uint64) []byte { return binary.BigEndian.AppendUint64(dst, space) }

// qualify returns a key as the database knows it. It is good until the next call.
func (s *Space) qualify(key []byte) []byte {
	s.key = append(prefix(s.key[:0], s.id), key...)
	return s.key
}

// Put keeps a copy of data.
func (s *Space) Put(key, data []byte) (err error) {
	if s.db == nil {
		if s.db, err = s.store.database(); err != nil {
			return err
		}
	}
	return s.db.put(s.qualify(key), data)
}

// Get returns what was last put. The bytes stay good for ever, but must not be changed.
func (s *Space) Get(key []byte) ([]byte, error) {
	if s.db == nil {
		return nil, ErrNotFound
	}
	data, cached, err := s.db.get(s.qualify(key))
	if cached {
		s.store.hits.Add(1)
	} else {
		s.store.misses.Add(1)
	}
	return data, err
}

// Delete removes a key, if it is there.
func (s *Space) Delete(key []byte) error {
	if s.db == nil {
		return nil
	}
	return s.db.delete(s.qualify(key))
}

// Drop empties the space, at a cost that does not depend on its size.
func (s *Space) Drop() error {
	// A new id, never used before, also puts the old entries in the cache out of reach.
	db, id := s.db, s.id
	s.db, s.id = nil, s.store.spaces.Add(1)
	if db == nil || db.err() != nil {
		return nil // a database that failed is deleted whole
	}
	return db.deleteRange(prefix(nil, id), prefix(nil, id+1))
}
