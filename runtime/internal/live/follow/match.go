package follow

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"cep/runtime/internal/live"
	"cep/runtime/internal/live/inode"
)

// A candidate is a file that no place has yet.
type candidate struct {
	entry
	content *content
	packing string
	head    head
	isTaken bool
}

// scan finds out which file goes on from which place, and which are new. It reports false if they moved meanwhile.
//
// The order of its steps matters. A copy is made before its original is truncated, so an original that is still intact
// after a candidate was read has all that the candidate has, if that is its copy.
func (f *follower) scan() bool {
	found := list(f.patterns)
	if !f.hasBegun {
		f.findRenamed(found)
	}
	candidates, isSteady := f.openCandidates(found)
	defer func() {
		for _, c := range candidates {
			if !c.isTaken {
				c.content.close()
			}
		}
	}()
	if !isSteady || !f.refreshAll(candidates) {
		return false
	}
	replaced := f.rename(found)
	f.match(candidates, replaced)
	for _, c := range candidates {
		if !c.isTaken && !f.isCopyOfFollowed(c) {
			f.adopt(c)
		}
	}
	f.forget(found)
	f.sort()
	f.unseen = cmp.Or(found.barred, f.whyEmpty(found))
	f.folders, f.scanIn = found.folders, pollsPerScan
	if slices.ContainsFunc(f.files, func(file *file) bool { return file.content == nil && !file.isLossReported }) {
		f.scanIn = pollsPerScan / 8
	}
	if !f.hasBegun {
		f.hasBegun, f.origin.Families = true, slices.Compact(slices.Sorted(slices.Values(append(f.families(), f.origin.Families...))))
	}
	return true
}

// findRenamed adds the files that were given unrelated names, in their folder, while nobody was looking.
func (f *follower) findRenamed(found *listing) {
	listed, sought := map[uint64]bool{}, map[string]map[uint64]*file{}
	for _, e := range found.entries {
		listed[e.id.Number] = true
	}
	for _, known := range f.files {
		if folder := filepath.Dir(known.Path); !listed[known.Inode] && !known.Drained && !known.isFresh() && f.Covers(known.Path) {
			if sought[folder] == nil {
				sought[folder] = map[uint64]*file{}
			}
			sought[folder][known.Inode] = known
		}
	}
	for folder, files := range sought {
		all, _ := os.ReadDir(folder)
		for _, in := range all {
			path := filepath.Join(folder, in.Name())
			if info, err := in.Info(); err == nil && files[inode.Of(path, info).Number] != nil {
				found.add(name{path: path}, false)
			}
		}
	}
}

// openCandidates returns those that are to be preferred first: with a family's own name, then others, then packed ones.
func (f *follower) openCandidates(found *listing) (candidates []*candidate, isSteady bool) {
	open := map[inode.ID]bool{}
	for _, file := range f.files {
		if file.content != nil {
			open[file.id] = true
		}
	}
	entries := slices.DeleteFunc(slices.Clone(found.entries), func(e entry) bool { return open[e.id] })
	slices.SortStableFunc(entries, func(a, b entry) int { return preference(b.name) - preference(a.name) })
	for _, e := range entries {
		if len(open)+len(candidates) >= maxFiles {
			found.barred = f.tooMany()
			break
		}
		c, err := openContent(e.path)
		if errors.Is(err, fs.ErrNotExist) {
			return candidates, false
		} else if err != nil {
			found.barred = fmt.Errorf("%s cannot be read: %w", e.path, cmp.Or(errors.Unwrap(err), err))
			continue
		}
		candidates = append(candidates, &candidate{entry: e, content: c, packing: c.packing, head: headOf(c.beginning())})
		if c.id != e.id {
			return candidates, false
		}
	}
	slices.Reverse(candidates) // Copies were read before their originals.
	return candidates, !found.moved
}

func preference(n name) int {
	switch {
	case n.isBase:
		return 0
	case packedName.MatchString(n.path):
		return 2
	}
	return 1
}

