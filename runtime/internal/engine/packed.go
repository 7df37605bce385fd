package engine

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"unsafe"

	"github.com/quagmt/udecimal"

	"cep/lang/value"
)

// A Packed is one routed event as bytes. In that form it goes from the thread that decoded it to the shards,
// and waits while input is sorted. It holds no pointers, and never outlives the process, so it has no version.
//
//	header, 48 bytes     | time | size | type | position | hits | width | flags |
//	each hit, 8 bytes    | input | hash |
//	each field that      | kind | scale | number | payload, 8 bytes | text |
//	is kept
//	if it has an order   | order, 8 bytes |
//
// The payload is a scalar's bits, a decimal's digits, or the length of the text, which only the other kinds have.
type Packed []byte

// Where the parts of a header lie.
const (
	sizeAt    = 8
	typeAt    = 12
	channelAt = 16
	partAt    = 18
	indexAt   = 20
	ledgerAt  = 24
	entryAt   = 32
	hitsAt    = 40
	widthAt   = 44
	flagsAt   = 46

	headerBytes = 48
	hitBytes    = 8
	fieldBytes  = 12
	orderBytes  = 8
)

// The flags of a packed event.
const (
	packedLate = 1 << iota
	packedDropped
	packedOrdered
)

// canonical stands for the kind of a field whose text is what value.Append makes of it.
const canonical = 0xff

// wordKinds has a bit for each kind whose payload is all of its value.
const wordKinds uint32 = 1<<value.Missing | 1<<value.Bool | 1<<value.Int | 1<<value.Float | 1<<value.Time | 1<<value.Duration

var le = binary.LittleEndian

// pack writes an event, with the chosen ones of its fields, at the start of some room. It returns the size, or 0 if
// the room is too small. Every event comes through here, so it tests for room only where a size is new.
func pack(room []byte, e *Event, chosen []int) int {
	spare := len(room) - headerBytes - len(e.Hits)*hitBytes - len(chosen)*fieldBytes - orderBytes // for texts
	if spare <= 0 {
		return 0
	}
	header := (*[headerBytes]byte)(room)
	le.PutUint64(header[:], uint64(e.Time))
	le.PutUint32(header[typeAt:], uint32(e.Type))
	le.PutUint16(header[channelAt:], e.Pos.Channel)
	le.PutUint16(header[partAt:], e.Pos.Part)
	le.PutUint32(header[indexAt:], e.Pos.Index)
	le.PutUint64(header[ledgerAt:], e.Pos.Ledger)
	le.PutUint64(header[entryAt:], e.Pos.Entry)
	le.PutUint32(header[hitsAt:], uint32(len(e.Hits)))
	le.PutUint16(header[widthAt:], uint16(len(e.Fields)))
	header[flagsAt] = 0
	if e.Late {
		header[flagsAt] = packedLate
	}
	at := unsafe.Add(unsafe.Pointer(header), headerBytes)
	for _, hit := range e.Hits {
		le.PutUint64((*[hitBytes]byte)(at)[:], uint64(hit.hash)<<32|uint64(hit.input))
		at = unsafe.Add(at, hitBytes)
	}
	for _, number := range chosen {
		v, field := &e.Fields[number], (*[fieldBytes]byte)(at)
		at = unsafe.Add(at, fieldBytes)
		kind := v.Kind()
		le.PutUint32(field[:], uint32(number)<<16|uint32(kind))
		if wordKinds>>(kind%16)&1 != 0 {
			le.PutUint64(field[4:], uint64(v.Int()))
			continue
		}
		var text int
		if kind == value.String || kind == value.JSON {
			text = copy(unsafe.Slice((*byte)(at), spare), v.Str())
			le.PutUint64(field[4:], uint64(text))
		} else {
			text = packRare(field, unsafe.Slice((*byte)(at), spare), *v)
		}
		spare -= text
		if spare <= 0 {
			return 0
		}
		at = unsafe.Add(at, text)
	}
	size := int(uintptr(at) - uintptr(unsafe.Pointer(header)))
	if e.Pos.Order.Given {
		header[flagsAt] |= packedOrdered
		le.PutUint64(room[size:], uint64(e.Pos.Order.Value))
		size += orderBytes
	}
	le.PutUint32(header[sizeAt:], uint32(size))
	return size
}

// packRare completes the field of a decimal, a list, a map or a record. It returns the length of its text,
// which is in the room if that is long enough.
func packRare(field *[fieldBytes]byte, room []byte, v value.Value) int {
	if v.Kind() == value.Decimal {
		if negative, high, low, scale, ok := v.Decimal().ToHiLo(); ok && high == 0 && low <= math.MaxInt64 {
			if negative {
				low = -low
			}
			field[1] = scale
			le.PutUint64(field[4:], low)
			return 0
		}
	}
	text := value.Append(room[:0], v)
	field[0] = canonical
	le.PutUint64(field[4:], uint64(len(text)))
	return len(text)
}

