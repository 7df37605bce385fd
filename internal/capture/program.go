package capture

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

type operation uint8

const (
	opDone       operation = iota
	opLiteral              // the text goes on with literal
	opCount                // exactly count characters of class
	opRun                  // as many characters of class as there are, up to count, and none is given back
	opGreedy               // the same, but they are given back one by one if what follows fails
	opLazy                 // as few characters of class as will do, up to count
	opEither               // next, or else other
	opMark                 // an edge of a group that every match has, so a stale mark is always overwritten
	opMarkOrUndo           // an edge of a group that a match may lack
	opAssert               // a test of the place, such as $ or \b
)

// unbounded is the count of a repetition with no maximum, as package syntax has it.
const unbounded = -1

type step struct {
	op      operation
	place   syntax.EmptyOp
	count   int
	edge    int
	literal string
	class   *class
	next    *step
	other   *step

	first    byteSet // the bytes at which the way from here may succeed
	hasFirst bool
}

// A program is a pattern as a graph of steps, with what is known of where a match can start.
type program struct {
	start    *step
	steps    []*step
	anchored bool   // a match starts where the text does
	prefix   string // a match starts with it
	needed   string // a match contains it
	opening  *class // a match starts with a run of it that has no maximum

	unsupported bool
}

// newProgram returns nil for a pattern that is best left to regexp.
func newProgram(tree *syntax.Regexp) *program {
	p := new(program)
	p.start = p.compile(tree, p.add(step{op: opDone}), true)
	if p.unsupported {
		return nil
	}
	for _, s := range p.steps {
		s.findFirst()
	}
	for _, s := range p.steps {
		// In `\d+ ms`, no digit that is given back can be the space, so there is no choice to note.
		if (s.op == opGreedy || s.op == opLazy) && !s.class.first.meets(s.next.first) {
			s.op = opRun
		}
	}
	p.studyStart(tree)
	return p
}

func (p *program) add(s step) *step {
	p.steps = append(p.steps, &s)
	return &s
}

var places = map[syntax.Op]syntax.EmptyOp{
	syntax.OpBeginLine: syntax.EmptyBeginLine, syntax.OpEndLine: syntax.EmptyEndLine,
	syntax.OpBeginText: syntax.EmptyBeginText, syntax.OpEndText: syntax.EmptyEndText,
	syntax.OpWordBoundary: syntax.EmptyWordBoundary, syntax.OpNoWordBoundary: syntax.EmptyNoWordBoundary,
}

// compile returns the first of the steps that match re and go on to next. It is certain if every match passes through it.
func (p *program) compile(re *syntax.Regexp, next *step, certain bool) *step {
	switch re.Op {
	case syntax.OpEmptyMatch:
		return next
	case syntax.OpLiteral:
		return p.literal(re, next)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return p.add(step{op: opCount, count: 1, class: classOf(re), next: next})
	case syntax.OpCapture:
		op := opMarkOrUndo
		if certain {
			op = opMark
		}
		inside := p.compile(re.Sub[0], p.add(step{op: op, edge: 2*re.Cap + 1, next: next}), certain)
		return p.add(step{op: op, edge: 2 * re.Cap, next: inside})
	case syntax.OpConcat:
		for _, part := range slices.Backward(re.Sub) {
			next = p.compile(part, next, certain)
		}
		return next
	case syntax.OpAlternate:
		last := len(re.Sub) - 1
		rest := p.compile(re.Sub[last], next, false)
		for _, branch := range slices.Backward(re.Sub[:last]) {
			rest = p.add(step{op: opEither, next: p.compile(branch, next, false), other: rest})
		}
		return rest
	case syntax.OpQuest, syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		return p.repetition(re, next)
	}
	place, known := places[re.Op]
	p.unsupported = p.unsupported || !known
	return p.add(step{op: opAssert, place: place, next: next})
}

func (p *program) literal(re *syntax.Regexp, next *step) *step {
	if text := plainText(re); text != "" {
		return p.add(step{op: opLiteral, literal: text, next: next})
	}
	for _, r := range slices.Backward(re.Rune) {
		p.unsupported = p.unsupported || !utf8.ValidRune(r) // what half a surrogate pair matches depends on regexp's shortcuts
		next = p.add(step{op: opCount, count: 1, class: classOfRune(r, re.Flags), next: next})
	}
	return next
}

