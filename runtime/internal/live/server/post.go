package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"cep/internal/codec"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/driver"
)

// posted is the name of the source that each inbound channel has for what is posted to it.
const posted = "http"

// postedPiece holds the clock as a pipe does, unless the channel is followed: posts to that may never come.
func (s *Server) postedPiece(channel string, rows codec.Rows) driver.Piece {
	p := driver.Piece{Source: driver.SourceID{Channel: channel, Name: posted}, Piece: live.Piece{Part: live.Whole, Rows: rows, State: live.CaughtUp}}
	if s.isFollowed(channel) {
		p.State = live.Ended
	}
	return p
}

// Post takes a body in any layout, and returns once it is on disk. An empty channel is the program's first.
func (s *Server) Post(ctx context.Context, channel string, body []byte) ([]driver.Receipt, error) {
	var schema *codec.Schema
	err := s.loop.Do(ctx, func() error {
		for _, c := range s.loop.Driver.Program.Net.Channels {
			if channel == "" && c.From != "" {
				channel = c.Name
			}
		}
		if schema = s.loop.Driver.Schema(channel); schema == nil {
			return fmt.Errorf("the program reads no channel %q", channel)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	splitter, err := codec.NewSplitter(bytes.NewReader(body), schema, codec.Source{Name: "body", Live: true, Pipe: true, Now: func() int64 { return s.options.Now().UnixNano() }})
	if err != nil {
		return nil, err
	}
	defer splitter.Close()
	var offer driver.Offer
	var chunk codec.Chunk
	for err = splitter.Next(&chunk); err == nil; err = splitter.Next(&chunk) {
		offer.Pieces = append(offer.Pieces, s.postedPiece(channel, chunk.Rows()))
	}
	if !errors.Is(err, io.EOF) || len(offer.Pieces) == 0 {
		return nil, err
	}
	stored := make(chan []driver.Receipt, 1)
	offer.Taken = func(receipts []driver.Receipt) { s.recorder.whenStored(func() { stored <- receipts }) }
	if err := s.loop.Offer(ctx, offer); err != nil {
		return nil, err
	}
	select {
	case receipts := <-stored:
		return receipts, nil
	case <-s.committer.ended:
		return nil, driver.ErrStopped
	}
}
