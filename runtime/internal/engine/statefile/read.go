package statefile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"cep/compiler"
	"cep/internal/wire"
	"cep/runtime/internal/engine"
)

// ErrDamaged is wrapped by the error for a file that is cut short, or has other bytes than were written.
var ErrDamaged = errors.New("the state file is damaged")

// A File is a state file that has been found whole. It can be read any number of times, by one goroutine at a time.
type File struct {
	Header
	// Old is the file's program, which is good for reading its state and not for running.
	Old *engine.Program

	plan string // the digest
	in   io.ReadSeeker
	size int64
}

// Open reads a file through once, so that one that is damaged is refused before anything has gone by it.
func Open(in io.ReadSeeker) (*File, error) {
	size, err := in.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, fmt.Errorf("a state file is checked before it is used, so it cannot come through a pipe: %w", err)
	}
	f := &File{in: in, size: size}
	err = f.eachPiece(func(k kind, contents []byte) error {
		if k != kindHeader {
			return nil
		}
		r := wire.NewReader(contents)
		f.plan = f.read(r)
		return damaged(r.Err())
	})
	if err != nil {
		return nil, err
	}
	net, err := compiler.Load(f.Program)
	if err != nil {
		return nil, fmt.Errorf("the state file's program: %w", err)
	}
	if f.plan != engine.PlanDigest(net) {
		return nil, fmt.Errorf("the state file cannot be read: %w", engine.ErrOtherPlan)
	}
	f.Old, err = engine.LoadStored(net)
	return f, err
}

// A Visitor is given a file's state, which is good only during each call. What it has no function for is passed over.
type Visitor struct {
	Sessions func(record []byte) error
	Event    func(Event) error
}

// Read gives a visitor the state as it was written.
func (f *File) Read(v Visitor) error {
	return f.eachPiece(func(k kind, contents []byte) error {
		switch {
		case k == kindSessions && v.Sessions != nil:
			return v.Sessions(contents)
		case k == kindEvents && v.Event != nil:
			return f.eachEvent(contents, v.Event)
		}
		return nil
	})
}

func (f *File) eachEvent(contents []byte, visit func(Event) error) error {
	for r := wire.NewReader(contents); r.More(); {
		e := ReadEvent(r, f.Old)
		if r.Err() != nil {
			return damaged(r.Err())
		}
		if err := visit(e); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) eachPiece(visit func(kind, []byte) error) error {
	if _, err := f.in.Seek(0, io.SeekStart); err != nil {
		return err
	}
	r := reader{in: bufio.NewReaderSize(f.in, int(min(f.size, 2*eventsSize))), size: f.size}
	if err := r.start(); err != nil {
		return err
	}
	for last, first := kindHeader, true; last != kindEnd; first = false {
		k, contents, err := r.piece()
		if err != nil {
			return err
		}
		if k < last || k > kindEnd || first != (k == kindHeader) {
			return damaged(errors.New("its pieces are out of order"))
		}
		if err := visit(k, contents); err != nil {
			return err
		}
		last = k
	}
	if r.offset < f.size {
		return damaged(fmt.Errorf("%d more bytes follow its end", f.size-r.offset))
	}
	return nil
}

func damaged(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%w: %w; use another copy, or write it again", ErrDamaged, cause)
}

type reader struct {
	in           *bufio.Reader
	size, offset int64
	sum          uint32
	room         []byte
}

func (r *reader) start() error {
	head, _ := r.in.Peek(len(Magic)) // take reports a failure
	if len(head) == 0 && r.size == 0 || !bytes.HasPrefix([]byte(Magic), head) {
		return errors.New("this is not a state file, which `cep export` or `cep run --save` writes")
	}
	head, err := r.take(int64(len(Magic)) + 1)
	if err != nil {
		return err
	}
	if stored := head[len(Magic)]; stored != version {
		return fmt.Errorf("the state file has format %d, and this release reads format %d: use a later release, unless the file is damaged",
			stored, version)
	}
	return nil
}

func (r *reader) piece() (kind, []byte, error) {
	head, err := r.take(5)
	if err != nil {
		return 0, nil, err
	}
	k, length := kind(head[0]), int64(binary.BigEndian.Uint32(head[1:]))
	if length > MaxPiece {
		return 0, nil, damaged(fmt.Errorf("the length before byte %d is beyond the limit", r.offset))
	}
	before := r.sum
	data, err := r.take(length + crc32.Size)
	if err != nil {
		return 0, nil, err
	}
	r.sum = crc32.Update(before, castagnoli, data[:length])
	if r.sum != binary.BigEndian.Uint32(data[length:]) {
		return 0, nil, damaged(fmt.Errorf("the checksum before byte %d does not match", r.offset))
	}
	return k, data[:length], nil
}

// take returns the next bytes, which are good until the next call, and adds them to the checksum.
func (r *reader) take(n int64) ([]byte, error) {
	r.offset += n
	if r.offset > r.size {
		return nil, damaged(fmt.Errorf("it is cut short, at %d bytes", r.size))
	}
	r.room = slices.Grow(r.room[:0], int(n))[:n]
	_, err := io.ReadFull(r.in, r.room)
	r.sum = crc32.Update(r.sum, castagnoli, r.room)
	return r.room, err
}
