package output

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"cep/runtime/internal/live/inode"
)

// A surplus is what has been written after a mark. If the file was rotated since, it starts in the rotated one.
type surplus struct {
	files  []*os.File // the first is being read, and the others will be from their start
	offset int64      // in the first, after the last line that was found
	r      *bufio.Reader
}

func findSurplus(path string, from mark) (*surplus, error) {
	current, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	s := &surplus{files: []*os.File{current}}
	if markAt(current, from.Offset) == from {
		s.offset = from.Offset
	} else if rotated := findRotated(path, from); rotated != nil {
		s.files, s.offset = []*os.File{rotated, current}, from.Offset
	} else if from.isIn(current) {
		s.offset = from.Offset // It has been copied, with all that it held.
	}
	s.r = bufio.NewReader(io.NewSectionReader(s.files[0], s.offset, math.MaxInt64-s.offset))
	return s, nil
}

// findRotated returns the file beside a path that has a mark, as it was renamed or is a copy. There may be none.
func findRotated(path string, m mark) *os.File {
	folder, name := filepath.Split(path)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() || entry.Name() == name {
			continue
		}
		other := filepath.Join(folder, entry.Name())
		if inode.Of(other, info).Number != m.Inode && (m.Offset == 0 || !strings.HasPrefix(entry.Name(), strings.TrimSuffix(name, filepath.Ext(name)))) {
			continue
		}
		if file, err := os.Open(other); err == nil {
			if m.isIn(file) {
				return file
			}
			_ = file.Close()
		}
	}
	return nil
}

func (s *surplus) mark() mark { return markAt(s.files[0], s.offset) }

// find moves on past a line, and reports whether it is there. A result's id makes its line unlike any other.
func (s *surplus) find(line []byte) (bool, error) {
	for {
		isSame, size, err := s.compareNext(line)
		s.offset += size
		switch {
		case isSame:
			return true, nil
		case err == nil:
		case !errors.Is(err, io.EOF):
			return false, err
		case len(s.files) == 1:
			return false, nil
		default:
			_ = s.files[0].Close()
			s.files, s.offset = s.files[1:], 0
			s.r.Reset(s.files[0])
		}
	}
}

// compareNext reads a line, which may be of any length.
func (s *surplus) compareNext(line []byte) (isSame bool, size int64, _ error) {
	for isSame = true; ; {
		piece, err := s.r.ReadSlice('\n')
		size += int64(len(piece))
		if isSame {
			line, isSame = bytes.CutPrefix(line, piece)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return isSame && err == nil, size, err
		}
	}
}

func (s *surplus) close() {
	if s != nil {
		for _, file := range s.files {
			_ = file.Close()
		}
	}
}
