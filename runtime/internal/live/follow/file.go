package follow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"cep/internal/codec"
	"cep/runtime/internal/live"
)

const (
	// linger is how long a rotated file must have been left alone before its last line counts as whole without a line break.
	linger = 5 * time.Second
	// lingerLong is how long a file that has lost its name is kept open for its writer.
	lingerLong = time.Minute
	// lossShown is for how long a loss is a problem.
	lossShown = 10 * time.Minute
	// skipAll is the Skip of a file of which nothing is read.
	skipAll = math.MaxInt64
)

// A place is how far a file has been read, and what it is known by. It is stored as JSON.
type place struct {
	codec.Bookmark
	Path  string `json:"path"` // absolute, where it was last seen
	Inode uint64 `json:"inode"`
	Head  head   `json:"head,omitempty"`
	Tail  tail   `json:"tail,omitzero"` // at the bookmark, unless that has moved on in a packed file

	Skip    int64 `json:"skip,omitempty"`    // the rows that end within so many bytes are passed over
	Seeking bool  `json:"seeking,omitempty"` // and so are those before the origin's time
	Packed  int64 `json:"packed,omitempty"`  // the size of the packed file, once all of it has been read
	Drained bool  `json:"settled,omitempty"` // it was rotated away and all of it has been read, so it may go
}

// isFresh reports whether the file would be treated just the same if it were found anew.
func (p *place) isFresh() bool { return p.Offset == 0 && p.Skip == 0 }

// An origin is the place of the source itself.
type origin struct {
	Time     int64    `json:"time,omitempty"` // as in Start
	Families []string `json:"families"`       // that have ever been named
}

// A file is one that is followed, or has been and is being looked for.
type file struct {
	place
	*content       // nil while no file has what was read
	found    entry // where it was last seen
	isListed bool  // the last scan saw it there
	isCopy   bool  // it was found under a rotated name, so it may have less than was seen of the original

	part int // known to the intake once something has been told
	told told

	reading        *codec.FileSplitter
	tried          revision  // at which the last reading began
	isHalf         bool      // that stopped inside a row
	isRetired      bool      // its writer has moved on
	holds          bool      // more is expected of it
	lastActive     time.Time // when it was last seen to change
	missed         time.Time // since when it has been looked for
	isLossReported bool
	wasDeleted     bool // it was let go after it had been deleted
	problem        error
}

// told is what the intake has last heard of a part.
type told struct {
	isKnown bool
	state   live.State
	name    string
	inode   uint64
	packed  int64
}

func (f *follower) load(places map[int]string) error {
	for _, part := range slices.Sorted(maps.Keys(places)) {
		known := &file{part: part, missed: f.now()}
		var into any = &known.place
		if part == live.Whole {
			into = &f.origin
		}
		if err := json.Unmarshal([]byte(places[part]), into); err != nil {
			return fmt.Errorf("the stored place of a file is damaged: %w", err)
		}
		if part != live.Whole {
			known.found.name = nameOf(known.Path)
			f.files, f.newPart = append(f.files, known), part+1
		}
	}
	return nil
}

func spell(place any) string {
	text, _ := json.Marshal(place) // Every place can be encoded.
	return string(text)
}

// attach makes a candidate the file that goes on from the place.
func (f *follower) attach(to *file, c *candidate) {
	wasDrained := to.content == nil && to.Drained && to.Inode != c.id.Number
	to.detach()
	c.family = cmp.Or(c.family, to.found.family)
	to.content, to.found, to.isListed, to.isLossReported = c.content, c.entry, true, false
	to.Path, to.Inode, c.isTaken = absolute(c.path), c.id.Number, true
	to.isCopy = !c.isBase
	if c.head.extends(to.Head) {
		to.Head = c.head
	}
	to.lastActive = f.now()
	if to.lastActive.Sub(c.content.changed) > lingerLong {
		to.lastActive = c.content.changed
	}
	if wasDrained && to.wasDeleted && c.packing != "" {
		to.Packed = c.content.size // which spares unpacking all of it to find nothing more
	}
}

func (f *file) detach() {
	if f.content != nil {
		f.wasDeleted = f.isDeleted
		f.close()
	}
	f.content, f.reading, f.tried, f.isHalf, f.isListed, f.problem = nil, nil, revision{}, false, false, nil
}

// refresh looks at a file, and reports whether it still has what was read of it. If not, it is looked for from now on.
func (f *follower) refresh(file *file, isDoubted bool) bool {
	before := file.revision
	err := file.stat()
	if err == nil && file.revision == before && !isDoubted {
		return true
	}
	if file.revision != before {
		file.lastActive = f.now()
	}
	// A file with no line yet may turn out, as it grows, to be a copy of another.
	mayBeCopy := file.isCopy && file.isFresh() && len(file.Head) == 0 && file.revision != before
	if err != nil || mayBeCopy || file.size < before.size || !file.isIntact() {
		f.miss(file)
		return false
	}
	return true
}

func (f *follower) miss(file *file) {
	file.detach()
	file.missed = f.now()
}

// isIntact reports whether the file has the bytes by which it is known, as far as it is a copy that has got so far.
func (f *file) isIntact() bool {
	if len(f.Head) == 0 && f.Offset == 0 {
		f.sniff()
	}
	now := headOf(f.beginning())
	if now.extends(f.Head) {
		f.Head = now
	} else if !f.isCopy || len(now) == 0 || !f.Head.extends(now) {
		return false
	}
	if f.packing != "" {
		return true
	}
	found, isLongEnough := f.tailAt(f.Tail.End)
	return found == f.Tail || !isLongEnough && f.isCopy
}

func (f *follower) isQuiet(file *file, length time.Duration) bool {
	return f.now().Sub(file.lastActive) >= length
}
