package slot

import (
	"cmp"
	"slices"
	"unsafe"

	"cep/internal/wire"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
)

// isSaved marks an item that is in a checkpoint, and is never written to one.
const isSaved record.Flags = 1 << 15

// isPrompt marks an entry that is run in the tick that covers it, as a late one is. See [record.IsPrompt].
const isPrompt record.Flags = 1 << 14

// An entry is an event that has yet to be decoded, with all that orders it.
type entry struct {
	record.Item
	order         engine.Order
	channel, part uint16
}

func (e *entry) has(flag record.Flags) bool { return e.Flags&flag != 0 }

// pos puts the events of a state file first, since they lie before the Origin.
func (e *entry) pos() engine.Position {
	return engine.Position{
		Channel: e.channel, Order: e.order, Part: e.part,
		Ledger: uint64(max(e.Position.Ledger, 0)), Entry: uint64(e.Position.Entry), Index: e.Index,
	}
}

func (e *entry) size() int64 { return int64(unsafe.Sizeof(*e)) + int64(len(e.Body)) }

// compare orders entries as they take effect. Of two copies, the one with a note goes first.
func (e *entry) compare(f *entry) int {
	if e.Time != f.Time {
		return cmp.Compare(e.Time, f.Time)
	}
	return cmp.Or(e.pos().Compare(f.pos()), cmp.Compare(f.Flags&record.Noted, e.Flags&record.Noted))
}

// copies reports whether two entries came of one message, which was delivered twice.
func (e *entry) copies(f *entry) bool { return e.Time == f.Time && e.pos() == f.pos() }

func sortEntries(entries []entry) {
	slices.SortFunc(entries, func(a, b entry) int { return a.compare(&b) })
}

// fitting returns how many of the first entries fit in so many bytes.
func fitting(entries []entry, bytes int64) int {
	for i := range entries {
		bytes -= entries[i].size()
		if bytes < 0 {
			return i
		}
	}
	return len(entries)
}

// countBefore returns how many of some sorted entries are below a time.
func countBefore(entries []entry, time int64) int {
	n, _ := slices.BinarySearchFunc(entries, time, func(e entry, time int64) int { return cmp.Compare(e.Time, time) })
	return n
}

// merge merges b into a from the back, so input that comes nearly in order moves little.
func merge(a, b []entry) []entry {
	if len(a) == 0 {
		return b
	}
	i, j := len(a)-1, len(b)-1
	for a = append(a, b...); j >= 0; {
		if i >= 0 && a[i].compare(&b[j]) > 0 {
			a[i+j+1], i = a[i], i-1
		} else {
			a[i+j+1], j = b[j], j-1
		}
	}
	return a
}

// A block is some sorted entries in a blob. Its bytes never leave the process.
type block struct {
	blob
	first entry // without its body
	count int
	saved bool // all its entries are in a checkpoint, whatever their flags say
}

// putBlocks stores sorted entries in blocks of about a size.
func (s *blobStore) putBlocks(entries []entry, size int64) ([]*block, error) {
	var blocks []*block
	for len(entries) > 0 {
		b := &block{first: entries[0], count: max(1, fitting(entries, size)), saved: true}
		b.first.Body = nil
		var w wire.Writer
		for i := range b.count {
			entries[i].write(&w, &b.first)
			b.saved = b.saved && entries[i].has(isSaved)
		}
		var err error
		if b.blob, err = s.put(w.Buf); err != nil {
			return nil, err
		}
		blocks, entries = append(blocks, b), entries[b.count:]
	}
	return blocks, nil
}

// appendBlock appends a block's entries to dst.
func (s *blobStore) appendBlock(dst []entry, b *block) ([]entry, error) {
	data, err := s.get(b.blob)
	if err != nil {
		return nil, err
	}
	r, start := wire.NewReader(data), len(dst)
	dst = append(dst, make([]entry, b.count)...)
	for i := start; i < len(dst); i++ {
		dst[i].read(r, &b.first)
		if b.saved {
			dst[i].Flags |= isSaved
		}
	}
	return dst, r.Err()
}

func (e *entry) write(w *wire.Writer, base *entry) {
	w.Int(e.Time - base.Time)
	w.Int(e.Position.Ledger - base.Position.Ledger)
	w.Int(e.Position.Entry - base.Position.Entry)
	w.Uint(uint64(e.Index))
	w.Uint(uint64(e.Type))
	w.Uint(uint64(e.Flags))
	w.Bytes(e.Body)
	w.Int(e.order.Value)
	w.Bool(e.order.Given)
	w.Uint(uint64(e.channel))
	w.Uint(uint64(e.part))
}

func (e *entry) read(r *wire.Reader, base *entry) {
	e.Time = base.Time + r.Int()
	e.Position = record.Position{Ledger: base.Position.Ledger + r.Int(), Entry: base.Position.Entry + r.Int()}
	e.Index, e.Type, e.Flags, e.Body = uint32(r.Uint()), int32(r.Uint()), record.Flags(r.Uint()), r.Bytes()
	e.order = engine.Order{Value: r.Int(), Given: r.Bool()}
	e.channel, e.part = uint16(r.Uint()), uint16(r.Uint())
}
