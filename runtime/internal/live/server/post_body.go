package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"cep/internal/codec"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/driver"
)

// posted is the name of the source that each inbound channel has for what is posted to it.
const posted = "http"

// maxBadRows is how many rows of one post may be unreadable. The report of each takes far more memory than a short row does.
const maxBadRows = 250_000

// A ChannelError says that the program does not read a channel.
type ChannelError string

func (e ChannelError) Error() string { return string(e) }

// chunks spares each post the making of one, which is large however small the post is.
var chunks = sync.Pool{New: func() any { return new(codec.Chunk) }}

// A body is a post's rows.
type body struct {
	pieces    []driver.Piece // at least one
	brokenOff string         // why no more could be read after those, if there was more
	copies    []driver.Piece // of its `$clock` rows, for other channels. Its outcome does not count them
}

// postedPiece holds the clock as a pipe does, unless the channel is followed: posts to that may never come.
func (s *Server) postedPiece(channel string, rows codec.Rows) driver.Piece {
	p := driver.Piece{Source: driver.SourceID{Channel: channel, Name: posted}, Piece: live.Piece{Part: live.Whole, Rows: rows, State: live.CaughtUp}}
	if s.isFollowed(channel) {
		p.State = live.Ended
	}
	return p
}

func (s *Server) readPost(ctx context.Context, request Post) (body, error) {
	switch {
	case codec.IsBundle(request.Body):
		return s.readBundle(request.Body)
	case request.Channel == "" && len(s.loop.Inbound()) > 1:
		return s.readTagged(ctx, request.Body)
	}
	channel, err := s.channel(request.Channel)
	if err != nil {
		return body{}, err
	}
	if len(bytes.TrimSpace(request.Body)) == 0 {
		return body{}, live.UsageError("the body is empty; send rows in it, as with curl --data-binary @FILE")
	}
	b, err := s.split(channel, request.Body)
	switch {
	case len(b.pieces) == 0 && err != nil:
		return body{}, live.UsageError(err.Error())
	case len(b.pieces) == 0:
		b.pieces = append(b.pieces, s.postedPiece(channel.Name, nil))
	case err != nil:
		b.brokenOff = err.Error()
	}
	return b, s.checkBadRows(b.pieces)
}

// channel finds one by its name, which may be empty if the program reads no other.
func (s *Server) channel(name string) (driver.Inbound, error) {
	inbound := s.loop.Inbound()
	for _, channel := range inbound {
		if channel.Name == name || name == "" && len(inbound) == 1 {
			return channel, nil
		}
	}
	if len(inbound) == 0 {
		return driver.Inbound{}, ChannelError("the program reads no channel")
	}
	return driver.Inbound{}, ChannelError(fmt.Sprintf("the program reads no channel %.80q; it reads %s", name, namesOf(inbound)))
}

func namesOf(channels []driver.Inbound) string {
	var names []string
	for _, channel := range channels {
		names = append(names, channel.Name)
	}
	return strings.Join(names, ", ")
}

// split returns the rows of a text, as far as it can be read.
func (s *Server) split(channel driver.Inbound, text []byte) (b body, err error) {
	source := codec.Source{Name: "body", Live: true, Pipe: true, Now: func() int64 { return s.options.Now().UnixNano() }}
	splitter, err := codec.NewSplitter(bytes.NewReader(text), channel.Schema, source)
	if err != nil {
		return b, err
	}
	defer splitter.Close()
	chunk := chunks.Get().(*codec.Chunk)
	defer chunks.Put(chunk)
	for err = splitter.Next(chunk); err == nil; err = splitter.Next(chunk) {
		b.pieces = append(b.pieces, s.postedPiece(channel.Name, chunk.Rows()))
	}
	if errors.Is(err, io.EOF) {
		return b, nil
	}
	return b, err
}

func (s *Server) readBundle(text []byte) (b body, err error) {
	all, err := codec.ReadBundle(text)
	if err != nil {
		return b, live.UsageError(err.Error())
	}
	if len(all) == 0 {
		return b, live.UsageError("the body holds no rows")
	}
	for _, some := range all {
		channel, err := s.channel(some.Channel)
		if err != nil {
			return b, err
		}
		b.pieces = append(b.pieces, s.postedPiece(channel.Name, some.Rows))
	}
	return b, s.checkBadRows(b.pieces)
}

// checkBadRows tries the rows of a post that is large enough to have too many.
func (s *Server) checkBadRows(pieces []driver.Piece) error {
	const shortestRow = 2
	size, bad := 0, 0
	for _, p := range pieces {
		size += len(p.Rows)
	}
	if size <= shortestRow*maxBadRows {
		return nil
	}
	var chunk codec.Chunk
	decoders := map[string]*codec.Decoder{}
	for _, channel := range s.loop.Inbound() {
		decoders[channel.Name] = channel.Schema.NewDecoder()
	}
	for _, p := range pieces {
		decoder := decoders[p.Source.Channel]
		if decoder == nil || decoder.Load(&chunk, p.Rows, s.options.Now().UnixNano()) != nil {
			continue // a deploy has come between, and the driver reports the piece as one row
		}
		for row := range decoder.Decode(&chunk) {
			if row.Kind != codec.Bad {
				continue
			}
			bad++
			if bad > maxBadRows {
				return live.UsageError(fmt.Sprintf("more than %d rows cannot be read, so none was taken; at line %d: %v", maxBadRows, row.Line, row.Problem))
			}
		}
	}
	return nil
}