// plainText returns the bytes of a literal that matches just those, or else "".
func plainText(re *syntax.Regexp) string {
	if re.Op != syntax.OpLiteral || re.Flags&syntax.FoldCase != 0 || strings.ContainsRune(string(re.Rune), utf8.RuneError) {
		return ""
	}
	return string(re.Rune)
}

// bounds returns how often a repetition must and may repeat.
func bounds(re *syntax.Regexp) (least, most int) {
	switch re.Op {
	case syntax.OpQuest:
		return 0, 1
	case syntax.OpStar:
		return 0, unbounded
	case syntax.OpPlus:
		return 1, unbounded
	}
	return re.Min, re.Max
}

func (p *program) repetition(re *syntax.Regexp, next *step) *step {
	body, lazy := re.Sub[0], re.Flags&syntax.NonGreedy != 0
	least, most := bounds(re)
	if c := classOf(body); c != nil {
		return p.run(c, least, most, lazy, next)
	}
	if re.Op == syntax.OpRepeat {
		return p.compile(re.Simplify(), next, false)
	}
	choice := p.add(step{op: opEither})
	afterBody := next
	if most == unbounded {
		// How regexp leaves a loop that has taken nothing depends on the ways that it has tried before.
		p.unsupported = p.unsupported || mayBeEmpty(body)
		afterBody = choice
	}
	start := p.compile(body, afterBody, false)
	choice.next, choice.other = start, next
	if lazy {
		choice.next, choice.other = next, start
	}
	if least == 1 {
		return start
	}
	return choice
}

// run compiles a repetition of one character: first those that must come, and then those that may.
func (p *program) run(c *class, least, most int, lazy bool, next *step) *step {
	if most != least {
		optional := step{op: opGreedy, class: c, count: max(most-least, unbounded), next: next}
		if lazy {
			optional.op = opLazy
		}
		next = p.add(optional)
	}
	if least > 0 {
		next = p.add(step{op: opCount, class: c, count: least, next: next})
	}
	return next
}

func mayBeEmpty(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return false
	case syntax.OpAlternate, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(re.Sub, mayBeEmpty)
	case syntax.OpRepeat:
		return re.Min == 0 || mayBeEmpty(re.Sub[0])
	case syntax.OpConcat:
		return !slices.ContainsFunc(re.Sub, func(part *syntax.Regexp) bool { return !mayBeEmpty(part) })
	}
	return true
}

// findFirst works out s.first. It comes to an end because every loop takes a character.
func (s *step) findFirst() byteSet {
	if s.hasFirst {
		return s.first
	}
	switch s.op {
	case opDone:
		s.first = anyByte
	case opLiteral:
		s.first.add(s.literal[0])
	case opCount:
		s.first = s.class.first
	case opGreedy, opLazy:
		s.first = s.next.findFirst()
		s.first.addAll(s.class.first)
	case opEither:
		s.first = s.next.findFirst()
		s.first.addAll(s.other.findFirst())
	default:
		if s.place != syntax.EmptyEndText {
			s.first = s.next.findFirst()
		}
	}
	s.hasFirst = true
	return s.first
}

// studyStart finds what spares a search most of its attempts.
func (p *program) studyStart(tree *syntax.Regexp) {
	parts := sequence(tree)
	if len(parts) > 0 && parts[0].Op == syntax.OpBeginText {
		p.anchored, parts = true, parts[1:]
	}
	if p.anchored && p.start.place == syntax.EmptyBeginText {
		p.start = p.start.next // it is tried nowhere else
	}
	if len(parts) == 0 {
		return
	}
	p.prefix = plainText(parts[0])
	if p.prefix != "" {
		return
	}
	if first := parts[0]; first.Op == syntax.OpStar || first.Op == syntax.OpPlus {
		p.opening = classOf(first.Sub[0])
	}
	for _, part := range parts {
		if text := plainText(part); len(text) > len(p.needed) {
			p.needed = text
		}
	}
}

// sequence returns the parts that every match has, one after another.
func sequence(re *syntax.Regexp) []*syntax.Regexp {
	if re.Op != syntax.OpConcat && re.Op != syntax.OpCapture {
		return []*syntax.Regexp{re}
	}
	var parts []*syntax.Regexp
	for _, sub := range re.Sub {
		parts = append(parts, sequence(sub)...)
	}
	return parts
}
