package kafka

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"cep/runtime/internal/live"
)

// Places are stored, so their spelling never changes:
//
//	a partition   OFFSET EPOCH
//	the whole     from MILLISECONDS IS_NOW   until the partitions have their offsets
//	              topic ID                   from then on
const (
	positionLayout = "%d %d"
	fromLayout     = "from %d %t"
	topicLayout    = "topic %s"
)

func (p position) String() string { return fmt.Sprintf(positionLayout, p.offset, p.epoch) }

// From says where a source starts that is new. The zero value is the earliest record.
type From struct {
	Time  time.Time
	IsNow bool // the time is that of the start
}

// resume takes up the intake's places. A new source has none, and fixes where it starts before any broker is asked.
func (r *reader) resume(ctx context.Context, from From) error {
	places := r.to.Places()
	whole := places[live.Whole]
	if whole == "" {
		whole = fmt.Sprintf(fromLayout, max(from.Time.UnixMilli(), 0), from.IsNow)
	}
	var millis int64
	var id string
	if _, err := fmt.Sscanf(whole, fromLayout, &millis, &from.IsNow); err == nil {
		r.from = &From{Time: time.UnixMilli(millis), IsNow: from.IsNow}
	} else if _, err := fmt.Sscanf(whole, topicLayout, &id); err != nil || len(id) != hex.EncodedLen(len(r.topic.id)) {
		return damagedPlace(whole)
	} else if _, err := hex.Decode(r.topic.id[:], []byte(id)); err != nil {
		return damagedPlace(whole)
	}
	for number := 0; places[number] != ""; number++ {
		p := &partition{number: int32(number)}
		if _, err := fmt.Sscanf(places[number], positionLayout, &p.offset, &p.epoch); err != nil {
			return damagedPlace(places[number])
		}
		r.partitions = append(r.partitions, p)
	}
	return r.to.Put(ctx, live.Piece{Part: live.Whole, Place: whole, State: live.Behind})
}

func damagedPlace(place string) error { return fmt.Errorf("%q is not a place in a Kafka topic", place) }

// begin finds the offsets from which a new source starts.
func (r *reader) begin(ctx context.Context, t *topic) error {
	numbers := t.partitions()
	millis, edge := r.from.Time.UnixMilli(), int64(logStart)
	if millis > 0 {
		edge = logEnd // for those with nothing so recent. It is asked first, so that a record which comes between is read
	}
	offsets, err := offsetsAt(ctx, r.client, t.name, edge, numbers...)
	var timed map[int32]int64
	if err == nil && millis > 0 {
		timed, err = offsetsAt(ctx, r.client, t.name, millis, numbers...)
	}
	if err != nil {
		return err
	}
	for _, number := range numbers {
		p := &partition{number: number, position: position{offsets[number], unknown}}
		if offset, ok := timed[number]; ok && offset != unknown {
			p.offset = min(p.offset, offset)
		}
		r.partitions = append(r.partitions, p)
	}
	r.from, r.topic = nil, t
	return nil
}

// await notes that the topic cannot be read yet. If it has yet to be made, all that it will hold comes after `now`.
func (r *reader) await(ctx context.Context, err error) error {
	r.trouble.set(err)
	if _, isMissing := errors.AsType[missingTopic](err); !isMissing || r.from == nil || !r.from.IsNow {
		return nil
	}
	r.from = &From{}
	return r.to.Put(ctx, live.Piece{Part: live.Whole, Place: fmt.Sprintf(fromLayout, 0, false), State: live.Behind})
}

// adopt takes in how the topic now is, and announces the partitions that the intake does not know, all at once.
func (r *reader) adopt(ctx context.Context, t *topic) error {
	if t.id == r.former && t.id != (topicID{}) { // a broker that has not heard yet
		return nil
	}
	if r.from != nil {
		if err := r.begin(ctx, t); err != nil {
			return r.await(ctx, err)
		}
	}
	var pieces []live.Piece
	whole := live.Piece{Part: live.Whole, Place: fmt.Sprintf(topicLayout, t.id), State: live.Ended}
	if was := r.topic.id; t.id != was && was != (topicID{}) && t.id != (topicID{}) {
		whole.Lost = r.lose("the topic %s was deleted and made again, or this is another cluster's; what had not been read of the old one is lost, and the new one is read from its start", t.name)
		for _, p := range r.partitions {
			pieces = append(pieces, live.Piece{Part: int(p.number), State: live.Gone})
		}
		r.former, r.partitions, r.isOpen = was, nil, false
	}
	announced := 0
	if r.isOpen {
		announced = len(r.partitions)
	}
	for len(r.partitions) < len(t.leaders) {
		r.partitions = append(r.partitions, &partition{number: int32(len(r.partitions)), position: position{0, unknown}})
	}
	r.topic, r.isOpen = t, true
	if announced == len(r.partitions) {
		return nil
	}
	for _, p := range r.partitions[announced:] {
		piece := p.piece()
		piece.Name = fmt.Sprintf("%s-%d", t.name, p.number) // as Kafka's own tools have it
		pieces = append(pieces, piece)
	}
	return r.to.Put(ctx, append(pieces, whole)...)
}
