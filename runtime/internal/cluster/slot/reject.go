package slot

import (
	"fmt"
	"strconv"
	"strings"

	"cep/compiler/network"
	"cep/internal/phrase"
	"cep/lang/value"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
)

// maxCause is the most of a fault's cause that a dead letter keeps.
const maxCause = 16 << 10

// A Reject is a dead letter: a message that was rejected, or a fault of a rule.
type Reject struct {
	Number int64 // rises by one with each of the slot's dead letters
	Reason record.Reason
	Cause  string

	// These are the message's. For a fault that no one message caused, the partition has no topic.
	Partition record.Partition
	Position  record.Position
	Index     int
	Key       string
	Payload   []byte
	// Lost says that the intake did not foresee that the event would be late, and did not keep its bytes.
	// Payload then has the fields that rules read, as JSON. The input topic may still have the message.
	Lost bool
}

// Properties returns what a dead letter says beside its key and payload.
func (r *Reject) Properties() map[string]string {
	properties := map[string]string{"reason": r.Reason.String(), "cause": strings.ToValidUTF8(r.Cause, "\uFFFD")}
	if r.Partition.Topic != "" {
		properties["topic"] = r.Partition.Topic
		properties["partition"] = strconv.Itoa(r.Partition.Index)
		properties["message"] = fmt.Sprintf("%v:%d", r.Position, r.Index)
	}
	if r.Lost {
		properties["original"] = "lost"
	}
	return properties
}

// A tickStart is the taker for a new tick. It gathers the events to run, and sends the dead letters of the others.
type tickStart struct {
	*Slot
	out    Sink
	before int // the version of the tick before, if that was another
	events tickEvents
}

func (t *tickStart) rejected(rejections []rejection) error {
	for _, item := range rejections {
		r := &Reject{Reason: record.Reason(item.Type), Partition: item.partition, Position: item.Position, Index: int(item.Index)}
		if err := r.quote(&item.Item); err != nil {
			return err
		}
		if err := t.reject(r, t.out); err != nil {
			return err
		}
	}
	return nil
}

func (t *tickStart) prompt(entries []entry) error { return t.events.add(entries) }

func (t *tickStart) due(q *queue, entries []entry) error {
	for i := range countBefore(entries, t.tick.Watermark) {
		switch e := &entries[i]; {
		case !e.has(record.Reporter):
		case q.net.Channels[e.channel].Passive:
			t.status.Late++
			t.late.Note(q.net.Channels[e.channel].Name, 0, 1)
		case !e.has(record.ForTables):
			if err := t.reportLate(q, e); err != nil {
				return err
			}
		}
	}
	return t.events.add(entries)
}

func (t *tickStart) reportLate(q *queue, e *entry) error {
	if topic := q.partitionOf(e).Topic; t.before != 0 {
		before, err := t.options.Programs.Load(t.before)
		if err != nil {
			return err
		}
		if isHistory, err := q.readsFirst(topic); isHistory || err != nil {
			return err
		}
		if !record.Reads(before, topic) {
			return t.report(q, e, record.Deployed, fmt.Sprintf(
				"its time, %s, is before version %d took over at %s, and version %d did not read its topic; to have it count, send it again with a later time",
				phrase.Time(e.Time), q.version, phrase.Time(t.tick.Watermark), t.before))
		}
	}
	channel := q.net.Channels[e.channel]
	t.late.Note(channel.Name, t.latenessFor(channel, e.Time), 1)
	cause := explainLate(e.Time, t.tick)
	if q.net.IsOrdered(int(e.channel)) {
		cause += order.ClosedInstant
	}
	return t.report(q, e, record.Late, cause)
}

// latenessFor returns one that would have admitted a late event, or 0 if none would.
func (t *tickStart) latenessFor(channel *network.Channel, time int64) int64 {
	clock := t.tick.Watermark
	switch t.tick.Cause {
	case record.ClockRow:
		return 0
	case record.Idling: // The clock stopped at the last thing that was due, and more lateness would only have delayed that.
		clock = max(clock, t.limit)
	}
	return order.Add(order.Add(clock, -time), record.Lateness(channel, t.tick.Lateness))
}

func (t *tickStart) stranded(q *queue, entries []entry) error {
	for i := range entries {
		e := &entries[i]
		if !e.has(record.Reporter) {
			continue
		}
		cause := fmt.Sprintf("it was read for version %d, which a deploy ended before its time, %s; send it again", q.version, phrase.Time(e.Time))
		if err := t.report(q, e, record.Deployed, cause); err != nil {
			return err
		}
	}
	return nil
}

// report sends the dead letter of an event.
func (t *tickStart) report(q *queue, e *entry, reason record.Reason, cause string) error {
	r := &Reject{Reason: reason, Partition: q.partitionOf(e), Position: e.Position, Index: int(e.Index), Lost: !e.has(record.Noted)}
	if !r.Lost {
		if err := r.quote(&e.Item); err != nil {
			return err
		}
	} else if e.has(record.Needed) {
		fields, err := q.fieldsOf(e)
		if err != nil {
			return err
		}
		r.Payload = value.AppendJSON(nil, value.OfRecord(fields), q.net.Types[e.Type].Record)
		r.Payload = r.Payload[:min(len(r.Payload), record.MaxItem)]
	}
	r.Cause = cause
	return t.reject(r, t.out)
}

// quote fills in the note of an item that is Noted.
func (r *Reject) quote(item *record.Item) error {
	note, err := item.Note()
	r.Cause, r.Key, r.Payload = note.Cause, note.Key, note.Payload
	return err
}

func explainLate(time int64, tick *record.Tick) string {
	text := "its time, " + phrase.Time(time) + ", "
	if tick.Cause == record.ClockRow {
		return text + "is not after the $clock row that ran the clock to " + phrase.Time(tick.Watermark-1)
	}
	behind := order.Add(tick.Newest, -time)
	advice, _ := order.AdviseLateness(behind)
	advice = phrase.Duration(behind) + " behind the newest; " + advice
	if tick.Cause == record.NewerEvents {
		return text + "is " + advice
	}
	text += "is behind the clock, which ran on to " + phrase.Time(tick.Watermark) + " while input was silent; " + order.AdviseIdle(time, tick.Real)
	if time < tick.Newest {
		text += "; it is also " + advice
	}
	return text
}

func (s *Slot) reportFault(reason record.Reason, f *engine.Fault, out Sink) error {
	cause := s.rules.program.PlaceOf(f) + ": " + f.Cause[:min(len(f.Cause), maxCause)]
	return s.reject(&Reject{Reason: reason, Cause: cause}, out)
}

func (s *Slot) reject(r *Reject, out Sink) error {
	switch r.Reason {
	case record.Late:
		s.status.Late++
	case record.Ahead:
		s.status.Ahead++
	case record.Fault:
		s.status.Faults++
	case record.Deployed:
		s.status.Stranded++
	default:
		s.status.Rejected++
	}
	r.Number = s.nextNumber(record.Partition{})
	return out.Reject(r)
}
