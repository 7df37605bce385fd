package intake

import (
	"fmt"
	"slices"

	"cep/internal/codec"
	"cep/internal/phrase"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine/order"
)

const (
	// itemOverhead is about what a slot needs to hold an item, beside its body.
	itemOverhead = 72
	// maxText is the most of a message's key, or of a cause, that a dead letter keeps.
	maxText = 16 << 10
)

// A stream is what an intake has seen of one partition.
type stream struct {
	span record.Span // since the last flush
	// newest and mark are the greatest ever, and risenAt the position of the last message that raised one.
	newest, mark int64
	risenAt      record.Position
}

// A taking is one message on its way through.
type taking struct {
	*Message
	stream  *stream
	now     int64
	arrival int64 // the earlier of now and its publish time
	time    int64 // that of the first event that any version finds in it
	read    bool  // some channel has decoded it
	passed  bool  // some channel has had no use for it
}

// Take reads a message at the real time now. It keeps nothing of it that is borrowed.
func (in *Intake) Take(m *Message, now int64) {
	t := taking{Message: m, stream: in.streamOf(m.Partition), now: now, arrival: now, time: record.LongAgo}
	if m.PublishTime != 0 {
		t.arrival = min(now, m.PublishTime)
	}
	span := &t.stream.span
	if span.Through == record.Origin {
		in.touched = append(in.touched, t.stream)
	}
	span.Through = span.Through.Max(m.Position)
	in.counts.Messages++
	if m.Unreadable != "" {
		in.reject(&t, problem{0, record.Malformed, m.Unreadable})
	} else {
		in.readAll(&t)
	}
	if t.passed || !t.read {
		span.Passed = max(span.Passed, t.arrival)
	}
}

const unreadTopic = "since a deploy, the program does not read its topic; send it to one that is read"

// readAll reads a message for each version. Which of them it is for, the slots decide by its time.
func (in *Intake) readAll(t *taking) {
	var problems []problem
	var last *reader // of those that read its topic
	for _, r := range in.readers {
		for _, c := range r.channels {
			if c.From != t.Partition.Topic {
				continue
			}
			last = r
			if reason, cause := in.read(t, r, c); cause != "" {
				problems = append(problems, problem{r.version, reason, cause})
			}
		}
	}
	if last == nil { // it was on its way when a deploy dropped its topic
		in.reject(t, problem{0, record.Deployed, unreadTopic})
	}
	if len(in.readers) == 1 || t.time == record.LongAgo {
		if len(problems) > 0 {
			in.reject(t, problem{0, problems[0].reason, problems[0].cause})
		}
		return
	}
	for _, p := range slices.CompactFunc(problems, func(a, b problem) bool { return a.version == b.version }) {
		in.reject(t, p)
	}
	if last != in.readers[len(in.readers)-1] {
		in.reject(t, problem{last.version, record.Deployed, unreadTopic})
	}
}

// A problem is why a version rejects a message. With version 0, all do.
type problem struct {
	version int
	reason  record.Reason
	cause   string
}

func (in *Intake) streamOf(p record.Partition) *stream {
	if in.current != nil && in.current.span.Partition == p {
		return in.current
	}
	in.current = in.streams[p]
	if in.current == nil {
		in.current = &stream{span: record.EmptySpan(p), newest: record.LongAgo, mark: record.LongAgo}
		in.streams[p] = in.current
	}
	return in.current
}

// read decodes a message as one channel's, and returns why it is to be rejected, if it is.
func (in *Intake) read(t *taking, r *reader, c *channel) (record.Reason, string) {
	row := c.decoder.DecodeMessage(t.Message.Message)
	t.read = true
	s, horizon := t.stream, order.Add(t.arrival, in.options.MaxAhead)
	switch {
	case row.Kind == codec.Bad:
		t.passed = true
		return record.Malformed, row.Problem.Error()
	case row.Kind == codec.Other:
		t.passed = true
		if r == in.readers[0] {
			in.counts.OtherTags++
		}
	case row.Kind == codec.Clock:
		if row.Time > horizon {
			row.Time = t.arrival // to follow the real time for years would pass for silence at every stall
		}
		s.span.Mark = max(s.span.Mark, row.Time+1)
		if s.span.Mark > s.mark {
			s.mark, s.risenAt = s.span.Mark, t.Position
		}
	case row.Time > horizon:
		return record.Ahead, fmt.Sprintf(
			"its time, %s, is more than %s ahead of its arrival at %s; mend the sender's clock, or raise --max-ahead",
			phrase.Time(row.Time), phrase.Duration(in.options.MaxAhead), phrase.Time(t.arrival))
	default:
		if r == in.readers[0] {
			in.counts.Excused += int64(row.Excused)
		}
		return in.pass(t, r, c, &row)
	}
	return 0, ""
}

// mayBeLate guesses from the clock and from this intake's share of the partition. It misses only an event
// that a message of another intake makes late in the moment before the next tick. It notes the disorder too.
func (in *Intake) mayBeLate(t *taking, c *channel, time int64) bool {
	watermark, s := in.tick.Until, t.stream
	if in.tick.RunningOn {
		watermark = order.Add(watermark, max(0, t.now-in.tick.Real))
	}
	if !s.risenAt.After(t.Position) {
		watermark = max(watermark, s.mark, order.Add(s.newest, -record.Lateness(c.Channel, in.tick.Lateness)))
		if time < s.newest && !c.Passive {
			c.behind = max(c.behind, order.Add(s.newest, -time))
		}
	}
	return time < watermark
}

