// Package follow reads files as they grow, each line once, however they are rotated.
//
// A name says little, since rotation moves names about, and an inode little more, since it is used again and a copy has
// another. So a file is known by its content. Its place holds checksums of its first lines, and of the bytes just
// before the offset that has been reached. Whichever file has those bytes goes on from there, be it renamed, copied or
// compressed. The inode only decides between files that both have them.
//
// One goroutine takes turns. In each it looks at the folders and the files, matches files with places if anything has
// moved (match.go), says which files hold the clock (state.go), and reads them, the oldest first (read.go).
// It polls, which works on every file system, and costs one stat for each folder and each file that may grow.
package follow

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"cep/internal/codec"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/inode"
)

const (
	// maxFiles is how many files one channel follows. Each is kept open.
	maxFiles = 4096
	// poll is the pause between two looks at a few files, and pollEach what each file or folder adds to it.
	poll, pollEach = 50 * time.Millisecond, time.Millisecond / 4
	// pollsPerScan is how often all is looked at, even if no folder has changed.
	pollsPerScan = 40
	// aheadPause is the wait while all files that have more are ahead of the clock.
	aheadPause = 2 * time.Millisecond
)

// A Start says where a source starts that is new. The zero Start is at its first row.
type Start struct {
	Now  bool  // after what the files hold already
	Time int64 // else, unless it is 0, at each file's first event that is not before this
}

// Files is all the files of one channel. They are one source, so that they may be named differently at each start,
// as they are when a shell has expanded a glob. It implements [live.Source].
type Files struct {
	patterns []pattern
	start    Start
	before   map[inode.ID]int64 // the sizes of the files that were there when it was made
	now      func() time.Time
}

// New takes files, globs and folders, which need not exist yet.
func New(names []string, start Start) (*Files, error) {
	s := &Files{start: start, before: map[inode.ID]int64{}, now: time.Now}
	for _, name := range names {
		p, err := newPattern(name)
		if err != nil {
			return nil, live.UsageError(err.Error())
		}
		s.patterns = append(s.patterns, p)
	}
	found := list(s.patterns)
	if len(found.entries) > maxFiles {
		return nil, live.UsageError(s.tooMany().Error())
	}
	for _, e := range found.entries {
		s.before[e.id] = e.size
	}
	return s, nil
}

func (s *Files) tooMany() error {
	return fmt.Errorf("%s: these are more than the %d files that a channel follows; remove old ones, or name fewer", s, maxFiles)
}

// String names them as the user did.
func (s *Files) String() string {
	const most = 3
	var names []string
	for _, p := range s.patterns[:min(most, len(s.patterns))] {
		names = append(names, p.name)
	}
	if len(s.patterns) > most {
		names = append(names, fmt.Sprintf("and %d more", len(s.patterns)-most))
	}
	return strings.Join(names, " ")
}

func (s *Files) families() (families []string) {
	for _, p := range s.patterns {
		families = append(families, p.family())
	}
	slices.Sort(families)
	return slices.Compact(families)
}

// Covers reports whether a file with an absolute path would be followed, if it were there.
func (s *Files) Covers(path string) bool {
	return slices.ContainsFunc(s.patterns, func(p pattern) bool { return p.covers(path) })
}

// Has reports whether a file, which was found at a path, is one of them.
func (s *Files) Has(path string, info fs.FileInfo) bool {
	_, has := s.before[inode.Of(path, info)]
	return has
}

// Follow implements live.Source.
func (s *Files) Follow(ctx context.Context, to live.Intake) error {
	f, err := s.newFollower(to)
	if err != nil {
		return err
	}
	defer f.close()
	for {
		pause, err := f.turn(ctx)
		if err != nil {
			return err
		}
		if pause > 0 && !live.Sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}

// A follower is one call of Follow.
type follower struct {
	*Files
	to      live.Intake
	files   []*file // the oldest first
	origin  origin
	isNew   bool // nothing had been stored of the source
	whole   told
	newPart int

	folders  map[string]time.Time // as the last scan found them changed
	scanIn   int                  // turns until the next scan
	hasBegun bool                 // a scan has been completed
	unseen   error                // why the last scan could not see all that it should
	loss     error
	lostAt   time.Time

	chunk   codec.Chunk
	decoder *codec.Decoder // to look for the start's time
	pending []live.Piece
}

func (s *Files) newFollower(to live.Intake) (*follower, error) {
	f := &follower{Files: s, to: to, isNew: len(to.Places()) == 0}
	if f.isNew {
		f.origin.Time = s.start.Time
	}
	return f, f.load(to.Places())
}

func (f *follower) close() {
	for _, file := range f.files {
		file.detach()
	}
}

// turn does what there is to do, for a short while, and returns the pause before the next.
func (f *follower) turn(ctx context.Context) (pause time.Duration, _ error) {
	watched := f.look()
	if f.scanIn <= 0 && !f.scan() {
		return poll, ctx.Err() // Files are moving, and one that seems new or lost may be neither.
	}
	f.tellStates()
	hasRead, err := f.read(ctx)
	if err != nil {
		return 0, err
	}
	if hasRead && f.scanIn > 0 { // Else a file has gone missing, and holds the clock until it has been looked for.
		f.tellStates()
	}
	err = f.flush(ctx)
	f.to.Report(f.problem())
	switch {
	case !slices.ContainsFunc(f.files, f.hasMore):
		return poll + time.Duration(watched)*pollEach, err
	case !hasRead:
		return aheadPause, err
	}
	return 0, err
}

// look notes which files have grown, and whether a scan is due. It returns what that cost, as a count of files.
func (f *follower) look() (watched int) {
	f.scanIn--
	for folder, changed := range f.folders {
		// A second change within the resolution of a file system's times does not show.
		const resolution = 2 * time.Second
		if now := changeOf(folder); !now.Equal(changed) || f.now().Sub(now).Abs() < resolution {
			f.scanIn = 0
		}
	}
	// The newest is first, so that all is seen that went to an older one before that was written.
	for _, file := range slices.Backward(f.files) {
		if file.content == nil || file.isRetired && f.isQuiet(file, lingerLong) {
			continue
		}
		watched++
		if !f.refresh(file, false) {
			f.scanIn = 0
		}
	}
	const oldPerLive = 4 // in what they cost
	return watched + len(f.folders) + len(f.files)/oldPerLive
}

func (f *follower) problem() error {
	if f.loss != nil && f.now().Sub(f.lostAt) > lossShown {
		f.loss = nil
	}
	problems := []error{f.loss, f.unseen}
	for _, file := range f.files {
		if file.problem != nil && file.isListed {
			problems = append(problems, file.problem)
		}
	}
	problems = slices.DeleteFunc(problems, func(err error) bool { return err == nil })
	if len(problems) > 1 {
		return fmt.Errorf("%w; and %d more with these files, such as %w", problems[0], len(problems)-1, problems[1])
	}
	return cmp.Or(problems...)
}
