package stdlib

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"
)

// An automaton tells whether a pattern matches, with one lookup for each character. It is a lazy DFA, as in RE2.
//
// Package regexp runs an NFA: it follows all the threads through a pattern side by side, which takes tens of
// nanoseconds a character and more for a long pattern. Here each set of threads that occurs becomes a state, and the
// move from a state on a character is worked out once, when a text first needs it. Some patterns have exponentially
// many states, so they have a budget. A text that would go beyond it is left to regexp, which changes the time and
// never the answer.
type automaton struct {
	program  *syntax.Prog
	anchored bool // a match can begin only where the text does
	start    *state

	// Characters that the pattern cannot tell apart form a class, and share their moves.
	firsts  []rune // of each class, ascending; the first class is the end of the text
	ofASCII [utf8.RuneSelf]uint8

	building sync.Mutex
	states   map[string]*state
	budget   int // bytes left for new states
}

type state struct {
	steps    []uint32 // of the program: where the threads are now
	previous rune     // stands for the last character, as far as ^ and \b care
	moves    []atomic.Pointer[state]
}

// The two states that end a search have no moves.
var matched, failed = new(state), new(state)

const (
	noCharacter = -1 // before and after the text, as package syntax has it
	// The budget grows with the pattern, since a list of words needs about a state for each letter.
	baseBudget, budgetPerStep = 128 << 10, 1 << 10
)

func newAutomaton(program *syntax.Prog) *automaton {
	a := &automaton{
		program:  program,
		anchored: program.StartCond()&syntax.EmptyBeginText != 0,
		firsts:   classes(program),
		states:   map[string]*state{},
		budget:   baseBudget + budgetPerStep*len(program.Inst),
	}
	for r := range a.ofASCII {
		a.ofASCII[r] = uint8(a.classOf(rune(r)))
	}
	a.start = a.intern(nil, noCharacter)
	return a
}

// classes returns the characters at which the program's treatment of characters may change.
func classes(program *syntax.Prog) []rune {
	firsts := []rune{noCharacter, 0, '\n', '\n' + 1, '0', '9' + 1, 'A', 'Z' + 1, '_', '_' + 1, 'a', 'z' + 1}
	seen := map[*rune]bool{} // a repeated class is one slice, many times
	for _, step := range program.Inst {
		if len(step.Rune) == 0 || seen[&step.Rune[0]] && len(step.Rune) > 1 {
			continue
		}
		seen[&step.Rune[0]] = true
		if r := step.Rune[0]; len(step.Rune) == 1 {
			firsts = append(firsts, r, r+1)
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				firsts = append(firsts, other, other+1)
			}
		}
		for i := 1; i < len(step.Rune); i += 2 {
			firsts = append(firsts, step.Rune[i-1], step.Rune[i]+1)
		}
	}
	slices.Sort(firsts)
	return slices.Clone(slices.Compact(firsts))
}

func (a *automaton) classOf(r rune) int {
	class, found := slices.BinarySearch(a.firsts, r)
	if !found {
		class--
	}
	return class
}

// match reports whether the pattern matches in the text, and whether that could be found within the budget.
func (a *automaton) match(text string) (matches, known bool) {
	current := a.start
	for at := 0; current != nil && current.moves != nil; {
		class := 0
		if at < len(text) {
			if b := text[at]; b < utf8.RuneSelf {
				class, at = int(a.ofASCII[b]), at+1
			} else {
				r, width := utf8.DecodeRuneInString(text[at:])
				class, at = a.classOf(r), at+width
			}
		}
		next := current.moves[class].Load()
		if next == nil {
			next = a.learn(current, class)
		}
		current = next
	}
	return current == matched, current != nil
}

// learn works out and records a move. It returns nil once the budget is spent.
func (a *automaton) learn(from *state, class int) *state {
	a.building.Lock()
	defer a.building.Unlock()
	if a.budget < 0 {
		return nil
	}
	r := a.firsts[class]
	steps, found := a.advance(from, r)
	next := matched
	switch {
	case found:
	case r == noCharacter || a.anchored && len(steps) == 0:
		next = failed
	case r == '\n':
		next = a.intern(steps, '\n')
	case syntax.IsWordChar(r):
		next = a.intern(steps, 'a')
	default:
		next = a.intern(steps, ' ')
	}
	from.moves[class].Store(next)
	return next
}

// advance returns where the threads of a state, and one that begins here, are after r, or that one matches before r.
func (a *automaton) advance(from *state, r rune) (steps []uint32, found bool) {
	visited := make([]bool, len(a.program.Inst))
	pending := append(slices.Clone(from.steps), uint32(a.program.Start))
	for len(pending) > 0 {
		at := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if visited[at] {
			continue
		}
		visited[at] = true
		switch step := &a.program.Inst[at]; step.Op {
		case syntax.InstMatch:
			return nil, true
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, step.Out, step.Arg)
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, step.Out)
		case syntax.InstEmptyWidth:
			if step.MatchEmptyWidth(from.previous, r) {
				pending = append(pending, step.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if step.MatchRune(r) {
				steps = append(steps, step.Out)
			}
		}
	}
	slices.Sort(steps)
	return slices.Compact(steps), false
}

// intern returns the one state with these contents.
func (a *automaton) intern(steps []uint32, previous rune) *state {
	key := []byte{byte(previous)}
	for _, step := range steps {
		key = binary.LittleEndian.AppendUint32(key, step)
	}
	s := a.states[string(key)]
	if s == nil {
		s = &state{steps, previous, make([]atomic.Pointer[state], len(a.firsts))}
		a.states[string(key)] = s
		a.budget -= 8*len(s.moves) + len(key) + 4*cap(steps) + 100
	}
	return s
}
