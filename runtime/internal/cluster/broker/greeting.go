package broker

import (
	"reflect"

	"github.com/apache/pulsar-client-go/pulsar"
)

// A greeting is what the broker tells a new producer.
type greeting struct {
	highest        int64 // the highest number that it has had under the producer's name, or -1
	maxMessageSize int64 // its own limit, which a topic's may be below
}

// greetingOf reads a producer that batches and has sent nothing. The client keeps both facts to itself: its
// LastSequenceID is -1 until a message is confirmed. If a later release keeps them elsewhere, the answer leaves no room
// for a batch, and single messages are exact without it.
func greetingOf(producer pulsar.Producer) greeting {
	unknown := greeting{highest: -1}
	partitions := fieldOf(reflect.ValueOf(producer), "producers", "v")
	if partitions.Kind() != reflect.Slice || partitions.Len() != 1 {
		return unknown
	}
	next := fieldOf(partitions.Index(0), "sequenceIDGenerator")
	limit := fieldOf(partitions.Index(0), "batchBuilder", "maxMessageSize")
	if !next.CanUint() || !limit.CanUint() {
		return unknown
	}
	return greeting{highest: int64(next.Uint()) - 1, maxMessageSize: int64(limit.Uint())}
}

// fieldOf follows a path of fields through pointers and interfaces. It returns the zero Value if there is no such path.
func fieldOf(v reflect.Value, path ...string) reflect.Value {
	switch {
	case v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface:
		return fieldOf(v.Elem(), path...)
	case len(path) == 0:
		return v
	case v.Kind() == reflect.Struct:
		return fieldOf(v.FieldByName(path[0]), path[1:]...)
	}
	return reflect.Value{}
}
