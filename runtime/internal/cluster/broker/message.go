package broker

import (
	"unicode/utf16"

	"github.com/apache/pulsar-client-go/pulsar"

	"cep/runtime/internal/cluster/broker/consume"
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
const NoSchema = consume.NoSchema

// A Message is what a reader receives. Nothing in it is reused.
type Message = consume.Message

// received returns a message of a [Log], which only nodes write.
func received(m pulsar.Message) Message {
	id := m.ID()
	return Message{
		Position: positionOf(id), Index: max(int(id.BatchIdx()), 0), Batch: int(id.BatchSize()),
		Payload: m.Payload(), PublishTime: m.PublishTime(), SchemaVersion: NoSchema, Producer: m.ProducerName(),
	}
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
