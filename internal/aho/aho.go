// Package aho finds which of many words occur in a text, in one pass, after Aho and Corasick.
//
// The words make a trie, whose nodes are the states. After each byte of the text, the state is the longest
// beginning of a word that ends there. Where a state has no child for the next byte, the search falls back to the
// state of its longest proper suffix, and tries again. A search takes time in step with the text and the number
// of different words found, however many words there are.
//
// States are numbered breadth first. So a state's children are neighbours, and the shallow states, in which a search
// spends nearly all its time, come first. Those have a row with the next state for each byte, fallbacks included.
// The rows take at most 4 MiB, and each state takes 13 bytes.
package aho

import (
	"bytes"
	"math"
	"slices"
)

// An Automaton searches for a set of words. It never changes, so goroutines may share it.
type Automaton struct {
	states []state // and one more, at which the last one's children end
	labels []byte  // for each state, the byte that leads to it
	ending bitset  // the states at which a word ends, which is quicker to read than they are
	// shorter has, for each word, the longest other one that it ends with.
	shorter []int32

	columns [256]uint16 // the bytes that are in no word share column 0
	width   int
	rows    []uint16
	dense   int32 // the number of states that have a row
}

type state struct {
	children int32 // the first
	fallback int32
	word     int32 // the longest that ends here
}

const (
	root     = 0
	none     = -1
	maxCells = 2 << 20 // of all rows
)

// New returns the automaton of some words, which are sorted and distinct.
func New(words []string) *Automaton { return build(words, maxCells) }

func build(words []string, cells int) *Automaton {
	a := &Automaton{shorter: make([]int32, len(words)), width: 1}
	a.growTrie(words)
	for _, label := range a.labels[1:] {
		if a.columns[label] == 0 {
			a.columns[label] = uint16(a.width)
			a.width++
		}
	}
	// A row holds only children of states with rows, so their numbers decide how many states can have one.
	a.dense = 1
	for int(a.dense) < min(len(a.labels), cells/a.width) && a.states[a.dense+1].children <= math.MaxUint16 {
		a.dense++
	}
	a.rows = make([]uint16, int(a.dense)*a.width)
	a.ending = newBitset(len(a.labels))
	for s := range int32(len(a.labels)) {
		a.link(s)
	}
	return a
}

// growTrie makes the states, a level at a time. The words that begin with one state's text are neighbours.
func (a *Automaton) growTrie(words []string) {
	type span struct{ from, to int }
	size := countStates(words)
	a.states, a.labels = make([]state, 0, size+1), make([]byte, 1, size)
	level, next := []span{{0, len(words)}}, []span(nil)
	for depth := 0; len(level) > 0; depth++ {
		for _, below := range level {
			s := state{children: int32(len(a.labels)), word: none}
			if below.from < below.to && len(words[below.from]) == depth {
				s.word = int32(below.from)
				below.from++
			}
			a.states = append(a.states, s)
			for from, to := below.from, below.from; from < below.to; from = to {
				for to < below.to && words[to][depth] == words[from][depth] {
					to++
				}
				a.labels = append(a.labels, words[from][depth])
				next = append(next, span{from, to})
			}
		}
		level, next = next, level[:0]
	}
	a.states = append(a.states, state{children: int32(len(a.labels))})
}

func countStates(words []string) int {
	count, previous := 1, ""
	for _, word := range words {
		count += len(word) - Shared(previous, word)
		previous = word
	}
	return count
}

// Shared returns the length of the prefix that two words have in common, and so the depth at which they part.
func Shared(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// link completes a state whose fallback is known, and finds the fallbacks of its children.
// It reads only shallower states, which are complete.
func (a *Automaton) link(s int32) {
	this, inherited := &a.states[s], int32(none)
	if s != root {
		inherited = a.states[this.fallback].word
	}
	if this.word == none {
		this.word = inherited
	} else {
		a.shorter[this.word] = inherited
	}
	if this.word != none {
		a.ending.add(s)
	}
	if s < a.dense {
		copy(a.row(s), a.row(this.fallback))
	}
	for child := this.children; child < a.states[s+1].children; child++ {
		if s != root {
			a.states[child].fallback = a.next(this.fallback, a.labels[child])
		}
		if s < a.dense {
			a.row(s)[a.columns[a.labels[child]]] = uint16(child)
		}
	}
}

func (a *Automaton) row(s int32) []uint16 { return a.rows[int(s)*a.width:][:a.width] }

// next returns the state after a byte.
func (a *Automaton) next(s int32, b byte) int32 {
	for ; s >= a.dense; s = a.states[s].fallback {
		first := a.states[s].children
		if i := bytes.IndexByte(a.labels[first:a.states[s+1].children], b); i >= 0 {
			return first + int32(i)
		}
	}
	return int32(a.row(s)[a.columns[b]])
}

// Search leaves in found the places, among the automaton's words, of those that occur in the text.
func (a *Automaton) Search(text []byte, found *Set) {
	found.Reset(len(a.shorter))
	s := int32(root)
	a.collect(s, found) // the empty word
	rows, width, dense, ending := a.rows, a.width, a.dense, a.ending
	for _, b := range text {
		if s < dense {
			s = int32(rows[int(s)*width+int(a.columns[b])])
		} else {
			s = a.next(s, b)
		}
		if ending.has(s) {
			a.collect(s, found)
		}
	}
}

// collect adds the words that end at a state. One that was found before has brought the shorter ones with it.
func (a *Automaton) collect(s int32, found *Set) {
	word := a.states[s].word
	for word != none && found.Add(word) {
		word = a.shorter[word]
	}
}

// A Set holds small numbers, and is emptied in time that depends only on how many. It allocates only to grow.
type Set struct {
	Members []int32 // as they were added; the caller may reorder them
	bits    bitset
}

// Reset empties the set, and makes room for the numbers below limit.
func (s *Set) Reset(limit int) {
	for _, n := range s.Members {
		s.bits[n/64] = 0
	}
	s.Members = s.Members[:0]
	if limit > 64*len(s.bits) {
		s.bits = newBitset(limit)
	}
}

// Add adds a number, and reports whether it is new.
func (s *Set) Add(n int32) bool {
	if s.bits.has(n) {
		return false
	}
	s.bits.add(n)
	s.Members = append(s.Members, n)
	return true
}

// AddAll adds some numbers.
func (s *Set) AddAll(numbers []int32) {
	for _, n := range numbers {
		s.Add(n)
	}
}

// Sorted returns the members in ascending order.
func (s *Set) Sorted() []int32 {
	slices.Sort(s.Members)
	return s.Members
}

type bitset []uint64

func newBitset(limit int) bitset { return make(bitset, limit/64+1) }

func (b bitset) has(n int32) bool { return b[uint32(n)/64]&(1<<(uint32(n)%64)) != 0 }
func (b bitset) add(n int32)      { b[uint32(n)/64] |= 1 << (uint32(n) % 64) }
