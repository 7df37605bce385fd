package engine

import (
	"cmp"
	"encoding/binary"
	"strings"

	"cep/runtime/internal/engine/internal/keys"
)

// A Stamp is a happening's place in the language's one order. It does not depend on how the work is shared out,
// so merging the output of any shards and stages by stamp gives the order of a single thread.
//
// Path is compared as bytes. It starts with a root: an input event's position, or a firing of the clock,
// given by the rule's turn, the key and the firing's number. Then come, for each emit that leads from the root
// to the happening, the rule and the emit's number. What is emitted by one cause sorts before what follows
// from those emits, because the last step of a result's path is marked lower than the same step of an event's.
type Stamp struct {
	Time int64
	Path string
}

// Compare orders stamps.
func (s Stamp) Compare(t Stamp) int {
	if s.Time != t.Time {
		return cmp.Compare(s.Time, t.Time)
	}
	return strings.Compare(s.Path, t.Path)
}

// The first byte of a path, and of each further step.
const (
	rootEvent byte = iota
	rootClock
	stepResult
	stepEvent
)

// beforeOrder stands in the place of the part, and is above any, so that events without an `@order` come first.
// Their paths are stored in a cluster's logs, and must stay as they are.
const beforeOrder = "\xff\xff"

func appendEventRoot(path []byte, p Position) []byte {
	path = append(path, rootEvent)
	path = binary.BigEndian.AppendUint16(path, p.Channel)
	if p.Order.Given {
		path = binary.BigEndian.AppendUint64(append(path, beforeOrder...), uint64(p.Order.Value)^1<<63)
	}
	path = binary.BigEndian.AppendUint16(path, p.Part)
	path = binary.BigEndian.AppendUint64(path, p.Ledger)
	path = binary.BigEndian.AppendUint64(path, p.Entry)
	return binary.BigEndian.AppendUint32(path, p.Index)
}

// Cause returns the position of the input event from which a happening follows, unless it follows from the clock.
// The position's order is left out.
func (s Stamp) Cause() (p Position, isEvent bool) {
	if len(s.Path) == 0 || s.Path[0] != rootEvent {
		return p, false
	}
	const afterOrder = 2 + 8 + 8 + 4
	be, root := binary.BigEndian, []byte(s.Path[:eventRootBytes(s.Path)])
	tail := root[len(root)-afterOrder:]
	return Position{Channel: be.Uint16(root[1:]), Part: be.Uint16(tail), Ledger: be.Uint64(tail[2:]), Entry: be.Uint64(tail[10:]), Index: be.Uint32(tail[18:])}, true
}

func appendClockRoot(path []byte, rank int, key string, firing int) []byte {
	path = binary.BigEndian.AppendUint32(append(path, rootClock), uint32(rank))
	return binary.BigEndian.AppendUint32(keys.AppendTerminated(path, key), uint32(firing))
}

const stepBytes = 1 + 4 + 4

func appendStep(path []byte, mark byte, rule, emit int) []byte {
	path = binary.BigEndian.AppendUint32(append(path, mark), uint32(rule))
	return binary.BigEndian.AppendUint32(path, uint32(emit))
}

// clockRank returns the turn of the rule whose firing of the clock is the stamp's root, or -1 if an event is.
func (s Stamp) clockRank() int {
	if len(s.Path) < 5 || s.Path[0] != rootClock {
		return -1
	}
	return int(binary.BigEndian.Uint32([]byte(s.Path[1:5])))
}

// MayBeginRunAfter reports whether a derived event may be the first of a run, when the last run ended with another.
// All that follows from one input event must be run together, and so must all that the clock fires in one instant.
func (s Stamp) MayBeginRunAfter(last Stamp) bool {
	if s.Time != last.Time || len(s.Path) == 0 || s.Path[0] != rootEvent {
		return s.Time != last.Time
	}
	return !strings.HasPrefix(last.Path, s.Path[:min(len(s.Path), eventRootBytes(s.Path))])
}

// eventRootBytes returns the length of the root of a path that starts with an input event's position.
func eventRootBytes(path string) int {
	const beforePart, plain = 1 + 2, 1 + 2 + 2 + 8 + 8 + 4
	if len(path) > beforePart && strings.HasPrefix(path[beforePart:], beforeOrder) {
		return plain + len(beforeOrder) + 8
	}
	return plain
}

// origin returns the start of a derived event's stamp, which all that follow from the same first firing share:
// the root, and the rule of the first step.
func (s Stamp) origin() Stamp {
	const (
		beforeKey = 1 + 4
		afterKey  = 2 + 4
		rule      = 1 + 4
	)
	root := eventRootBytes(s.Path)
	if s.Path[0] == rootClock {
		root = beforeKey + strings.Index(s.Path[beforeKey:], "\x00\x00") + afterKey
	}
	return Stamp{s.Time, s.Path[:root+rule]}
}
