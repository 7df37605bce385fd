package broker

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"time"
	"unicode/utf16"

	"github.com/apache/pulsar-client-go/pulsar"
)

// A Position is an entry's place in a partition. An entry is one message or one batch.
// A position with Entry -1 lies before the first entry of its ledger.
type Position struct {
	Ledger, Entry int64
}

// Earliest lies before every message.
var Earliest = Position{-1, -1}

// Compare returns -1, 0 or 1 as p is before, at or after q.
func (p Position) Compare(q Position) int {
	return cmp.Or(cmp.Compare(p.Ledger, q.Ledger), cmp.Compare(p.Entry, q.Entry))
}

// String returns Pulsar's own spelling, LEDGER:ENTRY.
func (p Position) String() string { return fmt.Sprintf("%d:%d", p.Ledger, p.Entry) }

// UnmarshalText reads what String writes.
func (p *Position) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text), "%d:%d", &p.Ledger, &p.Entry)
	return err
}

func (p Position) id() pulsar.MessageID { return pulsar.NewMessageID(p.Ledger, p.Entry, -1, 0) }

func positionOf(id pulsar.MessageID) Position { return Position{id.LedgerID(), id.EntryID()} }

// NoSchema is the SchemaVersion of a message whose producer declared none.
const NoSchema = -1

// A Message is what a reader receives. Nothing in it is reused.
type Message struct {
	Position      Position
	Index         int // within its batch; 0 if it came alone
	Key           string
	Payload       []byte
	Properties    map[string]string
	EventTime     time.Time // zero if the producer set none
	PublishTime   time.Time
	SchemaVersion int64
	Producer      string // its name

	id pulsar.MessageID // the original, which counts the acknowledged messages of a batch
}

func received(m pulsar.Message) Message {
	id := m.ID()
	message := Message{
		Position:      positionOf(id),
		Index:         max(int(id.BatchIdx()), 0),
		Key:           m.Key(),
		Payload:       m.Payload(),
		Properties:    m.Properties(),
		PublishTime:   m.PublishTime(),
		SchemaVersion: NoSchema,
		Producer:      m.ProducerName(),
		id:            id,
	}
	if t := m.EventTime(); t.UnixMilli() != 0 {
		message.EventTime = t
	}
	if version := m.SchemaVersion(); len(version) == 8 {
		message.SchemaVersion = int64(binary.BigEndian.Uint64(version))
	}
	return message
}

// PartitionOf returns the partition, of n, to which Pulsar's Java client sends a key
// by default.
func PartitionOf(key string, n int) int {
	var hash uint32
	for _, unit := range utf16.Encode([]rune(key)) {
		hash = 31*hash + uint32(unit)
	}
	return int(hash&(1<<31-1)) % n
}