// FirstPacked returns the event at the start of some that lie end to end.
func FirstPacked(events []byte) Packed { return events[:le.Uint32(events[sizeAt:])] }

// Time returns the event's time.
func (p Packed) Time() int64 { return int64(le.Uint64(p)) }

// Type returns the event's type.
func (p Packed) Type() int { return int(int32(le.Uint32(p[typeAt:]))) }

// Pos returns the event's position.
func (p Packed) Pos() (pos Position) {
	p.readPos(&pos)
	return pos
}

// readPos writes in place, because copying a position whose narrow parts have just been written stalls the processor.
func (p Packed) readPos(pos *Position) {
	header := (*[headerBytes]byte)(p)
	pos.Channel, pos.Part, pos.Index = le.Uint16(header[channelAt:]), le.Uint16(header[partAt:]), le.Uint32(header[indexAt:])
	pos.Ledger, pos.Entry = le.Uint64(header[ledgerAt:]), le.Uint64(header[entryAt:])
	pos.Order = p.Order()
}

// Channel returns the channel of the event's position.
func (p Packed) Channel() uint16 { return le.Uint16(p[channelAt:]) }

// Part returns the file or partition of the event's position.
func (p Packed) Part() uint16 { return le.Uint16(p[partAt:]) }

// Order returns the order of the event's position.
func (p Packed) Order() Order {
	if p[flagsAt]&packedOrdered == 0 {
		return Order{}
	}
	return Order{int64(le.Uint64(p[len(p)-orderBytes:])), true}
}

// HasFields reports whether the event had any fields when it was packed.
func (p Packed) HasFields() bool { return le.Uint16(p[widthAt:]) > 0 }

// IsLate reports whether only tables take the event.
func (p Packed) IsLate() bool { return p[flagsAt]&packedLate != 0 }

// MarkLate makes the event late.
func (p Packed) MarkLate() { p[flagsAt] |= packedLate }

// IsDropped reports whether shards pass over the event.
func (p Packed) IsDropped() bool { return p[flagsAt]&packedDropped != 0 }

// Drop makes shards pass over the event, though it is in their queues already.
func (p Packed) Drop() { p[flagsAt] |= packedDropped }

func (p Packed) hits() int { return int(le.Uint32(p[hitsAt:])) }

func (p Packed) hit(i int) Hit {
	bits := le.Uint64(p[headerBytes+i*hitBytes:])
	return Hit{input: int32(bits), hash: uint32(bits >> 32)}
}

// Hits yields the event's hits.
func (p Packed) Hits() iter.Seq[Hit] {
	return func(yield func(Hit) bool) {
		for i := range p.hits() {
			if !yield(p.hit(i)) {
				return
			}
		}
	}
}

// Unpack makes e the event, but for its hits, in the room that its Fields have. Its texts borrow p.
func (p Packed) Unpack(e *Event) {
	header := (*[headerBytes]byte)(p)
	e.Time, e.Type, e.Late = p.Time(), p.Type(), p.IsLate()
	p.readPos(&e.Pos)
	if width := int(le.Uint16(header[widthAt:])); width != len(e.Fields) {
		e.Fields = slices.Grow(e.Fields[:0], width)[:width]
	}
	fields := e.Fields
	clear(fields)
	for at := headerBytes + p.hits()*hitBytes; at+fieldBytes <= len(p); at += fieldBytes { // an order is shorter than a field
		field := (*[fieldBytes]byte)(unsafe.Add(unsafe.Pointer(header), at)) // pack has put a whole one there
		v, payload := &fields[le.Uint16(field[2:])], int64(le.Uint64(field[4:]))
		switch kind := value.Kind(field[0]); {
		case kind == value.Int:
			*v = value.OfInt(payload)
		case kind == value.String && payload > 0:
			*v = value.OfString(unsafe.String(&p[at+fieldBytes], payload))
			at += int(payload)
		case kind == value.Time:
			*v = value.OfTime(payload)
		default:
			at += unpackOther(v, field, p[at+fieldBytes:])
		}
	}
}

// unpackOther reads a field of one of the less common kinds, and returns the length of its text.
func unpackOther(v *value.Value, field *[fieldBytes]byte, text []byte) int {
	switch payload := int64(le.Uint64(field[4:])); value.Kind(field[0]) {
	case value.Bool:
		*v = value.OfBool(payload != 0)
	case value.Float:
		*v = value.OfFloat(math.Float64frombits(uint64(payload)))
	case value.Duration:
		*v = value.OfDuration(payload)
	case value.Decimal:
		*v = value.OfDecimal(udecimal.MustFromInt64(payload, field[1]))
	case value.String:
		*v = value.OfString("")
	case value.JSON:
		*v = value.OfJSON(value.Borrow(text[:payload]).Str())
		return int(payload)
	case canonical:
		*v, _, _ = value.Decode(text[:payload]) // packRare wrote it
		return int(payload)
	}
	return 0
}
