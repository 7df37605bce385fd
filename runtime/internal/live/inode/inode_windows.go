package inode

import (
	"io/fs"
	"os"
	"syscall"
)

// Of returns the ID of a file that was found at a path, or zeros if that cannot be opened.
// The path of an open file stays true, since Windows lets nobody rename it.
func Of(path string, _ fs.FileInfo) ID {
	file, err := os.Open(path)
	if err != nil {
		return ID{}
	}
	defer file.Close()
	var d syscall.ByHandleFileInformation
	if syscall.GetFileInformationByHandle(syscall.Handle(file.Fd()), &d) != nil {
		return ID{}
	}
	return ID{uint64(d.VolumeSerialNumber), uint64(d.FileIndexHigh)<<32 | uint64(d.FileIndexLow)}
}

// IsDeleted is false, since Windows lets nobody delete an open file.
func IsDeleted(fs.FileInfo) bool { return false }
