package store

import (
	"bytes"
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"cep/internal/wire"
)

// pageBytes is about how much a scan reads at once. It holds nothing of the database between pages,
// so a visitor that waits pins no files, and does not keep a failed database from closing.
const pageBytes = 256 << 10

// Scan visits the keys that have a prefix, in order and without that prefix. For each key it is
// several times as quick as Get. What visit is given is good only during the call.
func (s *Space) Scan(prefix []byte, visit func(rest, data []byte) error) (err error) {
	if s.db == nil {
		return nil
	}
	prefix = bytes.Clone(s.qualify(prefix))
	var page wire.Writer
	for from := prefix; from != nil; page.Buf = page.Buf[:0] {
		if from, err = s.db.readPage(&page, prefix, from); err != nil {
			return err
		}
		for in := wire.NewReader(page.Buf); in.More(); {
			if err := visit(in.Bytes(), in.Bytes()); err != nil {
				return err
			}
		}
	}
	return nil
}

// readPage writes entries that have a prefix, from a key on. It returns the first key that did not fit, or nil.
func (d *database) readPage(page *wire.Writer, prefix, from []byte) (next []byte, err error) {
	d.inUse.RLock()
	defer d.inUse.RUnlock()
	if err := d.err(); err != nil {
		return nil, err
	}
	entries, err := d.pebble.NewIter(&pebble.IterOptions{LowerBound: from})
	if err != nil {
		return nil, d.fail(err)
	}
	for ok := entries.First(); ok && bytes.HasPrefix(entries.Key(), prefix); ok = entries.Next() {
		if len(page.Buf) >= pageBytes {
			next = bytes.Clone(entries.Key())
			break
		}
		var data []byte
		if data, err = entries.ValueAndErr(); err != nil {
			break
		}
		page.Bytes(entries.Key()[len(prefix):])
		page.Bytes(data)
	}
	return next, d.fail(errors.Join(err, entries.Close()))
}
