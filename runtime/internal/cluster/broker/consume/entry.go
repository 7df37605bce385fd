package consume

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"cep/internal/codec"
	"cep/runtime/internal/cluster/record"
)

const (
	// maxUnpacked bounds an entry after decompression, and maxBatch its messages. Producers' defaults are 128 KiB and 1,000.
	maxUnpacked = 64 << 20
	maxBatch    = 1 << 18
)

// NoSchema is the SchemaVersion of a message whose producer declared none.
const NoSchema = -1

// A Message is what a reader receives. Nothing in it is reused.
type Message struct {
	Position      record.Position
	Index         int // within its batch; 0 if it came alone
	Batch         int // one more than the last Index of its batch; at most 1 if it came alone
	Key           string
	Payload       []byte
	Properties    map[string]string
	EventTime     time.Time // zero if the producer set none
	PublishTime   time.Time
	SchemaVersion int64
	Producer      string // its name

	BinaryKey bool // Key is bytes, in Base64
	Null      bool // it has no value, as against an empty one

	// Unreadable says why an entry could not be unpacked. The message then stands for all of it, and has its bytes.
	Unreadable string
	// Chunks are the earlier entries that were received with parts of it. They hold nothing else.
	Chunks []record.Position
}

// EndsEntry reports whether it came alone, or is the last of its batch.
func (m *Message) EndsEntry() bool { return m.Index+1 >= m.Batch }

// Row returns the message as a decoder takes it, with a payload that may have been translated.
func (m *Message) Row(payload []byte) codec.Message {
	return codec.Message{
		Payload: payload, Key: m.Key, HasKey: m.Key != "", Properties: m.Properties, EventTime: nanos(m.EventTime), PublishTime: nanos(m.PublishTime),
	}
}

// nanos returns 0 for no time.
func nanos(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

// An entry is what a producer stored at once: a message, a batch or a chunk.
//
//	entry  [0x0e01][CRC-32C of the rest] [size][MessageMetadata] [body]
//	body   a payload, or for each message of a batch [size][SingleMessageMetadata][payload]; then compressed, then encrypted
type entry struct {
	position record.Position
	shared   Message // what its metadata says
	body     []byte
	stored   int
	corrupt  bool
	fault    string // why it cannot be read

	batched           bool
	messages          int32
	compression, size uint64

	uuid                       string
	chunk, chunks, chunkedSize int32
}

func (e *entry) permits() int64 { return max(int64(e.messages), 1) }

func (e *entry) cost() int64 { return int64(e.stored) + entryOverhead }

func (e *entry) unpackedSize() int64 { return max(int64(len(e.body)), int64(e.size)) }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func parseEntry(at record.Position, data []byte) entry {
	const hasChecksum = 0x0e01
	e := entry{position: at, stored: len(data), shared: Message{Position: at, Batch: 1, SchemaVersion: NoSchema}}
	if len(data) >= 6 && binary.BigEndian.Uint16(data) == hasChecksum {
		e.corrupt = binary.BigEndian.Uint32(data[2:]) != crc32.Checksum(data[6:], castagnoli)
		data = data[6:]
	}
	metadata, body, ok := cutSized(data)
	e.body = body
	if !e.readMetadata(metadata) || !ok || e.corrupt {
		e.corrupt, e.fault = true, "the broker's copy of it is corrupt"
	}
	return e
}

func (e *entry) readMetadata(metadata fields) (ok bool) {
	m, f := &e.shared, metadata.scan()
	for f.next() {
		switch f.tag {
		case 1:
			m.Producer = string(f.bytes)
		case 3:
			m.PublishTime = time.UnixMilli(int64(f.number))
		case 4:
			m.Properties = addProperty(m.Properties, f.bytes)
		case 6:
			m.Key = string(f.bytes)
		case 8:
			e.compression = f.number
		case 9:
			e.size = uint64(uint32(f.number))
		case 11:
			e.batched, e.messages = true, int32(f.number)
		case 12:
			m.EventTime = eventTime(f.number)
		case 13:
			e.fault = "it is encrypted, and cep holds no keys; publish without end-to-end encryption"
		case 16:
			if len(f.bytes) == 8 {
				m.SchemaVersion = int64(binary.BigEndian.Uint64(f.bytes))
			}
		case 17:
			m.BinaryKey = f.number != 0
		case 25:
			m.Null = f.number != 0
		case 26:
			e.uuid = string(f.bytes)
		case 27:
			e.chunks = int32(f.number)
		case 28:
			e.chunkedSize = int32(f.number)
		case 29:
			e.chunk = int32(f.number)
		}
	}
	return len(f.rest) == 0
}

func eventTime(millis uint64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(millis))
}

// unpack appends its messages, or else one that says why they cannot be read.
func (e *entry) unpack(into []Message, compacted bool) []Message {
	m := e.shared
	m.Payload, m.Unreadable = e.body, e.fault
	if e.fault != "" {
		return append(into, m)
	}
	body, err := decompress(e.compression, e.body, e.size)
	switch {
	case err != nil:
		m.Unreadable = "it cannot be decompressed: " + err.Error()
	case e.batched:
		with, err := e.unpackBatch(into, body, compacted)
		if err == nil {
			return with
		}
		m.Payload, m.Unreadable = body, fmt.Sprintf("its batch of %d messages cannot be read: %v", e.messages, err)
	case m.Null:
		m.Payload = nil
	default:
		m.Payload = body
	}
	return append(into, m)
}

func (e *entry) unpackBatch(into []Message, body []byte, compacted bool) ([]Message, error) {
	if e.messages < 1 || e.messages > maxBatch {
		return nil, fmt.Errorf("a batch must have from 1 to %d", maxBatch)
	}
	had := len(into)
	into = slices.Grow(into, min(int(e.messages), len(body)/4))
	all := &e.shared
	blank := Message{Position: e.position, PublishTime: all.PublishTime, SchemaVersion: all.SchemaVersion, Producer: all.Producer, Chunks: all.Chunks}
	for i := range int(e.messages) {
		into = append(into, blank)
		m := &into[len(into)-1]
		rest, removed, err := m.cutFrom(body)
		if err != nil {
			return nil, fmt.Errorf("message %d %w", i+1, err)
		}
		m.Index, body = i, rest
		if removed && compacted {
			into = into[:len(into)-1]
		}
	}
	for i := had; i < len(into); i++ {
		into[i].Batch = into[len(into)-1].Index + 1
	}
	return into, nil
}

var errCutShort = errors.New("is cut short")

// cutFrom fills a message from the start of a batch. It reports whether compaction has removed it.
func (m *Message) cutFrom(batch []byte) (rest []byte, removed bool, err error) {
	metadata, rest, ok := cutSized(batch)
	if !ok {
		return nil, false, errCutShort
	}
	var size uint64
	f := metadata.scan()
	for f.next() {
		switch f.tag {
		case 1:
			m.Properties = addProperty(m.Properties, f.bytes)
		case 2:
			m.Key = string(f.bytes)
		case 3:
			size = f.number
		case 4:
			removed = f.number != 0
		case 5:
			m.EventTime = eventTime(f.number)
		case 6:
			m.BinaryKey = f.number != 0
		case 9:
			m.Null = f.number != 0
		}
	}
	switch {
	case len(f.rest) > 0:
		return nil, false, errors.New("has corrupt metadata")
	case size > uint64(len(rest)):
		return nil, false, errCutShort
	case !m.Null:
		m.Payload = rest[:size:size]
	}
	return rest[size:], removed, nil
}
