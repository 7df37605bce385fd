package broker

import (
	"encoding/binary"
	"time"
	"unicode/utf16"

	"github.com/apache/pulsar-client-go/pulsar"

	"cep/runtime/internal/cluster/record"
)

// A Position is an entry's place in a partition.
type Position = record.Position

// Earliest lies before every message.
var Earliest = record.Origin

func idOf(p Position) pulsar.MessageID { return pulsar.NewMessageID(p.Ledger, p.Entry, -1, 0) }

func positionOf(id pulsar.MessageID) Position {
	return Position{Ledger: id.LedgerID(), Entry: id.EntryID()}
}

// NoSchema is the SchemaVersion of a message whose producer declared none.
const NoSchema = -1

// A Message is what a reader receives. Nothing in it is reused.
type Message struct {
	Position      Position
	Index         int // within its batch; 0 if it came alone
	Batch         int // how many messages its batch has; at most 1 if it came alone
	Key           string
	Payload       []byte
	Properties    map[string]string
	EventTime     time.Time // zero if the producer set none
	PublishTime   time.Time
	SchemaVersion int64
	Producer      string // its name

	id pulsar.MessageID // the original, which counts the acknowledged messages of a batch
}

// EndsEntry reports whether it came alone, or is the last of its batch.
func (m *Message) EndsEntry() bool { return m.Index+1 >= m.Batch }

func received(m pulsar.Message) Message {
	id := m.ID()
	message := Message{
		Position:      positionOf(id),
		Index:         max(int(id.BatchIdx()), 0),
		Batch:         int(id.BatchSize()),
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
