// Package intake turns messages into frames for the slots that need them, and a report for the clock.
//
// It keeps nothing that matters: whoever reads a message again makes the same items, and slots drop the repeats.
// A message is decoded and put through the alpha tests, and its event is written once for each slot that owns any
// of its hits, with only the fields that rules read. During a deploy this is done for each version in use.
//
// Only a slot can tell that an event is late, but a dead letter needs the original bytes. So an event that looks as
// if it may be late carries them to one of its slots, or to some slot if none needs it.
package intake

import (
	"cmp"
	"slices"
	"time"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/live/watermark"
	"cep/stdlib"
)

// Options are an application's settings.
type Options struct {
	Slots    int
	Programs record.Programs
	MaxAhead int64 // how far an event may be ahead of its arrival; 0 for an hour
}

// A Message is one message of an input topic.
type Message struct {
	codec.Message
	Partition record.Partition
	Position  record.Position
	Index     int // within its batch
	Slot      int // the one whose range it came by

	Original   []byte // the bytes as they were published, if Payload is their translation into JSON
	Unreadable string // why there is no such translation
}

// Counts are totals since the intake was made. A message that is delivered again counts again.
type Counts struct {
	Messages  int64
	Events    int64
	Needed    int64 // events that some rule or table takes
	Direct    int64 // those of them that came by the range of a slot that takes them
	OtherTags int64 // and messages that no pattern matched
	Excused   int64 // values that did not fit, and are missing by @lenient
	Rejected  int64
	engine.Counts
}

// An Intake serves one goroutine, and any number of slots.
type Intake struct {
	options Options
	tick    *record.Tick
	readers []*reader // one for each of the tick's versions
	counts  Counts

	streams map[record.Partition]*stream
	current *stream   // that of the last message
	touched []*stream // since the last flush
	outbox  outbox
	load    Load

	event  engine.Event
	hits   []engine.Hit
	owners []record.SlotID
	body   []byte
}

// A reader is what one version needs to read messages.
type reader struct {
	version  int
	program  *engine.Program
	router   *engine.Router
	channels []*channel
	keep     [][]bool // for each type, the fields that frames carry
}

type channel struct {
	*network.Channel
	decoder *codec.Decoder
	behind  int64 // the most that an event has been behind its partition's newest, since TakeDisorder
}

// New returns an intake, which must follow a tick before it takes a message.
func New(o Options) *Intake {
	o.MaxAhead = cmp.Or(o.MaxAhead, int64(time.Hour))
	return &Intake{
		options: o, streams: map[record.Partition]*stream{}, outbox: outbox{frames: map[record.SlotID]*frame{}},
		load: Load{Newest: record.LongAgo},
	}
}

// Follow tells the intake of a tick, from which it learns what to read for. An older tick is ignored.
func (in *Intake) Follow(tick *record.Tick) error {
	if tick == nil || in.tick != nil && tick.Number <= in.tick.Number {
		return nil
	}
	readers := make([]*reader, len(tick.Versions))
	for i, v := range tick.Versions {
		var err error
		if known := slices.IndexFunc(in.readers, func(r *reader) bool { return r.version == v.Number }); known >= 0 {
			readers[i] = in.readers[known]
		} else if readers[i], err = in.newReader(v.Number); err != nil {
			return err
		}
	}
	if len(in.readers) > 0 && in.readers[0] != readers[0] {
		in.counts.Add(in.readers[0].counts())
		in.counts.subtract(readers[0].counts()) // what it met before it ran has been counted once
	}
	in.tick, in.readers = tick, readers
	return nil
}

func (in *Intake) newReader(version int) (*reader, error) {
	program, err := in.options.Programs.Load(version)
	if err != nil {
		return nil, err
	}
	net := program.Net
	r := &reader{version: version, program: program, router: program.NewRouter(), keep: record.KeptFields(net)}
	for i, c := range net.Channels {
		if c.From == "" {
			continue
		}
		schema, err := codec.ForChannel(net.Program, i, stdlib.Standard())
		if err != nil {
			return nil, err
		}
		r.channels = append(r.channels, &channel{Channel: c, decoder: schema.NewDecoder()})
	}
	return r, nil
}

// Counts returns the totals so far.
func (in *Intake) Counts() Counts {
	counts := in.counts
	if len(in.readers) > 0 {
		counts.Add(in.readers[0].counts())
	}
	return counts
}

// TakeDisorder returns the disorder among the events since its last call.
func (in *Intake) TakeDisorder() (tally watermark.Tally) {
	for _, r := range in.readers {
		for _, c := range r.channels {
			if c.behind > 0 {
				tally.Note(c.Name, c.behind, 0)
				c.behind = 0
			}
		}
	}
	return tally
}

func (r *reader) counts() engine.Counts {
	counts := r.router.Counts
	for _, c := range r.channels {
		counts.DivisionsByZero += c.decoder.DivisionsByZero()
	}
	return counts
}

func (c *Counts) subtract(other engine.Counts) {
	c.Add(engine.Counts{MissingKeys: -other.MissingKeys, DivisionsByZero: -other.DivisionsByZero})
}
