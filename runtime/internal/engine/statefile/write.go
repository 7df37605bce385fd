package statefile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"cep/compiler/network"
	"cep/internal/wire"
	"cep/runtime/internal/engine"
)

// A Writer writes a state file: all sessions, then all events, and then its end. After an error it writes nothing more.
type Writer struct {
	out    *bufio.Writer
	sum    uint32
	last   kind
	events wire.Writer
	err    error
}

// A Program is one as a file has it. Whoever writes many files of one program keeps it, since it is slow to make.
type Program struct {
	file []byte
	plan string
}

// ProgramOf encodes a program, and digests its plan.
func ProgramOf(net *network.Network) Program {
	return Program{network.Encode(net.Program), engine.PlanDigest(net)}
}

// NewWriter starts the file of a program's state.
func NewWriter(out io.Writer, net *network.Network, clock int64, places []Place) *Writer {
	return ProgramOf(net).NewWriter(out, clock, places)
}

// NewWriter starts the file of its state.
func (p Program) NewWriter(out io.Writer, clock int64, places []Place) *Writer {
	w := &Writer{out: bufio.NewWriter(out)}
	w.put(binary.AppendUvarint([]byte(Magic), version))
	var header wire.Writer
	(&Header{p.file, clock, places}).write(&header, p.plan)
	w.piece(kindHeader, header.Buf)
	return w
}

// Sessions writes a record of [engine.Shard.Save].
func (w *Writer) Sessions(record []byte) error {
	if w.err == nil && (w.last > kindSessions || len(w.events.Buf) > 0) {
		w.err = errors.New("sessions cannot follow events in a state file")
	}
	w.piece(kindSessions, record)
	return w.err
}

// Event writes an event that waits.
func (w *Writer) Event(e Event) error {
	e.Write(&w.events)
	if len(w.events.Buf) >= eventsSize {
		w.flushEvents()
	}
	return w.err
}

// Close ends the file, which is not whole without that. It does not close what it writes to.
func (w *Writer) Close() error {
	w.flushEvents()
	w.piece(kindEnd, nil)
	if w.err != nil {
		return w.err
	}
	return w.out.Flush()
}

func (w *Writer) flushEvents() {
	if len(w.events.Buf) > 0 {
		w.piece(kindEvents, w.events.Buf)
		w.events.Buf = w.events.Buf[:0]
	}
}

func (w *Writer) piece(k kind, contents []byte) {
	if w.err == nil && int64(len(contents)) > MaxPiece {
		w.err = fmt.Errorf("one key's state takes %d bytes, and a state file has room for %d", len(contents), int64(MaxPiece))
	}
	w.last = k
	w.put(binary.BigEndian.AppendUint32([]byte{byte(k)}, uint32(len(contents))))
	w.put(contents)
	if w.err == nil {
		_, w.err = w.out.Write(binary.BigEndian.AppendUint32(nil, w.sum))
	}
}

func (w *Writer) put(data []byte) {
	if w.err == nil {
		w.sum = crc32.Update(w.sum, castagnoli, data)
		_, w.err = w.out.Write(data)
	}
}
