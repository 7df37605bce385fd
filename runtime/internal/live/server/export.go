package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"cep/runtime/internal/live/driver"
)

// maxExports is how many may be fetched at a time, since each takes room on the disk.
const maxExports = 4

// ErrBusy is the error for an export too many.
var ErrBusy = fmt.Errorf("%d exports are being fetched already; try again once one has ended", maxExports)

// Exported describes a state file.
type Exported struct {
	Name    string // of the program
	Version int
	driver.Saved
	Bytes   int64
	Stopped bool
}

// Export gives send a state file. That is written to the disk first, so that input waits for no client.
func (s *Server) Export(ctx context.Context, send func(Exported, io.Reader) error) error {
	defer s.admin.exports.Add(-1)
	if s.admin.exports.Add(1) > maxExports {
		return ErrBusy
	}
	folder := s.options.Folder
	if s.journal.NoRoom() != nil { // an export is one way off a full disk
		folder = os.TempDir()
	}
	file, err := os.CreateTemp(folder, "export-*")
	if err != nil {
		return noRoom(err)
	}
	_ = os.Remove(file.Name()) // where a system allows it so early, not even a kill leaves it behind
	defer os.Remove(file.Name())
	defer file.Close()
	var done Exported
	err = s.doDurably(ctx, func() (err error) {
		d := s.loop.Driver
		done = Exported{Name: d.Program.Net.Name, Version: d.Version, Stopped: s.IsStopped()}
		done.Saved, err = d.Save(file)
		return err
	})
	if _, isFile := errors.AsType[*os.PathError](err); isFile {
		return noRoom(err)
	}
	size, errSize := file.Seek(0, io.SeekCurrent)
	if err := cmp.Or(err, errSize); err != nil {
		return err
	}
	done.Bytes = size
	return send(done, io.NewSectionReader(file, 0, size))
}

func noRoom(err error) error {
	return fmt.Errorf("an export needs room for the state file on the server's disk: %w", err)
}
