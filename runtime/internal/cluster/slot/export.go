package slot

import (
	"slices"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/statefile"
)

// An Export puts slots that are all at the end of one tick into a state file. It needs only one of them at a time.
//
// A file has its events after all sessions, so they wait in a queue of the export's own. They are those that the
// tick covers. A slot may also hold later frames, and what others have derived in a later tick, but a successor
// reads that input again.
type Export struct {
	Sessions, Events int64 // written so far; the events are those that have yet to run

	file  *statefile.Writer
	blobs blobStore
	queue *queue
}

// NewExport starts on the slots of a version. The tick must not have fixed the time of a later one, since some
// of the events that it covers would then be that version's.
func NewExport(o Options, version int, file *statefile.Writer) (x *Export, err error) {
	x = &Export{file: file, blobs: newBlobStore(&o)}
	x.queue, err = newQueue(version, o.Programs, &x.blobs)
	return x, err
}

// Add writes a slot's sessions and takes its events. The slot is then good only for closing.
func (x *Export) Add(s *Slot) error {
	err := s.rules.shard.Save(func(sessions []byte) error {
		x.Sessions += int64(engine.SessionsIn(sessions))
		return x.file.Sessions(sessions)
	})
	if err != nil {
		return err
	}
	q, err := s.held.queue(x.queue.version)
	if err != nil {
		return err
	}
	return q.waiting.take(record.Never, func(entries []entry) error {
		// Of the slots that hold an event, one is its reporter. One that ran has none, and the queue drops its copies.
		x.queue.waiting.add(slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !e.has(record.Reporter|record.Ran) || !e.has(record.Needed) }))
		return x.queue.waiting.trim()
	})
}

// Finish writes the events of all slots, in order, and ends the file.
func (x *Export) Finish() error {
	err := x.queue.waiting.take(record.Never, func(entries []entry) error {
		for i := range entries {
			if err := x.write(&entries[i]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return x.file.Close()
}

func (x *Export) write(e *entry) error {
	fields, err := x.queue.fieldsOf(e)
	if err != nil {
		return err
	}
	if !e.has(record.Ran) {
		x.Events++
	}
	event := engine.Event{Time: e.Time, Pos: e.pos(), Type: int(e.Type), Fields: fields}
	return x.file.Event(statefile.Event{Event: event, Ran: e.has(record.Ran)})
}

// Close frees the export's room on disk.
func (x *Export) Close() error { return x.blobs.clear() }
