// Package inode tells one file from another by numbers that outlast a renaming, on every system.
package inode

// An ID is no other file's for as long as its own exists.
type ID struct{ Device, Number uint64 }
