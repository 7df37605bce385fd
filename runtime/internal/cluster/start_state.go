package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"time"

	"cep/internal/phrase"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/client"
	"cep/runtime/internal/cluster/clock"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/slot"
	"cep/runtime/internal/engine/statefile"
)

// A stateFile is the one that a new application starts from.
type stateFile struct {
	*statefile.Carried
	file   *os.File
	client *broker.Client
	orFrom bool // --from says where to start if a place is of no use
}

// openState refuses a file that the application cannot start from, and changes nothing.
func (s *starter) openState(ctx context.Context) (*stateFile, error) {
	file, err := statefile.OpenPath(s.options.Restore)
	if _, blamed := errors.AsType[statefile.PathError](err); blamed {
		return nil, client.Usage(err)
	} else if err != nil {
		return nil, err
	}
	f := &stateFile{file: file, client: s.client, orFrom: s.from.given}
	if err := s.checkState(ctx, f); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *stateFile) close() { _ = f.file.Close() }

func (s *starter) checkState(ctx context.Context, f *stateFile) error {
	opened, err := statefile.Open(&slowFile{ReadSeeker: f.file, ctx: ctx, log: s.log, noted: time.Now()})
	if err == nil {
		err = opened.CheckClock(time.Now().Add(cmp.Or(s.options.MaxAhead, time.Hour)).UnixNano())
	}
	if err != nil {
		return fmt.Errorf("restoring %s: %w", f.file.Name(), err)
	}
	f.Carried = &statefile.Carried{File: opened}
	for _, topic := range s.name.Inputs(s.given.Program.Net.Program) {
		if _, err := f.placesIn(ctx, topic.Name, slog.New(slog.DiscardHandler)); err != nil {
			return err
		}
	}
	f.Carried, err = opened.For(s.given.Program, s.options.Edits)
	if _, blamed := errors.AsType[statefile.NameError](err); blamed {
		return client.Usage(err)
	}
	return err
}

// A slowFile can be interrupted, and says that it is still being read.
type slowFile struct {
	io.ReadSeeker
	ctx   context.Context
	log   *slog.Logger
	noted time.Time
}

func (f *slowFile) Read(into []byte) (int, error) {
	if f.ctx.Err() != nil {
		return 0, context.Cause(f.ctx)
	}
	if time.Since(f.noted) > progressInterval {
		at, _ := f.Seek(0, io.SeekCurrent)
		f.log.Info("still reading the state file, which takes three passes", "byte", at)
		f.noted = time.Now()
	}
	return f.ReadSeeker.Read(into)
}

// placesIn returns the places in a topic that can be gone on from, by partition. There may be no file.
func (f *stateFile) placesIn(ctx context.Context, topic string, log *slog.Logger) (map[int]clock.Start, error) {
	if f == nil {
		return nil, nil
	}
	places := slices.DeleteFunc(slices.Clone(f.Places), func(p statefile.Place) bool { return p.Source != f.client.Qualify(topic) })
	if len(places) == 0 {
		return nil, nil
	}
	partitions, err := f.client.Partitions(ctx, topic)
	if errors.Is(err, broker.ErrNotFound) {
		partitions, err = []string{f.client.Qualify(topic)}, nil // as it will be created
	}
	if err != nil {
		return nil, err
	}
	var fault error
	if len(places) != len(partitions) {
		fault = fmt.Errorf("%s had %d partitions when the state file was written, and has %d", topic, len(places), len(partitions))
	}
	starts := map[int]clock.Start{}
	for _, place := range slices.DeleteFunc(places, func(p statefile.Place) bool { return p.Partition >= len(partitions) }) {
		start := clock.Start{Partition: record.Partition{Topic: topic, Index: place.Partition}, Newest: place.Newest}
		if err := start.After.UnmarshalText([]byte(place.Position)); err != nil {
			return nil, fmt.Errorf("%w: its place in %s is %.40q", statefile.ErrDamaged, topic, place.Position)
		}
		switch err := f.checkPlace(ctx, partitions[place.Partition], start.After, place.Hold, log); {
		case err == nil:
			starts[place.Partition] = start
		case errors.Is(err, broker.ErrTrimmed), errors.Is(err, broker.ErrOtherTopic):
			fault = cmp.Or(fault, fmt.Errorf("the state file has read %s through %v, but %w", partitions[place.Partition], start.After, err))
		default:
			return nil, err
		}
	}
	if fault != nil && !f.orFrom {
		return nil, fmt.Errorf("cannot go on from the state file's place: %w; "+
			"to start there all the same, at the risk of missing or repeating events, give --from earliest, now or a time", fault)
	} else if fault != nil {
		log.Warn("partitions that cannot go on from their place start where --from says, and may miss or repeat events", "cause", fault.Error())
	}
	return starts, nil
}

func (f *stateFile) checkPlace(ctx context.Context, partition string, place record.Position, hold string, log *slog.Logger) error {
	stored, err := f.client.Stored(ctx, partition)
	if err != nil && !errors.Is(err, broker.ErrNotFound) {
		return err
	}
	err = stored.Follows(place)
	// The ledger of a quiet partition's place may have gone before the export, which then held all that followed.
	if _, isHeld := stored.Cursors[hold]; isHeld && errors.Is(err, broker.ErrTrimmed) {
		log.Warn("the state file's place has been deleted; going on with what `cep export --stop` has kept, which is all that followed",
			"partition", partition, "place", place.String())
		return nil
	}
	return err
}

// restore writes each slot's first checkpoint, and returns the clock's state that goes with them.
func (s *starter) restore(ctx context.Context, slots int, fences map[record.SlotID]*broker.Producer,
	firstState func(*clock.Past) (*record.ClockState, error),
) (*record.ClockState, error) {
	f := s.state
	s.log.Info("restoring", "file", f.file.Name(), "clock", phrase.Time(f.Clock), "slots", slots)
	fromTopics := s.noteSources()
	seed := slot.NewSeed(s.given.Program, slots, func(id record.SlotID, data []byte) error {
		_, err := fences[id].Send(ctx, broker.Outgoing{Payload: data})
		return err
	})
	err := f.Read(statefile.Visitor{Sessions: seed.Sessions, Event: func(e statefile.Event) error {
		if !fromTopics {
			e.Pos.Part = 0 // all files come before any partition
		}
		return seed.Event(&e.Event, e.Ran)
	}})
	if err != nil {
		return nil, fmt.Errorf("restoring %s: %w", f.file.Name(), err)
	}
	state, err := firstState(&clock.Past{Time: f.Clock, Newest: f.Newest(), Started: seed.Started(f.Clock)})
	if err != nil {
		return nil, err
	}
	return state, seed.Commit(&state.Step)
}

// noteSources reports whether the file has places, and warns of those in topics that the program does not read.
func (s *starter) noteSources() (placed bool) {
	inputs := s.name.Inputs(s.given.Program.Net.Program)
	for _, place := range s.state.Places {
		isRead := slices.ContainsFunc(inputs, func(t broker.Topic) bool { return s.client.Qualify(t.Name) == place.Source })
		placed = placed || place.Source != ""
		if place.Source != "" && place.Partition == 0 && !isRead {
			s.log.Warn("passing over the state file's place in a topic that the program does not read", "topic", place.Source)
		}
	}
	return placed
}
