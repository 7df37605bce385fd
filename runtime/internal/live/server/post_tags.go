package server

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/driver"
)

// A post need not name one of several channels, if each row is JSON and names its type. Only that tells where a row
// belongs: one that merely has the fields of a type may be a damaged row of another.

// maxRuns is how often the channel may change in such a post, since each change takes a piece.
const maxRuns = 1 << 16

// A tagging is a member's name, and a type's tag as its value.
type tagging struct{ member, tag string }

// A sorter gives rows to their channels, and keeps their order.
type sorter struct {
	server   *Server
	inbound  []driver.Inbound
	channels map[tagging]string // empty if two channels have it
	body     body
}

func (s *Server) readTagged(ctx context.Context, text []byte) (body, error) {
	var net *network.Network
	err := queue(ctx, func(ctx context.Context) (err error) {
		net, _, err = s.Program(ctx)
		return err
	})
	if err != nil {
		return body{}, err
	}
	t := sorter{server: s, inbound: s.loop.Inbound(), channels: map[tagging]string{}}
	var cutter driver.Inbound // all channels of JSON cut a text into the same rows
	for _, in := range t.inbound {
		if i := driver.InboundChannel(net, in.Name); i >= 0 && codec.FormatOf(net.Program, net.Channels[i]) == "" {
			cutter = in
			t.addTags(net, net.Channels[i])
		}
	}
	if cutter.Schema == nil {
		return body{}, t.refuse("")
	}
	whole, err := s.split(cutter, text)
	if err != nil {
		return body{}, t.refuse("")
	}
	var chunk codec.Chunk
	decoder := cutter.Schema.NewDecoder()
	for _, p := range whole.pieces {
		if err := decoder.Load(&chunk, p.Rows, s.options.Now().UnixNano()); err != nil {
			return body{}, err
		}
		for row := range decoder.Decode(&chunk) {
			if err := t.add(row); err != nil {
				return body{}, err
			}
		}
	}
	if len(t.body.pieces) == 0 {
		return body{}, t.refuse("")
	}
	return t.body, s.checkBadRows(t.body.pieces)
}

func (t *sorter) addTags(net *network.Network, channel *network.Channel) {
	for _, typ := range channel.Types {
		key := tagging{cmp.Or(channel.TagField, "type"), net.Types[typ].Tag}
		if _, isTaken := t.channels[key]; isTaken {
			t.channels[key] = ""
		} else {
			t.channels[key] = channel.Name
		}
	}
}

// add gives a `$clock` row to every channel, since it moves only the one that it is in.
func (t *sorter) add(row *codec.Row) error {
	payload := []byte(strings.TrimPrefix(row.Raw, "\ufeff"))
	if row.Kind == codec.Clock {
		t.addTo(&t.body.pieces, t.inbound[0].Name, row.Line, payload)
		for _, other := range t.inbound[1:] {
			t.addTo(&t.body.copies, other.Name, row.Line, payload)
		}
	} else if channel := t.channelOf(payload); channel != "" {
		t.addTo(&t.body.pieces, channel, row.Line, payload)
	} else {
		return t.refuse(fmt.Sprintf("; the row at line %d names the type of no one channel, so none was taken", row.Line))
	}
	if len(t.body.pieces)+len(t.body.copies) > maxRuns {
		return live.UsageError(fmt.Sprintf("the rows change their channel more than %d times, so none was taken; send them in parts", maxRuns))
	}
	return nil
}

func (t *sorter) addTo(pieces *[]driver.Piece, channel string, line int64, payload []byte) {
	const pieceBytes = 256 << 10
	if n := len(*pieces); n == 0 || (*pieces)[n-1].Source.Channel != channel || len((*pieces)[n-1].Rows) > pieceBytes {
		*pieces = append(*pieces, t.server.postedPiece(channel, nil))
	}
	last := &(*pieces)[len(*pieces)-1]
	last.Rows = last.Rows.WithMessage(line, codec.Message{Payload: payload})
}

// channelOf returns nothing unless just one has the type that a row names.
func (t *sorter) channelOf(row []byte) string {
	var members map[string]any
	_ = json.Unmarshal(row, &members) // what is no object names no type
	var found []string
	for member, value := range members {
		tag, _ := value.(string)
		if channel, isKnown := t.channels[tagging{member, tag}]; isKnown {
			found = append(found, channel)
		}
	}
	if len(slices.Compact(found)) != 1 {
		return ""
	}
	return found[0]
}

func (t *sorter) refuse(more string) error {
	return live.UsageError(fmt.Sprintf(`the program reads several channels (%s), so name one, as in /v1/events/%s, or give each row of JSON its "type"%s`,
		namesOf(t.inbound), t.inbound[0].Name, more))
}
