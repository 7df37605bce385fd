// Package record defines everything that nodes store in Pulsar for each other, and its bytes.
//
// A record is one message. Its first byte is the version of the format, its second the kind, and the rest are
// its fields in the order of their declaration, written by package wire: numbers as varints, text and bytes after
// their length, lists after their count. Nothing may follow the last field.
//
//	a slot's log       Frame, Derived, Barrier
//	the clock's log    Report, Notice, Ready, Deploy, Order, Barrier
//	a slot's state     Claim, Part, Commit
//	the clock's state  Claim, ClockState
//
// format1.go reads the first format, in which a slot's log also has Tick, Release and Pace.
//
// Times are nanoseconds since 1970. Topics are named as the program names them. A version, anywhere but in the
// first byte, is the number of a deployed program, counted from 1.
package record

import (
	"errors"
	"fmt"

	"cep/internal/wire"
)

// Format is the version of the format that this release writes.
const Format = 2

// ErrFormat is the error for a record that a later release wrote.
var ErrFormat = errors.New("a later release of cep wrote this application's topics: upgrade this node")

// StartAgain is the only cure for stored state that has a hole.
const StartAgain = "to start again with no state, stop the nodes and run `cep remove --keep-subscriptions`, or choose another --name"

// A Record is a pointer to one of the types that the package's comment lists.
type Record interface {
	kind() kind
	write(*wire.Writer)
	read(*wire.Reader)
}

type kind byte

// The numbers of the kinds are stored, so new ones go last.
const (
	kindFrame kind = iota
	kindTick
	kindRelease
	kindDerived
	kindPace
	kindReport
	kindNotice
	kindReady
	kindDeploy
	kindBarrier
	kindClaim
	kindPart
	kindCommit
	kindClockState
	kindOrder
)

var empty = [...]func() Record{
	kindFrame:      func() Record { return new(Frame) },
	kindTick:       func() Record { return new(Tick) },
	kindRelease:    func() Record { return new(Release) },
	kindDerived:    func() Record { return new(Derived) },
	kindPace:       func() Record { return new(Pace) },
	kindReport:     func() Record { return new(Report) },
	kindNotice:     func() Record { return new(Notice) },
	kindReady:      func() Record { return new(Ready) },
	kindDeploy:     func() Record { return new(Deploy) },
	kindBarrier:    func() Record { return new(Barrier) },
	kindClaim:      func() Record { return new(Claim) },
	kindPart:       func() Record { return new(Part) },
	kindCommit:     func() Record { return new(Commit) },
	kindClockState: func() Record { return new(ClockState) },
	kindOrder:      func() Record { return new(Order) },
}

// Encode returns the bytes of a record.
func Encode(r Record) []byte {
	w := wire.Writer{Buf: append(make([]byte, 0, 64), Format, byte(r.kind()))}
	r.write(&w)
	return w.Buf
}

// Decode reads a record, whose byte strings borrow data.
func Decode(data []byte) (Record, error) {
	if len(data) < 2 || data[0] == 0 {
		return nil, wire.ErrDamaged
	}
	if data[0] > Format || int(data[1]) >= len(empty) {
		return nil, fmt.Errorf("record of format %d and kind %d: %w", data[0], data[1], ErrFormat)
	}
	record, r := empty[data[1]](), wire.NewReader(data[2:])
	if old, changed := record.(format1Reader); changed && data[0] == 1 {
		old.readFormat1(r)
	} else {
		record.read(r)
	}
	if r.More() || r.Err() != nil {
		return nil, wire.ErrDamaged
	}
	return record, nil
}

// maxNumber bounds the counts and indexes in records, so that they fit an int on any machine.
const maxNumber = 1<<31 - 1

func readNumber(r *wire.Reader) int { return r.Index(maxNumber) }

// An element is a part of a record that can stand in a list.
type element[T any] interface {
	*T
	write(*wire.Writer)
	read(*wire.Reader)
}

func writeList[T any, P element[T]](w *wire.Writer, list []T) {
	w.Len(len(list))
	for i := range list {
		P(&list[i]).write(w)
	}
}

func readList[T any, P element[T]](r *wire.Reader) []T {
	var list []T
	for n := r.Len(); len(list) < n && r.Err() == nil; {
		var item T
		P(&item).read(r)
		list = append(list, item)
	}
	return list
}
