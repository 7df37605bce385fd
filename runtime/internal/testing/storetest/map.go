// Package storetest has a store in memory, for tests that spill far more often than a disk could follow.
package storetest

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"cep/runtime/internal/engine/store"
)

// A Map has the methods of a space.
type Map map[string][]byte

// Put keeps a copy of data.
func (m Map) Put(key, data []byte) error {
	m[string(key)] = bytes.Clone(data)
	return nil
}

// Get returns what was last put.
func (m Map) Get(key []byte) ([]byte, error) {
	if data, ok := m[string(key)]; ok {
		return data, nil
	}
	return nil, store.ErrNotFound
}

// Scan visits the keys that have a prefix, in order.
func (m Map) Scan(prefix []byte, visit func(rest, data []byte) error) error {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		if rest, ok := strings.CutPrefix(key, string(prefix)); ok {
			if err := visit([]byte(rest), m[key]); err != nil {
				return err
			}
		}
	}
	return nil
}

// Delete removes a key, if it is there.
func (m Map) Delete(key []byte) error {
	delete(m, string(key))
	return nil
}

// Drop empties the map.
func (m Map) Drop() error {
	clear(m)
	return nil
}
