package pattern

import (
	"slices"
	"strings"

	"cep/internal/aho"
)

// An Entry is a pattern, and the number by which an index reports it. Several may have one number.
type Entry struct {
	Pattern
	Number int32
}

// An Index finds the patterns that a text might match. It never changes, so goroutines may share it.
type Index struct {
	automaton *aho.Automaton
	numbers   []int32 // of the entries, by the word that stands for them
	starts    []int32 // for each word, and after the last, where its numbers begin
	limit     int     // beyond all numbers
}

// maxTail is how much of a literal is kept after the byte that tells it from all others. The rest would rule out
// few more texts, and costs a state for each byte.
const maxTail = 24

// A posting says that an entry is to be tried if a literal occurs.
type posting struct {
	literal string
	number  int32
}

// NewIndex returns an index of the entries.
func NewIndex(entries []Entry) *Index {
	postings := chooseLiterals(entries)
	slices.SortFunc(postings, func(a, b posting) int { return strings.Compare(a.literal, b.literal) })
	x := &Index{numbers: make([]int32, len(postings))}
	var words []string
	for i, p := range postings {
		if i == 0 || p.literal != postings[i-1].literal {
			words = append(words, p.literal)
			x.starts = append(x.starts, int32(i))
		}
		x.numbers[i], x.limit = p.number, max(x.limit, int(p.number)+1)
	}
	x.starts = append(x.starts, int32(len(postings)))
	shorten(words)
	x.automaton = aho.New(words)
	return x
}

// chooseLiterals takes one clause of each pattern. It avoids a literal that many patterns have, such as the
// first of `*powershell*-enc*`, since a text with that one would have to try them all.
func chooseLiterals(entries []Entry) []posting {
	users := make(map[string]int)
	for _, e := range entries {
		if len(e.clauses) > 1 {
			for _, literal := range slices.Concat(e.clauses...) {
				users[literal]++
			}
		}
	}
	cost := func(c clause) (sum float64) {
		for _, literal := range c {
			sum += chance(literal) * float64(users[literal])
		}
		return sum
	}
	postings := make([]posting, 0, len(entries))
	for _, e := range entries {
		for _, literal := range best(e.clauses, cost) {
			postings = append(postings, posting{literal, e.Number})
		}
	}
	return postings
}

// shorten cuts the tails of sorted, distinct words, which stay so.
func shorten(words []string) {
	withPrevious := 0
	for i, word := range words {
		withNext := 0
		if i+1 < len(words) {
			withNext = aho.Shared(word, words[i+1])
		}
		words[i] = word[:min(len(word), max(withPrevious, withNext)+1+maxTail)]
		withPrevious = withNext
	}
}

// A Scratch is room for searches. It serves one goroutine.
type Scratch struct {
	text           []byte
	words, numbers aho.Set
}

// Search returns the numbers of the patterns that the text might match, each once.
// They are good until the scratch is used again.
func (x *Index) Search(text string, s *Scratch) []int32 {
	s.text = append(appendCanonical(append(s.text[:0], begin...), text), end...)
	x.automaton.Search(s.text, &s.words)
	s.numbers.Reset(x.limit)
	for _, word := range s.words.Members {
		s.numbers.AddAll(x.numbers[x.starts[word]:x.starts[word+1]])
	}
	return s.numbers.Members
}
