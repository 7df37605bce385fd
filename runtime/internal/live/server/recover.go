package server

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"cep/compiler/network"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/live/driver"
	"cep/runtime/internal/live/journal"
	"cep/stdlib"
)

func (s *Server) driverOptions() driver.Options {
	return driver.Options{Pool: s.pool, Disk: s.disk, Memory: s.options.Memory, Checkpoints: true, Output: s.recorder.output}
}

func (s *Server) drive(d *driver.Driver) {
	s.loop = driver.NewLoop(d, s.recorder, s.options.Silence, func() int64 { return s.options.Now().UnixNano() })
}

// create makes the state of a new server. The server exists once that is on disk.
func (s *Server) create(net *network.Network) error {
	program, err := engine.Load(net, stdlib.Standard())
	if err != nil {
		return err
	}
	d, err := driver.New(program, s.driverOptions())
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
	d, err := driver.Recover(func(visit func([]byte) error) error {
		return s.journal.Records(checkpoints[base].Number, last, func(record []byte) error { return cmp.Or(ctx.Err(), visit(record)) })
	}, s.driverOptions())
	if err != nil {
		return err
	}
	s.drive(d)
	ends, _ := s.journal.Ends()
	s.recorder.isReplaying = true
	defer func() { s.recorder.isReplaying = false }()
	return s.journal.Entries(last+1, ends.Number, func(stored journal.Entry) error {
		e, err := driver.DecodeEntry(stored.Data)
		if last++; err != nil || stored.Number != last {
			return fmt.Errorf("%w: entry %d cannot be read", journal.ErrDamaged, last)
		}
		_, err = d.Apply(e)
		return cmp.Or(err, ctx.Err())
	})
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
