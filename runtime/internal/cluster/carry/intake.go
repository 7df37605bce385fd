package carry

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"cep/internal/codec"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/decode"
)

// Why a row is left out, beside being malformed.
const (
	lost     = "lost"      // its source no longer had it
	tooLarge = "too-large" // for the broker
)

// A message is a row on its way. It has its Number once it is in a batch.
type message struct {
	broker.Outgoing
	source  *source
	part    int
	line    int64
	turn    int64 // the time by which it is merged
	isClock bool
}

// size is about what it takes in memory.
func (m *message) size() int {
	const beside = 160
	size := beside + len(m.Payload) + len(m.Key)
	for name, text := range m.Properties {
		size += len(name) + len(text)
	}
	return size
}

// An intake makes messages of one source's pieces. It implements [live.Intake].
type intake struct {
	*live.Condition
	lease    *lease
	source   *source
	places   map[int]string
	decoders sync.Pool
}

func (in *intake) Schema() *codec.Schema  { return in.source.schema }
func (in *intake) Places() map[int]string { return in.places }
func (in *intake) IsAhead(part int) bool  { return in.lease.merger.isAhead(in.source, part) }

func (in *intake) Put(ctx context.Context, pieces ...live.Piece) error {
	if err := in.lease.merger.awaitRoom(ctx); err != nil {
		return err
	}
	d, _ := in.decoders.Get().(*codec.Decoder)
	if d == nil {
		d = in.source.schema.NewDecoder()
	}
	defer in.decoders.Put(d)
	messages := make([][]*message, len(pieces))
	for i := range pieces {
		messages[i] = in.decode(d, &pieces[i])
	}
	in.lease.merger.put(in.source, pieces, messages, time.Now())
	return nil
}

// decode leaves out what `cep send` does. Whether a row is late is for the cluster to say.
func (in *intake) decode(d *codec.Decoder, p *live.Piece) (messages []*message) {
	reject := func(reason, cause string, line int64, text string) {
		name := cmp.Or(p.Name, in.lease.merger.nameOf(in.source, p.Part))
		in.lease.reports.reject(codec.Rejection{Reason: reason, Cause: cause, File: name, Line: uint64(line), Payload: []byte(text)})
	}
	if p.Lost != "" {
		reject(lost, p.Lost, 0, "")
	}
	if len(p.Rows) == 0 {
		return nil
	}
	var chunk codec.Chunk
	now := time.Now().UnixNano()
	if err := d.Load(&chunk, p.Rows, now); err != nil {
		reject(decode.Malformed, err.Error(), 0, "")
		return nil
	}
	for row := range d.Decode(&chunk) {
		switch row.Kind {
		case codec.Bad:
			reject(decode.Malformed, row.Problem.Error(), row.Line, row.Raw)
			continue
		case codec.Other:
			continue
		}
		// A row counts as no newer than its arrival, as it will in the cluster. So a wrong clock holds up no part.
		m := &message{source: in.source, part: p.Part, line: row.Line, turn: min(row.Time, now), isClock: row.Kind == codec.Clock}
		if m.isClock {
			m.Payload, m.turn = codec.AppendClock(nil, row.Time), m.turn+1 // It follows all the events of its instant.
		} else {
			in.fill(m, d, &chunk, row)
		}
		messages = append(messages, m)
	}
	return messages
}

func (in *intake) fill(m *message, d *codec.Decoder, chunk *codec.Chunk, row *codec.Row) {
	program := in.lease.program
	key, at := program.MessageKey(&engine.Event{Type: row.Type, Fields: row.Fields}), row.Time
	if program.Net.Types[row.Type].Untimed {
		at, m.turn = 0, order.Start // It takes the time at which it is published.
	}
	relayed := d.Relay(chunk, row, key, at)
	m.Outgoing = broker.Outgoing{Key: relayed.Key, Payload: relayed.Payload, Properties: relayed.Properties, EventTime: time.Unix(0, relayed.EventTime)}
}

// A reporter tells of the rows that are left out. It serves any number of goroutines.
type reporter struct {
	mu          sync.Mutex
	lines, rows io.Writer
	log         *slog.Logger
}

func (r *reporter) reject(row codec.Rejection) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if row.Reason == lost {
		fmt.Fprintf(r.lines, "%s: %s\n", row.File, row.Cause)
	} else {
		fmt.Fprintf(r.lines, "%s:%d: %s\n", row.File, row.Line, row.Cause)
	}
	if r.rows == nil {
		return
	}
	row.Rejected = time.Now().UTC().Truncate(time.Millisecond)
	if _, err := r.rows.Write(row.AppendLine(nil)); err != nil {
		r.log.Warn("cannot keep a rejected row", "error", err)
	}
}
