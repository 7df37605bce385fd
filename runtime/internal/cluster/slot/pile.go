package slot

import (
	"slices"
	"sort"

	"cep/runtime/internal/cluster/record"
)

// maxFront bounds a pile's front however much memory there is, since each tick may move all of it.
const maxFront = 1 << 20

// A pile is a priority queue of entries that may be far larger than memory.
//
// New entries are merged into its front, which is a sorted list, and that is all that happens to one which waits
// briefly. When the front outgrows its limit, its later part is cut into blocks, which go on a shelf. A block
// is merged into the front again when its first entry is due.
//
//	front   3 4 8            an entry may leave while no block starts before it: here 3 and 4
//	blocks  [5 6 9] [7 20]   then [5 6 9] is loaded, 5 and 6 leave, and so on
//
// Events that came in order are shelved once. Those that came in no order give blocks that overlap, and loading these
// may overfill the front. It is then cut again, into blocks that each span less time, as in a pass of a merge sort.
type pile struct {
	shelf   *shelf
	front   []entry
	blocks  []*block // in the order of their first entries
	shelved int      // how many entries they have
}

func (p *pile) limit() int64 { return min(p.shelf.limit, maxFront) }

// add takes over some sorted entries. The front may be beyond its limit until the next take or trim.
func (p *pile) add(entries []entry) { p.front = merge(p.front, entries) }

// absorb takes over all of another pile on the same shelf.
func (p *pile) absorb(other *pile) {
	p.add(other.front)
	p.file(other.blocks)
	*other = pile{shelf: other.shelf}
}

func (p *pile) file(blocks []*block) {
	for _, b := range blocks {
		i := sort.Search(len(p.blocks), func(i int) bool { return p.blocks[i].first.compare(&b.first) > 0 })
		p.blocks, p.shelved = slices.Insert(p.blocks, i, b), p.shelved+b.count
	}
}

// take removes the entries below a time, and hands them over in order, some at a time and without copies.
func (p *pile) take(until int64, give func([]entry) error) error {
	var last *entry
	for {
		n, more := countBefore(p.front, until), len(p.blocks) > 0 && p.blocks[0].first.Time < until
		if more {
			n = sort.Search(n, func(i int) bool { return p.front[i].compare(&p.blocks[0].first) > 0 })
		}
		if due := withoutCopies(p.cut(n), last); len(due) > 0 {
			last = &due[len(due)-1]
			if err := give(due); err != nil {
				return err
			}
		}
		if err := p.trim(); err != nil || !more {
			return err
		}
		if err := p.load(); err != nil {
			return err
		}
	}
}

// cut removes the first entries of the front.
func (p *pile) cut(n int) []entry {
	first := p.front[:n:n]
	if p.front = p.front[n:]; len(p.front) < n {
		p.front = slices.Clone(p.front) // or it would pin the others, and their frames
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
func (p *pile) trim() error {
	if fitting(p.front, p.limit()) == len(p.front) {
		return nil
	}
	n := fitting(p.front, p.limit()/2)
	blocks, err := p.shelf.putBlocks(p.front[n:], min(blockSize, p.limit()/8))
	p.file(blocks)
	p.front = append([]entry(nil), p.front[:n]...)
	unpin(p.front)
	return err
}

// unpin gives entries bytes of their own, in place of a part of a frame or a block.
func unpin(entries []entry) {
	for i := range entries {
		entries[i].Body = slices.Clone(entries[i].Body)
	}
}

// load merges the first blocks into the front: enough of them to pay for moving it.
func (p *pile) load() (err error) {
	var loaded []entry
	for bytes := int64(0); len(p.blocks) > 0 && bytes <= p.limit()/2; {
		b, start := p.blocks[0], len(loaded)
		if loaded, err = p.shelf.appendBlock(loaded, b); err != nil {
			return err
		}
		p.blocks[0], p.blocks, p.shelved = nil, p.blocks[1:], p.shelved-b.count
		if err := p.shelf.free(b.shelved); err != nil {
			return err
		}
		bytes += sizeOf(loaded[start:])
	}
	sortEntries(loaded)
	p.add(loaded)
	return nil
}

func sizeOf(entries []entry) (bytes int64) {
	for i := range entries {
		bytes += entries[i].size()
	}
	return bytes
}

// earliest returns the time of the first entry, or Never.
func (p *pile) earliest() int64 {
	earliest := record.Never
	if len(p.front) > 0 {
		earliest = p.front[0].Time
	}
	if len(p.blocks) > 0 {
		earliest = min(earliest, p.blocks[0].first.Time)
	}
	return earliest
}

// lastBefore returns the time of the last entry below a time, of those that it can see without loading a block.
func (p *pile) lastBefore(time int64) int64 {
	last := record.LongAgo
	if n := countBefore(p.front, time); n > 0 {
		last = p.front[n-1].Time
	}
	if n := sort.Search(len(p.blocks), func(i int) bool { return p.blocks[i].first.Time >= time }); n > 0 {
		last = max(last, p.blocks[n-1].first.Time)
	}
	return last
}

// save has a checkpoint visit the front, and each block that may have something new for it.
func (p *pile) save(full bool, visit func([]entry) error) error {
	var entries []entry
	for _, b := range p.blocks {
		if b.saved && !full {
			continue
		}
		var err error
		if entries, err = p.shelf.appendBlock(entries[:0], b); err != nil {
			return err
		}
		if err := visit(entries); err != nil {
			return err
		}
		b.saved = true
	}
	return visit(p.front)
}

// A sequence is the entries of one tick, in order, which each stage reads anew. A copy of one is a place in it.
type sequence struct {
	shelf  *shelf
	head   []entry // all of them, unless they came off a shelf
	blocks []*block
}

func (s *sequence) add(entries []entry) error {
	if s.head == nil {
		s.head = entries
		return nil
	}
	blocks, err := s.shelf.putBlocks(entries, blockSize)
	s.blocks = append(s.blocks, blocks...)
	return err
}

// peek returns the next entry, or nil.
func (s *sequence) peek() (e *entry, err error) {
	if len(s.head) == 0 {
		if len(s.blocks) == 0 {
			return nil, nil
		}
		if s.head, err = s.shelf.appendBlock(nil, s.blocks[0]); err != nil {
			return nil, err
		}
		s.blocks = s.blocks[1:]
	}
	return &s.head[0], nil
}

func (s *sequence) isEmpty() bool { return len(s.head)+len(s.blocks) == 0 }

func (s *sequence) skip() { s.head = s.head[1:] }

func (s *sequence) free() error {
	for _, b := range s.blocks {
		if err := s.shelf.free(b.shelved); err != nil {
			return err
		}
	}
	return nil
}
