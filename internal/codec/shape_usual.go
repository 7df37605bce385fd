package codec

import (
	"encoding/binary"
	"unsafe"

	"cep/internal/swar"
	"cep/internal/timefmt"
	"cep/lang/value"
)

// padding is how many bytes must follow a row for walkUsual to reach its end.
const padding = 160

// A view is the text from a step's lead on. As its size is fixed, the compiler can tell that what is read lies within it.
type view [padding]byte

func (v *view) word(i uint) uint64 { return binary.LittleEndian.Uint64(v[i : i+8]) }

// text returns the bytes between two offsets, of which the first is less.
func (v *view) text(start, end uint) string { return unsafe.String(&v[start], end-start) }

// after returns the view that starts so many bytes on. The caller must know that the text has room for it.
func (v *view) after(size uint) *view { return (*view)(unsafe.Add(unsafe.Pointer(v), size)) }

func (v *view) address() uintptr { return uintptr(unsafe.Pointer(v)) }

// walkUsual takes steps from a node, at i in the text, for as long as they are known and have the commonest values:
// short strings in plain ASCII, counts, bools, and times in the minute of the last. It returns where it stopped, and
// the node there, which is nil once the row has closed.
//
// This is the fast path. Nearly all input passes through its loop, whose cost is its number of instructions, so it is
// one long function. It only ever does what takeStep would, so it may stop anywhere. One turn reads:
//
//	,"amount":1250,"ok":true}
//	^         ^   ^
//	v     start   end, where the next turn's view begins
//
// A mask such as &63 changes no value. It lets the compiler see that an index is within the view, and drop its check.
func (d *Decoder) walkUsual(text []byte, i int, here *node) (int, *node) {
	if len(text)-i < padding {
		return i, here
	}
	g, v := &d.shapes, (*view)(text[i:i+padding])
	origin := v.address() - uintptr(i)          // of the text
	last := origin + uintptr(len(text)-padding) // at which a view fits in it
steps:
	for st := here.first; st != nil; {
		if h := &st.head; h.differs(0, v) || h.differs(1, v) || h.size > 16 && (h.differs(2, v) || h.differs(3, v)) {
			st = st.other
			continue
		}
		start := uint(st.head.size & 63)
		var end uint
		switch first := v[start]; {
		case st.usual == toTime:
			nanos, size := st.minute.Read((*[timefmt.MinuteSpan]byte)(v[start+1:]))
			end = start + uint(size&63) + 2
			if v[start] != '"' || size == 0 || v[end-1] != '"' {
				break steps
			}
			g.put(st, value.OfTime(nanos))

		case first == '"':
			end = start + 1
			marks := plainStringStops(v.word(end))
			for marks == 0 && end < padding-16 {
				end += 8
				marks = plainStringStops(v.word(end))
			}
			if marks == 0 {
				break steps
			}
			end += uint(swar.First(marks))
			if v[end] != '"' {
				break steps
			}
			switch {
			case st.usual == skip:
			case end == start+1:
				break steps
			case st.usual == toString:
				g.put(st, value.OfString(v.text(start+1, end)))
			case st.usual == toTag:
				st = g.takeTag(d.schema, st, v.text(start+1, end))
			case st.usual == toCell:
				d.putCell(st, cell{v.text(start+1, end), jsonString})
			default:
				break steps
			}
			end++

		case first-'1' <= 8: // 1 to 9
			var n int64
			if marks := swar.NonDigits(v.word(start)); marks != 0 {
				digits := uint(swar.First(marks))
				n, end = swar.Leading(v.word(start), digits), start+digits
			} else {
				end = start + 8 + uint(swar.First(swar.NonDigits(v.word(start+8))))
				n, _ = swar.Digits(v.text(start, end))
			}
			switch {
			case v[end] != ',' && v[end] != '}':
				break steps
			case st.usual == toInt:
				g.put(st, value.OfInt(n))
			case st.usual == toCell:
				d.putCell(st, cell{v.text(start, end), jsonNumber})
			case st.usual != skip:
				break steps
			}

		case st.usual == endRow:
			g.typ = st.then.typ
			return int(v.address()-origin) + int(start), nil

		case st.usual == toBool || st.usual == skip:
			isTrue := v.text(start, start+4) == "true"
			end = start + 4
			if !isTrue {
				end++
				if v.text(start, start+5) != "false" {
					break steps
				}
			}
			if st.usual == toBool {
				g.put(st, value.OfBool(isTrue))
			}

		default:
			break steps
		}
		here = st.then
		if v.address()+uintptr(end) > last {
			return int(v.address()-origin) + int(end), here
		}
		v, st = v.after(end), here.first
	}
	return int(v.address() - origin), here
}

// A head is the beginning of a lead, as words.
type head struct {
	words, masks [4]uint64
	size         uint8
}

func headOf(lead string) (h head) {
	var v view
	h.size = uint8(copy(v[:8*len(h.words)], lead))
	for w := range h.words {
		h.words[w], h.masks[w] = v.word(8*uint(w)), 1<<(8*max(0, int(h.size)-8*w))-1
	}
	return h
}

// differs reports whether a view differs from the head in one of its words.
func (h *head) differs(w uint, v *view) bool { return v.word(8*w)&h.masks[w] != h.words[w] }
