package consume

import (
	"encoding/binary"
	"hash/crc32"
	"testing"

	"cep/runtime/internal/cluster/record"
)

func sized(b []byte) []byte { return append(binary.BigEndian.AppendUint32(nil, uint32(len(b))), b...) }

// batchOf returns an entry of so many messages, each with a key and this payload.
func batchOf(messages int, payload string) []byte {
	rest := sized(fields{}.withText(1, "producer").withNumber(3, 1).withNumber(11, uint64(messages)))
	for range messages {
		rest = append(append(rest, sized(fields{}.withText(2, "key-1234").withNumber(3, uint64(len(payload))))...), payload...)
	}
	return append(binary.BigEndian.AppendUint32([]byte{0x0e, 0x01}, crc32.Checksum(rest, castagnoli)), rest...)
}

// A broker checks this when it stores an entry, so no test with one can show it.
func TestAWrongChecksumRejectsTheEntryAndStillCountsItsPermits(t *testing.T) {
	data := batchOf(3, "payload")
	data[len(data)-1]++
	e := parseEntry(record.Origin, data)
	if got := e.unpack(nil, false); len(got) != 1 || got[0].Unreadable != "the broker's copy of it is corrupt" || e.permits() != 3 {
		t.Errorf("got %+v, for %d permits", got, e.permits())
	}
}

func FuzzAnEntryAlwaysEnds(f *testing.F) {
	f.Add(batchOf(2, "payload")[6:])
	for compression := range uint64(6) {
		f.Add(append(sized(fields{}.withNumber(8, compression).withNumber(9, 3)), "\x03\x08abc"...))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		e := parseEntry(record.Origin, data)
		got := e.unpack(nil, false)
		for i, m := range got {
			if m.Index != i || m.EndsEntry() != (i == len(got)-1) {
				t.Errorf("message %d of %d is %+v", i+1, len(got), m)
			}
		}
		if len(got) == 0 {
			t.Error("it gave no message, and so would never be acknowledged")
		}
	})
}

func BenchmarkBatchOf1000(b *testing.B) {
	data := batchOf(1000, string(make([]byte, 100)))
	var messages []Message
	for b.Loop() {
		e := parseEntry(record.Origin, data)
		messages = e.unpack(messages[:0], false)
	}
}
