package pulsartest

import (
	"cmp"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// An Entry is stored just as it is described, whether or not a client would write it.
type Entry struct {
	Key             string
	BinaryKey, Null bool
	Body            string
	Batch           int // how many messages the body is said to have, if it is a batch
	Compression     int // its number in the protocol
	Size            int // what the body is said to have once decompressed, if not its length
	Encrypted       bool
	Published       time.Time // by default now
	Delay           time.Duration

	ChunkOf       string // the name of its message
	Chunk, Chunks int
}

// A Schema is what a producer declares. Its Kind is the number in the protocol.
type Schema struct {
	Kind       int
	Definition string
	Properties map[string]string
}

// PublishRaw stores entries in a partition that exists, speaking the binary protocol itself. The schema may be nil.
func (p Pulsar) PublishRaw(t testing.TB, partition string, schema *Schema, entries ...Entry) {
	t.Helper()
	const connect, producer, send, schemaVersion = 2, 5, 6, 4
	socket, err := net.Dial("tcp", strings.TrimPrefix(p.URL, "pulsar://"))
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	_ = socket.SetDeadline(time.Now().Add(time.Minute))
	exchange(t, socket, connect, proto{}.text(1, "test").number(4, 20), nil)
	opening := proto{}.text(1, "persistent://"+p.Namespace+"/"+partition).number(2, 1).number(3, 1)
	if schema != nil {
		opening = opening.text(7, string(schema.encode()))
	}
	opened := exchange(t, socket, producer, opening, nil)
	for i, e := range entries {
		metadata := e.metadata().text(1, string(opened.find(2))).number(2, i)
		if schema != nil {
			metadata = metadata.text(16, string(opened.find(schemaVersion)))
		}
		exchange(t, socket, send, proto{}.number(1, 1).number(2, i), append(sized(metadata), e.Body...))
	}
}

func (s *Schema) encode() proto {
	encoded := proto{}.text(1, "test").text(3, s.Definition).number(4, s.Kind)
	for name, value := range s.Properties {
		encoded = encoded.text(5, string(proto{}.text(1, name).text(2, value)))
	}
	return encoded
}

func (e *Entry) metadata() proto {
	now := cmp.Or(e.Published, time.Now())
	m := proto{}.number(3, int(now.UnixMilli())).number(8, e.Compression)
	for _, optional := range []struct {
		present bool
		field   proto
	}{
		{e.Key != "", proto{}.text(6, e.Key)},
		{e.Chunks == 0, proto{}.number(9, cmp.Or(e.Size, len(e.Body)))},
		{e.Batch != 0, proto{}.number(11, e.Batch)},
		{e.Encrypted, proto{}.text(13, string(proto{}.text(1, "name").text(2, "key")))},
		{e.BinaryKey, proto{}.number(17, 1)},
		{e.Delay != 0, proto{}.number(19, int(now.Add(e.Delay).UnixMilli()))},
		{e.Null, proto{}.number(25, 1)},
		{e.Chunks != 0, proto{}.text(26, e.ChunkOf).number(27, e.Chunks).number(29, e.Chunk)},
	} {
		if optional.present {
			m = append(m, optional.field...)
		}
	}
	return m
}

// exchange sends a command, and returns the fields of the answer.
func exchange(t testing.TB, socket net.Conn, kind protowire.Number, command proto, payload []byte) proto {
	t.Helper()
	const sendError, refusal = 8, 14
	_, err := socket.Write(sized(append(sized(proto{}.number(1, int(kind)).text(kind, string(command))), payload...)))
	var size uint32
	if err == nil {
		err = binary.Read(socket, binary.BigEndian, &size)
	}
	frame := make(proto, size)
	if err == nil {
		_, err = io.ReadFull(socket, frame)
	}
	if err != nil {
		t.Fatal(err)
	}
	answer := frame[4:]
	if kind = protowire.Number(answer[1]); kind == sendError || kind == refusal {
		t.Fatalf("the broker answered %q", answer)
	}
	return answer.find(kind)
}

func sized(b []byte) []byte { return append(binary.BigEndian.AppendUint32(nil, uint32(len(b))), b...) }

// A proto is a Protobuf message, encoded.
type proto []byte

func (p proto) number(tag protowire.Number, n int) proto {
	return protowire.AppendVarint(protowire.AppendTag(p, tag, protowire.VarintType), uint64(n))
}

func (p proto) text(tag protowire.Number, s string) proto {
	return protowire.AppendString(protowire.AppendTag(p, tag, protowire.BytesType), s)
}

func (p proto) find(wanted protowire.Number) proto {
	for len(p) > 0 {
		tag, _, size := protowire.ConsumeField(p)
		if tag == wanted {
			value, _ := protowire.ConsumeBytes(p[protowire.SizeTag(tag):])
			return value
		}
		p = p[size:]
	}
	return nil
}
