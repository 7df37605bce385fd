package slot

import (
	"slices"
	"sort"

	"cep/runtime/internal/cluster/record"
)

// maxFront bounds a heap's front however much memory there is, since each tick may move all of it.
const maxFront = 1 << 20

// A spillHeap is a priority queue of entries that may be far larger than memory.
//
// New entries are merged into its front, which is a sorted list, and that is all that happens to one which waits
// briefly. When the front outgrows its limit, its later part is cut into blocks, which may spill to disk. A block
// is merged into the front again when its first entry is due.
//
//	front   3 4 8            an entry may leave while no block starts before it: here 3 and 4
//	blocks  [5 6 9] [7 20]   then [5 6 9] is loaded, 5 and 6 leave, and so on
//
// Events that came in order are written once. Those that came in no order give blocks that overlap, and loading these
// may overfill the front. It is then cut again, into blocks that each span less time, as in a pass of a merge sort.
type spillHeap struct {
	blobs    *blobStore
	front    []entry
	blocks   []*block // in the order of their first entries
	inBlocks int      // how many entries they have
}

func (h *spillHeap) limit() int64 { return min(h.blobs.limit, maxFront) }

// add takes over some sorted entries. The front may be beyond its limit until the next take or trim.
func (h *spillHeap) add(entries []entry) { h.front = merge(h.front, entries) }

// absorb takes over all of another heap with the same blobs.
func (h *spillHeap) absorb(other *spillHeap) {
	h.add(other.front)
	h.insertBlocks(other.blocks)
	*other = spillHeap{blobs: other.blobs}
}

func (h *spillHeap) insertBlocks(blocks []*block) {
	for _, b := range blocks {
		i := sort.Search(len(h.blocks), func(i int) bool { return h.blocks[i].first.compare(&b.first) > 0 })
		h.blocks, h.inBlocks = slices.Insert(h.blocks, i, b), h.inBlocks+b.count
	}
}

// take removes the entries below a time, and hands them over in order, some at a time and without copies.
func (h *spillHeap) take(until int64, give func([]entry) error) error {
	var last *entry
	for {
		n, more := countBefore(h.front, until), len(h.blocks) > 0 && h.blocks[0].first.Time < until
		if more {
			n = sort.Search(n, func(i int) bool { return h.front[i].compare(&h.blocks[0].first) > 0 })
		}
		if due := withoutCopies(h.cut(n), last); len(due) > 0 {
			last = &due[len(due)-1]
			if err := give(due); err != nil {
				return err
			}
		}
		if err := h.trim(); err != nil || !more {
			return err
		}
		if err := h.load(); err != nil {
			return err
		}
	}
}

// cut removes the first entries of the front.
func (h *spillHeap) cut(n int) []entry {
	first := h.front[:n:n]
	h.front = h.front[n:]
	if len(h.front) < n {
		h.front = slices.Clone(h.front) // or it would pin the others, and their frames
	}
	return first
}

func withoutCopies(entries []entry, last *entry) []entry {
	kept := 0
	for i := range entries {
		if last != nil && entries[i].copies(last) {
			continue
		}
		if kept < i {
			entries[kept] = entries[i]
		}
		last, kept = &entries[kept], kept+1
	}
	return entries[:kept]
}

// trim brings a front that is beyond its limit down to half of that.
func (h *spillHeap) trim() error {
	if fitting(h.front, h.limit()) == len(h.front) {
		return nil
	}
	n := fitting(h.front, h.limit()/2)
	blocks, err := h.blobs.putBlocks(h.front[n:], min(blockSize, h.limit()/8))
	h.insertBlocks(blocks)
	h.front = append([]entry(nil), h.front[:n]...)
	unpin(h.front)
	return err
}

// unpin gives entries bytes of their own, in place of a part of a frame or a block.
func unpin(entries []entry) {
	for i := range entries {
		entries[i].Body = slices.Clone(entries[i].Body)
	}
}

// load merges the first blocks into the front: enough of them to pay for moving it.
func (h *spillHeap) load() (err error) {
	var loaded []entry
	for bytes := int64(0); len(h.blocks) > 0 && bytes <= h.limit()/2; {
		b, start := h.blocks[0], len(loaded)
		if loaded, err = h.blobs.appendBlock(loaded, b); err != nil {
			return err
		}
		h.blocks[0], h.blocks, h.inBlocks = nil, h.blocks[1:], h.inBlocks-b.count
		if err := h.blobs.free(b.blob); err != nil {
			return err
		}
		bytes += sizeOf(loaded[start:])
	}
	sortEntries(loaded)
	h.add(loaded)
	return nil
}

func sizeOf(entries []entry) (bytes int64) {
	for i := range entries {
		bytes += entries[i].size()
	}
	return bytes
}

// earliest returns the time of the first entry, or Never.
func (h *spillHeap) earliest() int64 {
	earliest := record.Never
	if len(h.front) > 0 {
		earliest = h.front[0].Time
	}
	if len(h.blocks) > 0 {
		earliest = min(earliest, h.blocks[0].first.Time)
	}
	return earliest
}

// lastBefore returns the time of the last entry below a time, of those that it can see without loading a block.
func (h *spillHeap) lastBefore(time int64) int64 {
	last := record.LongAgo
	if n := countBefore(h.front, time); n > 0 {
		last = h.front[n-1].Time
	}
	if n := sort.Search(len(h.blocks), func(i int) bool { return h.blocks[i].first.Time >= time }); n > 0 {
		last = max(last, h.blocks[n-1].first.Time)
	}
	return last
}

// save has a checkpoint visit the front, and each block that may have something new for it.
func (h *spillHeap) save(full bool, visit func([]entry) error) error {
	var entries []entry
	for _, b := range h.blocks {
		if b.saved && !full {
			continue
		}
		var err error
		if entries, err = h.blobs.appendBlock(entries[:0], b); err != nil {
			return err
		}
		if err := visit(entries); err != nil {
			return err
		}
		b.saved = true
	}
	return visit(h.front)
}

// A tickEvents is the entries of one tick, in order, which each stage reads anew. A copy of one is a place in it.
type tickEvents struct {
	blobs  *blobStore
	head   []entry // all of them, unless they were in blocks
	blocks []*block
}

func (s *tickEvents) add(entries []entry) error {
	if s.head == nil {
		s.head = entries
		return nil
	}
	blocks, err := s.blobs.putBlocks(entries, blockSize)
	s.blocks = append(s.blocks, blocks...)
	return err
}

// peek returns the next entry, or nil.
func (s *tickEvents) peek() (e *entry, err error) {
	if len(s.head) == 0 {
		if len(s.blocks) == 0 {
			return nil, nil
		}
		if s.head, err = s.blobs.appendBlock(nil, s.blocks[0]); err != nil {
			return nil, err
		}
		s.blocks = s.blocks[1:]
	}
	return &s.head[0], nil
}

func (s *tickEvents) isEmpty() bool { return len(s.head)+len(s.blocks) == 0 }

func (s *tickEvents) skip() { s.head = s.head[1:] }

func (s *tickEvents) free() error {
	for _, b := range s.blocks {
		if err := s.blobs.free(b.blob); err != nil {
			return err
		}
	}
	return nil
}
