//go:build unix

package inode

import (
	"io/fs"
	"syscall"
)

// Of returns the ID of a file that was found at a path.
func Of(_ string, info fs.FileInfo) ID {
	s := info.Sys().(*syscall.Stat_t)
	return ID{uint64(s.Dev), s.Ino} //nolint:unconvert // it is narrower on other systems
}

// IsDeleted reports whether an open file has lost its last name.
func IsDeleted(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink == 0 }