// refreshAll reports whether all files are intact. One that is not is a candidate itself, so the scan starts again.
func (f *follower) refreshAll(candidates []*candidate) bool {
	families := map[string]bool{}
	for _, c := range candidates {
		families[c.family] = true
	}
	areIntact := true
	for _, file := range f.files {
		if file.content != nil && !f.refresh(file, file.found.isBase && families[file.found.family]) {
			areIntact = false
		}
	}
	return areIntact
}

// rename gives the open files their names of now. It returns those that have just been deleted.
func (f *follower) rename(found *listing) (deleted []*file) {
	for _, file := range f.files {
		if file.content == nil {
			continue
		}
		i, isListed := found.index[file.id]
		if isListed {
			if found.entries[i].path != file.found.path {
				file.Path = absolute(found.entries[i].path)
			}
			file.found = found.entries[i]
		} else if file.isListed && file.isDeleted && file.found.isBase {
			deleted = append(deleted, file)
		}
		file.isListed = isListed
	}
	return deleted
}

// match gives each place that has no file the candidate that has what was read, in turns from the surest sign to the least.
func (f *follower) match(candidates []*candidate, deleted []*file) {
	// An editor or rsync puts a longer file in the place of one.
	for _, old := range deleted {
		for _, c := range candidates {
			if !c.isTaken && c.path == old.found.path && !old.isFresh() && c.content.size >= old.size && c.continues(&old.place) {
				f.attach(old, c)
			}
		}
	}
	for _, fits := range []func(*candidate, *file) bool{
		func(c *candidate, p *file) bool { return c.id.Number == p.Inode && c.continues(&p.place) },
		func(c *candidate, p *file) bool { return c.family == p.found.family && c.continues(&p.place) },
		func(c *candidate, p *file) bool { return p.Offset > 0 && c.continues(&p.place) },
		func(c *candidate, p *file) bool { return c.family == p.found.family && c.isShortCopy(&p.place) },
	} {
		for _, sought := range f.files {
			if sought.content != nil || sought.isFresh() {
				continue
			}
			var best *candidate
			for _, c := range candidates {
				// One that has only a header fits any file with that header.
				if !c.isTaken && (best == nil || len(best.head) < min(len(c.head), len(sought.Head))) && fits(c, sought) {
					best = c
				}
			}
			if best != nil {
				f.attach(sought, best)
			}
		}
	}
}

// continues reports whether it has all that was read up to a place.
func (c *candidate) continues(p *place) bool {
	isSame := c.id.Number == p.Inode
	switch {
	case c.isBase && !c.head.extends(p.Head), !c.head.agrees(p.Head), len(c.head) == 0 && len(p.Head) > 0, c.family == "" && !isSame:
		return false
	case p.Skip == skipAll: // of which no more than the head is known
		return isSame || !c.isBase && len(c.head) == len(p.Head)
	case p.Offset == 0:
		return isSame || len(p.Head) > 0
	case c.packing != "" && (isSame && p.Packed == c.content.size || len(c.content.beginning()) == headSize):
		return true // Its tail would take long to get to.
	}
	found, isLongEnough := c.content.tailAt(p.Tail.End)
	return isLongEnough && found == p.Tail
}

// isShortCopy reports whether it has only the first of what was read. So it is when more was written, and read,
// between the copying and the truncation.
func (c *candidate) isShortCopy(p *place) bool {
	if c.isBase || len(c.head) == 0 || !p.Head.extends(c.head) {
		return false
	}
	_, isLongEnough := c.content.tailAt(p.Tail.End)
	return !isLongEnough
}

// isCopyOfFollowed reports whether it may be a file's copy, or its packed form, while that is still there.
func (f *follower) isCopyOfFollowed(c *candidate) bool {
	if c.isBase {
		return false
	}
	return slices.ContainsFunc(f.files, func(file *file) bool {
		if file.content == nil || file.found.family != c.family || !file.Head.extends(c.head) {
			return false
		}
		copied, original := c.content.beginning(), file.beginning()
		hasChanged := !file.isCopy && !headOf(original).extends(file.Head) // which the next turn will find
		return hasChanged || bytes.HasPrefix(original, copied)
	})
}

