// Package arena hands out blocks of memory that hold no pointers, and names each by 32 bits.
//
// The collector sees only pages, and never looks inside one, so its work does not grow with the state.
//
//	Ref:  | page, 21 bits | place in the page, 11 bits of 8 bytes |
//
// A page is cut into blocks of one size, and keeps a list of those that are free. A large block is a page by itself.
// Blocks never move, so nothing is compacted: what is freed around a long-lived block is used again in place,
// and a page goes back to Go with its last block.
package arena

import (
	"math/bits"
	"unsafe"

	"cep/runtime/internal/engine/internal/prefetch"
)

// A Ref names a block. The zero Ref is none.
type Ref uint32

const (
	unit      = 8
	placeBits = 11
	placeMask = 1<<placeBits - 1
	pageBytes = unit << placeBits

	// Sizes go up by a unit as far as exactBytes, and then by quarters of a power of two as far as largeBytes.
	exactBytes = 128
	largeBytes = pageBytes / 4
	classes    = exactBytes/unit + 5*4 + 1

	// MaxPages is the most pages that a user should take. The numbers above it leave room to finish the work at hand.
	MaxPages = 2_000_000
	// fewSpares is how many empty pages are always worth keeping.
	fewSpares = 16
)

// An Arena serves one goroutine. The zero Arena is empty.
type Arena struct {
	memory []unsafe.Pointer // of each page. It stands apart from pages, being all that a read needs
	pages  []page
	open   [classes]uint32  // for each size, the first of the pages that have room
	vacant []uint32         // numbers that no page has
	spare  []unsafe.Pointer // the memory of some pages that were given up
}

type page struct {
	size       int    // of its blocks
	prev, next uint32 // among the open pages of that size
	live       uint16 // blocks in use
	room       uint16 // blocks not in use
	fresh      uint16 // the place from which no block has been used yet
	free       uint16 // the place of the block that was freed last, which holds that of the one before
	class      uint8
}

// noPlace ends the list of a page's free blocks.
const noPlace = 1 << placeBits

// classOf returns the size to which a small block is rounded up, and the number of that size.
func classOf(size int) (class, rounded int) {
	if size <= exactBytes {
		class = int(uint(size+unit-1) / unit)
		return class, class * unit
	}
	shift := bits.Len(uint(size-1)) - 3
	quarters := (size-1)>>shift + 1
	return exactBytes/unit + 4*(shift-5) + quarters - 4, quarters << shift
}

// Pages returns how many pages are in use.
func (a *Arena) Pages() int { return max(0, len(a.pages)-len(a.vacant)-1) }

// At returns where a block is.
func (a *Arena) At(r Ref) unsafe.Pointer {
	return unsafe.Add(a.memory[r>>placeBits], int(r&placeMask)*unit)
}

// Size returns how many bytes a block has, which may be more than were asked for.
func (a *Arena) Size(r Ref) int { return a.pages[r>>placeBits].size }

// Prefetch starts to fetch the first bytes of a block, if there is one.
func (a *Arena) Prefetch(r Ref, bytes int) {
	if r != 0 {
		prefetch.Bytes((*byte)(a.At(r)), uintptr(bytes))
	}
}

// Alloc returns a block of at least that many bytes, which is more than none, and its size. They are not cleared.
func (a *Arena) Alloc(size int) (Ref, int) {
	if size > largeBytes {
		return a.allocLarge(size)
	}
	class, size := classOf(size)
	number := a.open[class]
	if number == 0 {
		number = a.addPage(a.pageMemory(), page{size: size, class: uint8(class), room: uint16(pageBytes / size), free: noPlace})
		a.link(number)
	}
	p := &a.pages[number]
	r := Ref(number << placeBits)
	if p.free != noPlace {
		r |= Ref(p.free)
		p.free = *(*uint16)(a.At(r))
	} else {
		r |= Ref(p.fresh)
		p.fresh += uint16(uint(size) / unit)
	}
	p.live++
	p.room--
	if p.room == 0 {
		a.unlink(number)
	}
	a.spoil(r)
	return r, size
}

func (a *Arena) allocLarge(size int) (Ref, int) {
	words := make([]uint64, (size+unit-1)/unit)
	return Ref(a.addPage(unsafe.Pointer(&words[0]), page{size: len(words) * unit}) << placeBits), len(words) * unit
}

// Free takes a block back, and returns its size.
func (a *Arena) Free(r Ref) int {
	number := uint32(r >> placeBits)
	p := &a.pages[number]
	a.spoil(r)
	if p.size > largeBytes {
		a.removePage(number)
		return p.size
	}
	*(*uint16)(a.At(r)), p.free = p.free, uint16(r&placeMask)
	p.live--
	p.room++
	switch {
	case p.room == 1:
		a.link(number)
	case p.live == 0 && p.prev|p.next != 0: // the last open page stays, or one block could take and give a page by turns
		a.unlink(number)
		a.keepSpare(a.memory[number])
		a.removePage(number)
	}
	return p.size
}

// spoil fills a block with nonsense in a build with the race detector, so that tests notice a use of one that is free.
func (a *Arena) spoil(r Ref) {
	if checked {
		block := unsafe.Slice((*byte)(a.At(r)), a.Size(r))
		for i := range block {
			block[i] = 0xa5
		}
	}
}

// link makes a page the first of the open ones of its size.
func (a *Arena) link(number uint32) {
	p := &a.pages[number]
	p.prev, p.next = 0, a.open[p.class]
	a.pages[p.next].prev, a.open[p.class] = number, number
}

func (a *Arena) unlink(number uint32) {
	p := &a.pages[number]
	a.pages[p.next].prev = p.prev
	if p.prev == 0 {
		a.open[p.class] = p.next
	} else {
		a.pages[p.prev].next = p.next
	}
}

func (a *Arena) addPage(memory unsafe.Pointer, p page) uint32 {
	if len(a.pages) == 0 { // number 0 stands for none
		a.memory, a.pages = append(a.memory, nil), append(a.pages, page{})
	}
	last := len(a.vacant) - 1
	if last < 0 {
		a.memory, a.pages = append(a.memory, memory), append(a.pages, p)
		return uint32(len(a.pages) - 1)
	}
	number := a.vacant[last]
	a.memory[number], a.pages[number], a.vacant = memory, p, a.vacant[:last]
	return number
}

func (a *Arena) removePage(number uint32) {
	a.memory[number], a.vacant = nil, append(a.vacant, number)
}

func (a *Arena) pageMemory() unsafe.Pointer {
	last := len(a.spare) - 1
	if last < 0 {
		return unsafe.Pointer(new([pageBytes / unit]uint64))
	}
	memory := a.spare[last]
	a.spare[last], a.spare = nil, a.spare[:last]
	return memory
}

// keepSpare keeps the memory of an empty page, and lets go of what is then too much for the pages in use.
func (a *Arena) keepSpare(memory unsafe.Pointer) {
	a.spare = append(a.spare, memory)
	if enough := fewSpares + a.Pages()/16; len(a.spare) > enough {
		clear(a.spare[enough:])
		a.spare = a.spare[:enough]
	}
}
