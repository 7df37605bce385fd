package application

import (
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"

	"cep/internal/wire"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
)

// An entry is one message of the topic of programs. Its bytes, written by package wire, are
//
//	format   record.Format
//	id       text; empty in a deploy
//	slots    number; 0 in a deploy
//	zones    count, and each as text
//	program  bytes: the .cepx file, compressed with Zstandard
//
// The message's property "plan" is the [engine.PlanDigest] of the release that wrote it. The first release wrote none.
type entry struct {
	id      string
	slots   int
	zones   []string
	program []byte
	plan    string
}

const planProperty = "plan"

// maxProgram bounds a program as it is unpacked, so that a damaged entry cannot take all memory.
const maxProgram = 1 << 30

// The constructors fail only for bad options.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
		return e
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxProgram))
		return d
	})
)

func entryOf(v *Version) entry {
	return entry{zones: v.Program.Zones(), program: packer().EncodeAll(v.File, nil), plan: engine.PlanDigest(v.Program.Net)}
}

func (e entry) version() (*Version, error) {
	file, err := unpacker().DecodeAll(e.program, nil)
	if err != nil {
		return nil, err
	}
	v, err := Load(file)
	if err == nil && e.plan != "" && e.plan != engine.PlanDigest(v.Program.Net) {
		return nil, engine.ErrOtherPlan
	}
	return v, err
}

func (e entry) encode() []byte {
	var w wire.Writer
	w.Len(record.Format)
	w.Text(e.id)
	w.Len(e.slots)
	w.Len(len(e.zones))
	for _, zone := range e.zones {
		w.Text(zone)
	}
	w.Bytes(e.program)
	return w.Buf
}

func decodeEntry(data []byte) (entry, error) {
	r := wire.NewReader(data)
	if format := r.Uint(); format > record.Format {
		return entry{}, fmt.Errorf("format %d: %w", format, record.ErrFormat)
	} else if format == 0 {
		r.Fail()
	}
	e := entry{id: r.Text(), slots: r.Index(MaxSlots + 1), zones: make([]string, r.Len())}
	for i := range e.zones {
		e.zones[i] = r.Text()
	}
	e.program = r.Bytes()
	if r.More() {
		r.Fail()
	}
	return e, r.Err()
}
