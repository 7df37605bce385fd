package kafka

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"time"
	"unsafe"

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
	// The most for which room is kept from one fetch to the next.
	keptRecords = 1 << 16
	keptBytes   = 8 << 20
)

var errEnough = errors.New("enough has been unpacked")

// An unpacker turns the batches of one partition at a time into rows. Those are copies, so it uses its room again.
type unpacker struct {
	bounded kgo.Decompressor
	text    textRoom
	records recordRoom
	headers map[string]string
	isBusy  bool // it has had batches since it last rested
}

// A room is memory that is handed out from its start, and grows to what was wanted of it the last time.
type room[T any] struct {
	all    []T
	wanted int
}

func (r *room[T]) free() []T { return r.all[min(r.wanted, len(r.all)):] }

func (r *room[T]) reset(most int) {
	if len(r.all) < min(r.wanted, most) {
		r.all = make([]T, min(2*r.wanted, most))
	}
	r.wanted = 0
}

// A textRoom is a [kgo.PoolDecompressBytes].
type textRoom struct{ room[byte] }

func (r *textRoom) GetDecompressBytes([]byte, kgo.CompressionCodecType) []byte { return r.free() }
func (r *textRoom) PutDecompressBytes([]byte)                                  {}

// A recordRoom is a [kgo.PoolRecords]. The client sets every field of a record that it uses.
type recordRoom struct{ room[kgo.Record] }

func (r *recordRoom) PutRecords([]kgo.Record) {}

func (r *recordRoom) GetRecords(n int) []kgo.Record {
	free := r.free()
	r.wanted += n
	if n > len(free) {
		return make([]kgo.Record, n)
	}
	return free[:n:n]
}

func (u *unpacker) newClient(options []kgo.Opt) (*kgo.Client, error) {
	client, err := kgo.NewClient(append(slices.Clip(options), kgo.MaxDecompressBatchBytes(maxBatchBytes), kgo.WithPools(&u.text))...)
	if err != nil {
		return nil, err
	}
	u.bounded, u.headers = client.OptValue(kgo.WithDecompressor).(kgo.Decompressor), map[string]string{}
	return client, nil
}

// rest gives up its room, if it has had nothing to do since the last call.
func (u *unpacker) rest() {
	if !u.isBusy {
		u.text, u.records = textRoom{}, recordRoom{}
	}
	u.isBusy = false
}

// Decompress implements kgo.Decompressor.
func (u *unpacker) Decompress(packed []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	if u.text.wanted >= enoughBytes {
		return nil, errEnough
	}
	plain, err := u.bounded.Decompress(packed, codec)
	u.text.wanted += len(plain)
	return plain, err
}

// unpack returns the committed records from a position on, but for tombstones, and the position after them.
// An error is about what lies there. The records are good until the next call.
func (u *unpacker) unpack(fetched *kmsg.FetchResponseTopicPartition, from position) ([]*kgo.Record, position, error) {
	u.text.reset(keptBytes)
	u.records.reset(keptRecords)
	u.isBusy = u.isBusy || len(fetched.RecordBatches) > 0
	options := kgo.ProcessFetchPartitionOpts{Offset: from.offset, IsolationLevel: kgo.ReadCommitted(), Pools: []kgo.Pool{&u.records}}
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
		epoch = unknown
		if batches[versionAt] == 2 {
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
	m := codec.Message{Payload: r.Value, Key: borrow(r.Key), HasKey: r.Key != nil}
	if millis := r.Timestamp.UnixMilli(); millis > 0 && millis <= math.MaxInt64/int64(time.Millisecond) {
		m.EventTime = millis * int64(time.Millisecond)
		m.PublishTime = m.EventTime
	}
	if len(r.Headers) > 0 {
		clear(u.headers)
		for _, h := range r.Headers {
			if h.Value != nil {
				u.headers[h.Key] = borrow(h.Value)
			}
		}
		m.Properties = u.headers
	}
	return m
}

// borrow saves a copy of what is only about to be copied into rows.
func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
