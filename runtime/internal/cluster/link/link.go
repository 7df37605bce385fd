// Package link has what the parts of a node share: the things that they open on a broker, as interfaces, and the
// writers of the logs. Each part names the few that it opens in a Broker interface of its own. Package cluster gives
// it Pulsar's, and the simulation a model's.
//
// All that is opened is fail-stop, as package broker describes.
package link

import (
	"context"
	"time"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/health"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/task"
)

// StallTimeout is how long the broker may hold back a record that it is known to have.
const StallTimeout = 10 * time.Second

// Node is what every part needs of the node that it runs in.
type Node struct {
	task.Runner
	Health   *health.Registry
	Slots    int
	Programs func(context.Context) record.Programs
	Logs     *Logs
}

// A Seat is what a node can own: a slot, or the clock. Each has a log and a state topic.
type Seat struct {
	Slot    record.SlotID
	IsClock bool
}

// Clock is the clock's seat.
var Clock = Seat{IsClock: true}

func (s Seat) String() string {
	if s.IsClock {
		return "the clock"
	}
	return s.Slot.String()
}

// A Handle is something that is open, and good until its first failure.
type Handle interface {
	Err() error
	OnEnd(func(error))
	Close()
}

// A Reader reads a topic in order. Cancelling Next loses nothing.
type Reader interface {
	Handle
	Next(context.Context) (broker.Message, error)
}

// A Lock is the only consumer of a topic's subscription, which keeps the topic from being trimmed.
type Lock interface {
	Handle
	AckThrough(context.Context, record.Position) error
}

// A Log is a Lock that also reads its topic.
type Log interface {
	Lock
	Reader
}

// A Writer appends to a topic, in the order of its calls.
type Writer interface {
	Handle
	Send(ctx context.Context, data []byte) (Receipt, error)
}

// A Receipt stands for a record on its way. Wait returns once it is stored, and all that its writer sent before it.
type Receipt interface {
	Wait(context.Context) (record.Position, error)
}

// Append sends a record and waits until it is stored.
func Append(ctx context.Context, w Writer, data []byte) (record.Position, error) {
	receipt, err := w.Send(ctx, data)
	if err != nil {
		return record.Origin, err
	}
	return receipt.Wait(ctx)
}