// pass writes an event for the slots that need it.
func (in *Intake) pass(t *taking, r *reader, c *channel, row *codec.Row) (record.Reason, string) {
	item := record.Item{Position: t.Position, Index: uint32(t.Index), Time: row.Time, Type: int32(row.Type)}
	item.Flags = in.route(t, r, row)
	in.body = in.body[:0]
	if len(in.readers) > 1 && t.time != record.LongAgo && t.time != row.Time {
		in.body, item.Flags = record.AppendFirstTime(in.body, t.time), item.Flags|record.Retimed
	}
	if len(in.owners) > 0 {
		in.body = record.AppendFields(in.body, row.Fields, r.keep[row.Type])
		if len(in.body) > record.MaxItem {
			return record.TooLarge, fmt.Sprintf("the fields that rules read take %d bytes, and the limit is %d", len(in.body), record.MaxItem)
		}
	}
	var mayBeLate bool
	if item.Flags&record.ForTables == 0 { // which take it however late it is
		mayBeLate = in.mayBeLate(t, c, row.Time)
	}
	in.note(t, row.Time)
	if !record.IsPrompt(c.Channel, r.program.Net.Types[row.Type]) {
		in.load.Newest = max(in.load.Newest, min(row.Time, t.arrival))
	}
	// A deploy does not wait for an event that is far ahead, so that may become a dead letter too.
	suspect := mayBeLate || row.Time > t.arrival+record.FarAhead
	if len(in.owners) == 0 {
		if !suspect {
			return 0, ""
		}
		in.owners = append(in.owners, in.home(t))
	}
	item.Body = in.body
	for _, id := range in.owners[1:] {
		in.add(t, id, r.version, &item)
	}
	item.Flags |= record.Reporter
	if note := t.original(); suspect && len(in.body)+len(note.Payload) <= record.MaxItem {
		in.body = note.Append(in.body)
		item.Body, item.Flags = in.body, item.Flags|record.Noted
	}
	in.add(t, in.owners[0], r.version, &item)
	return 0, ""
}

// route finds the event's owners.
func (in *Intake) route(t *taking, r *reader, row *codec.Row) (flags record.Flags) {
	e := &in.event
	e.Time, e.Type, e.Fields = row.Time, row.Type, row.Fields
	in.hits, in.owners = r.router.Route(e, in.hits[:0]), in.owners[:0]
	if cause := r.router.Fault(); cause != "" && r == in.readers[0] {
		in.reject(t, problem{0, record.Fault, cause})
	}
	onlyTables := len(e.Hits) > 0
	for _, hit := range e.Hits {
		onlyTables = onlyTables && r.program.FeedsTable(hit)
		address := r.router.Address(e, hit)
		in.owners = record.AppendOwners(in.owners, address, in.options.Slots)
		flags |= record.Needed
		if address.Everywhere {
			flags |= record.Shared
		}
	}
	if onlyTables {
		flags |= record.ForTables
	}
	return flags
}

// note adds an event to the report and the counts.
func (in *Intake) note(t *taking, time int64) {
	s := t.stream
	s.span.Oldest, s.span.Furthest = min(s.span.Oldest, time), max(s.span.Furthest, time)
	s.span.Newest = max(s.span.Newest, min(time, t.arrival))
	if s.span.Newest > s.newest {
		s.newest, s.risenAt = s.span.Newest, t.Position
	}
	if t.time != record.LongAgo {
		return // an earlier version has counted it
	}
	t.time = time
	in.counts.Events++
	if len(in.owners) > 0 {
		in.counts.Needed++
	}
	if slices.Contains(in.owners, record.SlotID{Index: t.Slot}) {
		in.counts.Direct++
	}
}

// home returns the slot that reports a message which no slot needs. It is the same at every delivery.
func (in *Intake) home(t *taking) record.SlotID {
	return record.SlotID{Index: int(uint64(t.Position.Entry) % uint64(in.options.Slots))}
}

func (t *taking) original() record.Note {
	note := record.Note{Key: t.Key[:min(len(t.Key), maxText)], Payload: t.Payload}
	if t.Original != nil {
		note.Payload = t.Original
	}
	return note
}

func (in *Intake) reject(t *taking, p problem) {
	note := t.original()
	note.Cause = p.cause[:min(len(p.cause), maxText)]
	if size := len(note.Payload); size > record.MaxItem {
		note.Payload = note.Payload[:record.MaxItem]
		note.Cause += fmt.Sprintf(" (of its %d bytes, the first %d are kept)", size, record.MaxItem)
	}
	item := record.Item{
		Position: t.Position, Index: uint32(t.Index), Type: int32(p.reason),
		Flags: record.Rejected | record.Noted, Body: note.Append(nil),
	}
	if p.version != 0 {
		item.Time = t.time
	} else if p.reason != record.Fault {
		in.counts.Rejected++
	}
	in.add(t, in.home(t), p.version, &item)
}

func (in *Intake) add(t *taking, to record.SlotID, version int, item *record.Item) {
	bytes := int64(len(item.Body)) + itemOverhead
	t.stream.span.Bytes += bytes
	in.load.Bytes += bytes
	in.outbox.add(to, t.stream, version, item)
}
