package kafka

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"cep/internal/codec"
)

const (
	// maxBatchBytes is the most that a batch may unpack to. No further one of a fetch is unpacked beyond enoughBytes.
	maxBatchBytes = 64 << 20
	enoughBytes   = 16 << 20
	// pieceBytes is the size at which a piece ends.
	pieceBytes = 128 << 10
	// keptRecords is the most for which room is kept from one fetch to the next.
	keptRecords = 1 << 16
)

var errEnough = errors.New("enough has been unpacked")

// An unpacker turns the batches of one partition at a time into rows. It is the client's pool of records,
// which are copied into rows before the next are unpacked, and it limits the client's decompressor.
type unpacker struct {
	bounded  kgo.Decompressor
	unpacked int
	records  []kgo.Record
	wanted   int // records, since the last reset
	headers  map[string]string
}

func (u *unpacker) newClient(options []kgo.Opt) (*kgo.Client, error) {
	client, err := kgo.NewClient(append(slices.Clip(options), kgo.MaxDecompressBatchBytes(maxBatchBytes))...)
	if err != nil {
		return nil, err
	}
	u.bounded, u.headers = client.OptValue(kgo.WithDecompressor).(kgo.Decompressor), map[string]string{}
	return client, nil
}

// Decompress implements kgo.Decompressor.
func (u *unpacker) Decompress(packed []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	if u.unpacked >= enoughBytes {
		return nil, errEnough
	}
	plain, err := u.bounded.Decompress(packed, codec)
	u.unpacked += len(plain)
	return plain, err
}

// GetRecords implements kgo.PoolRecords.
func (u *unpacker) GetRecords(n int) []kgo.Record {
	from := u.wanted
	if u.wanted += n; u.wanted > len(u.records) {
		return make([]kgo.Record, n)
	}
	return u.records[from:u.wanted:u.wanted]
}

// PutRecords implements kgo.PoolRecords.
func (*unpacker) PutRecords([]kgo.Record) {}

// unpack returns the committed records from a position on, but for tombstones, and the position after them.
// An error is about what lies there. The records are good until the next call.
func (u *unpacker) unpack(fetched *kmsg.FetchResponseTopicPartition, from position) ([]*kgo.Record, position, error) {
	if u.wanted > len(u.records) {
		u.records = make([]kgo.Record, min(2*u.wanted, keptRecords))
	}
	clear(u.records[:min(u.wanted, len(u.records))])
	u.wanted, u.unpacked = 0, 0
	options := kgo.ProcessFetchPartitionOpts{Offset: from.offset, IsolationLevel: kgo.ReadCommitted(), Pools: []kgo.Pool{u}}
	result, next := kgo.ProcessFetchPartition(options, fetched, u, nil)
	if errors.Is(result.Err, errEnough) {
		result.Err = nil
	}
	if next > from.offset {
		from = position{next, epochBefore(next, fetched.RecordBatches)}
	}
	return slices.DeleteFunc(result.Records, func(r *kgo.Record) bool { return r.Value == nil }), from, result.Err
}

// epochBefore returns the epoch of the last batch that starts before an offset. That may be one which gave no record.
func epochBefore(offset int64, batches []byte) int32 {
	const lengthAt, epochAt, versionAt = 8, 12, 16
	epoch := int32(unknown)
	for len(batches) > versionAt && int64(binary.BigEndian.Uint64(batches)) < offset {
		if epoch = unknown; batches[versionAt] == 2 {
			epoch = int32(binary.BigEndian.Uint32(batches[epochAt:]))
		}
		batches = batches[min(epochAt+uint64(binary.BigEndian.Uint32(batches[lengthAt:])), uint64(len(batches))):]
	}
	return epoch
}

// rows returns the first records as the rows of one piece, and the rest.
func (u *unpacker) rows(records []*kgo.Record) (codec.Rows, []*kgo.Record) {
	const perRecord, perHeader = 32, 4
	size, count := 0, 0
	for ; count < len(records) && size < pieceBytes; count++ {
		size += len(records[count].Key) + len(records[count].Value) + perRecord
		for _, h := range records[count].Headers {
			size += len(h.Key) + len(h.Value) + perHeader
		}
	}
	rows := make(codec.Rows, 0, size)
	for _, r := range records[:count] {
		rows = rows.WithMessage(r.Offset, u.message(r))
	}
	return rows, records[count:]
}

// message gives the record's one time as both of a message's. Of headers with one name, the last counts.
func (u *unpacker) message(r *kgo.Record) codec.Message {
	m := codec.Message{Payload: r.Value, Key: string(r.Key), HasKey: r.Key != nil}
	if millis := r.Timestamp.UnixMilli(); millis > 0 && millis <= math.MaxInt64/int64(time.Millisecond) {
		m.EventTime = millis * int64(time.Millisecond)
		m.PublishTime = m.EventTime
	}
	if len(r.Headers) > 0 {
		clear(u.headers)
		for _, h := range r.Headers {
			if h.Value != nil {
				u.headers[h.Key] = string(h.Value)
			}
		}
		m.Properties = u.headers
	}
	return m
}
