package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"cep/compiler/network"
	"cep/internal/wire"
	"cep/runtime/internal/live/driver"
	"cep/runtime/internal/live/journal"
)

func (s *Server) driverOptions() driver.Options {
	return driver.Options{Pool: s.pool, Disk: s.disk, Memory: s.options.Memory, Checkpoints: true, Output: s.recorder.output, Took: s.recorder.took}
}

func (s *Server) drive(d *driver.Driver) {
	s.loop = driver.NewLoop(d, s.recorder, s.options.Silence, func() int64 { return s.options.Now().UnixNano() })
}

// load gives the server its driver.
func (s *Server) load(ctx context.Context, net *network.Network) error {
	checkpoints := s.journal.Checkpoints()
	if len(checkpoints) == 0 {
		return s.create(ctx, net)
	}
	err := s.recover(ctx, checkpoints)
	if errors.Is(err, wire.ErrDamaged) && !errors.Is(err, journal.ErrDamaged) {
		return s.journal.Damaged(err)
	}
	return err
}

// create makes the state of a new server. The server exists once that is on disk.
func (s *Server) create(ctx context.Context, net *network.Network) error {
	d, err := s.firstDriver(ctx, net)
	if err != nil {
		return err
	}
	s.drive(d)
	return s.recorder.checkpoint(journal.Switch)
}

// recover restores the last checkpoint, and replays the entries since.
func (s *Server) recover(ctx context.Context, checkpoints []journal.Checkpoint) error {
	base := len(checkpoints) - 1
	for base > 0 && checkpoints[base].Kind == journal.Changes {
		base--
	}
	last := checkpoints[len(checkpoints)-1].Number
	full, pace := checkpoints[base].Number, &s.recorder.pace
	pace.changeBytes = overhead * (len(checkpoints) - 1 - base)
	d, err := driver.Recover(func(visit func([]byte) error) error {
		read := func(from, through uint64, bytes *int) error {
			return s.journal.Records(from, through, func(record []byte) error {
				*bytes += len(record)
				return cmp.Or(ctx.Err(), visit(record))
			})
		}
		if err := read(full, full, &pace.fullBytes); err != nil {
			return err
		}
		return read(full+1, last, &pace.changeBytes)
	}, s.driverOptions())
	if err != nil {
		return err
	}
	s.drive(d)
	return s.replay(ctx, last)
}

// replay applies the entries after a number.
func (s *Server) replay(ctx context.Context, last uint64) error {
	ends, _ := s.journal.Ends()
	if err := s.recorder.load(); err != nil {
		return err
	}
	err := s.journal.Entries(last+1, ends.Number, func(stored journal.Entry) error {
		e, err := driver.DecodeEntry(stored.Data)
		if err != nil || stored.Number != last+1 {
			return s.journal.Damaged(fmt.Errorf("entry %d cannot be read", last+1))
		}
		last, s.recorder.pace.entryBytes = last+1, s.recorder.pace.entryBytes+len(stored.Data)
		return cmp.Or(s.recorder.replay(e, last == ends.Number), ctx.Err())
	})
	if err == nil && (last != ends.Number || s.loop.Driver.Results() < ends.Result) {
		return s.journal.Damaged(errors.New("its entries do not give the results that it has"))
	}
	return err
}

// start opens the sources of the program that runs. It is for the loop's goroutine, while no source is followed.
func (s *Server) start() error {
	o, net := &s.options, s.loop.Driver.Program.Net
	settings := driver.Settings{Lateness: -1, MaxAhead: int64(o.MaxAhead)}
	if o.Lateness != nil {
		settings.Lateness = int64(*o.Lateness)
	}
	for _, source := range o.Sources {
		settings.Sources = append(settings.Sources, source.SourceID)
	}
	var posted []driver.Piece
	for _, channel := range net.Channels {
		if channel.From != "" {
			posted = append(posted, s.postedPiece(channel.Name, nil))
			settings.Sources = append(settings.Sources, posted[len(posted)-1].Source)
		}
	}
	return cmp.Or(s.loop.Apply(&driver.Entry{Kind: driver.Start, Settings: settings}), s.loop.Apply(&driver.Entry{Kind: driver.Input, Pieces: posted}))
}

func (s *Server) isFollowed(channel string) bool {
	return slices.ContainsFunc(s.options.Sources, func(source Source) bool { return source.Channel == channel })
}