// adopt starts to follow a file that is new.
func (f *follower) adopt(c *candidate) {
	size, wasThere := f.before[c.id]
	isFirst := !f.hasBegun && wasThere
	switch isPacked := c.packing != ""; {
	case c.family == "":
		return // It only has the inode of one that is gone.
	case isFirst && !c.isNamed && !f.wasNamed(c.family), isFirst && f.isNew && f.start.Now && isPacked:
		size = skipAll
	case isFirst && f.isNew && f.start.Now:
		size -= c.content.padding
	default:
		size = 0
	}
	fresh := &file{part: noPart, place: place{Skip: size, Seeking: f.origin.Time != 0}}
	f.attach(fresh, c)
	f.files = append(f.files, fresh)
}

// wasNamed reports whether a family was followed before this start, so that its unknown files are rotations that were missed.
func (f *follower) wasNamed(family string) bool {
	return slices.ContainsFunc(f.patterns, func(p pattern) bool {
		return p.covers(family) && slices.Contains(f.origin.Families, p.family())
	})
}

// forget lets go of files that have lost their name, and of the places that no file goes on from.
func (f *follower) forget(found *listing) {
	const sought = time.Second // A rotation takes several steps.
	isBlind := found.barred != nil || len(found.entries) == 0
	f.files = slices.DeleteFunc(f.files, func(file *file) bool {
		if file.content != nil && !file.isListed && file.Drained && f.isQuiet(file, lingerLong) {
			f.miss(file)
		}
		switch {
		case file.content != nil:
			return false
		case file.isFresh():
		case f.now().Sub(file.missed) < sought:
			return false
		case !f.hasFollowed(file):
			file.isLossReported = true // It may be named again at another start.
			return false
		default:
			f.reportLoss(file)
			if isBlind || !isFolder(filepath.Dir(file.Path)) && !file.Drained && f.now().Sub(file.missed) < lossShown {
				return false // A disk may be mounted later.
			}
		}
		if file.part != noPart {
			f.pending = append(f.pending, live.Piece{Part: file.part, State: live.Gone})
		}
		return true
	})
}

// hasFollowed reports whether a file is among those that are named now.
func (f *follower) hasFollowed(file *file) bool {
	return !file.lastActive.IsZero() || f.Covers(file.Path)
}

func (f *follower) reportLoss(file *file) {
	if !file.isLossReported && file.part != noPart && !file.Drained && file.Skip != skipAll {
		f.lostAt = f.now()
		f.loss = fmt.Errorf("%s was truncated, removed or moved away after %d lines of it had been read, and there is no copy beside it; "+
			"whatever it held after those is lost", file.found.path, max(0, file.Line-1))
		f.pending = append(f.pending, live.Piece{Part: file.part, State: live.Ended, Lost: f.loss.Error()})
	}
	file.isLossReported = true
}

// whyEmpty says which pattern stands for no file at all.
func (f *follower) whyEmpty(found *listing) error {
	for _, p := range f.patterns {
		isRotating := func(file *file) bool {
			return file.content != nil && file.Skip != skipAll && p.covers(file.Path)
		}
		if err := found.empty[p]; err != nil && !slices.ContainsFunc(f.files, isRotating) {
			return err
		}
	}
	return nil
}

// sort puts the oldest file first. Among themselves, those of a family go by their names too.
func (f *follower) sort() {
	slices.SortStableFunc(f.files, func(a, b *file) int {
		return cmp.Or(a.found.changed.Compare(b.found.changed), cmp.Compare(a.found.path, b.found.path))
	})
	families := map[string][]*file{}
	for _, file := range f.files {
		families[file.found.family] = append(families[file.found.family], file)
	}
	for _, family := range families {
		slices.SortStableFunc(family, func(a, b *file) int {
			x, y := a.found, b.found
			x.isBase, y.isBase = x.isBase && a.isListed, y.isBase && b.isListed
			return compareAge(x, y)
		})
	}
	for i, file := range f.files {
		family := file.found.family
		f.files[i], families[family] = families[family][0], families[family][1:]
	}
}
