package link

import (
	"context"
	"sync"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/task"
)

// A LogOpener opens one of any number of writers of a seat's log.
type LogOpener interface {
	OpenLogWriter(context.Context, Seat) (Writer, error)
}

// Logs are a node's writers of the logs of the slots and the clock: one for each log, shared by all that write
// to it. One that has failed is replaced, and those who had records under way learn of it from their receipts.
type Logs struct {
	runner task.Runner
	broker LogOpener

	mu      sync.Mutex
	writers map[Seat]*logWriter
}

type logWriter struct {
	turn task.Semaphore
	open Writer
}

// NewLogs returns writers that are opened as they are needed.
func NewLogs(r task.Runner, b LogOpener) *Logs {
	return &Logs{runner: r, broker: b, writers: map[Seat]*logWriter{}}
}

func (l *Logs) writer(ctx context.Context, seat Seat) (Writer, error) {
	l.mu.Lock()
	if l.writers[seat] == nil {
		l.writers[seat] = &logWriter{turn: task.NewSemaphore(1)}
	}
	w := l.writers[seat]
	l.mu.Unlock()

	if err := w.turn.Acquire(ctx, l.runner); err != nil {
		return nil, err
	}
	defer w.turn.Release()
	if w.open != nil && w.open.Err() != nil {
		l.runner.Go(w.open.Close)
		w.open = nil
	}
	if w.open == nil {
		opened, err := l.broker.OpenLogWriter(ctx, seat)
		if err != nil {
			return nil, err
		}
		w.open = opened
	}
	return w.open, nil
}

// Open opens the writers of some slots' logs side by side, which is quicker than as each is first needed.
func (l *Logs) Open(ctx context.Context, slots []record.SlotID) error {
	return task.Each(l.runner, len(slots), func(i int) error {
		_, err := l.writer(ctx, Seat{Slot: slots[i]})
		return err
	})
}

// Tell stores a record in the clock's log, and returns its position.
func (l *Logs) Tell(ctx context.Context, r record.Record) (record.Position, error) {
	w, err := l.writer(ctx, Clock)
	if err != nil {
		return record.Origin, err
	}
	return Append(ctx, w, record.Encode(r))
}

// A Shipment is records on their way to slots' logs.
type Shipment struct {
	logs    *Logs
	parcels []parcel
}

type parcel struct {
	to      record.SlotID
	receipt Receipt
}

// NewShipment returns an empty one.
func (l *Logs) NewShipment() *Shipment { return &Shipment{logs: l} }

// Send starts a record on its way.
func (s *Shipment) Send(ctx context.Context, to record.SlotID, data []byte) error {
	w, err := s.logs.writer(ctx, Seat{Slot: to})
	if err != nil {
		return err
	}
	receipt, err := w.Send(ctx, data)
	if err == nil {
		s.parcels = append(s.parcels, parcel{to, receipt})
	}
	return err
}

// Wait returns where the records are, once all are stored, and leaves the shipment empty.
func (s *Shipment) Wait(ctx context.Context) (record.Logs, error) {
	var logs record.Logs
	for _, p := range s.parcels {
		at, err := p.receipt.Wait(ctx)
		if err != nil {
			return nil, err
		}
		logs.Add(record.LogEnd{Slot: p.to, Position: at})
	}
	s.parcels = nil
	return logs, nil
}
