package check

import (
	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
)

// These limits concern compiling alone. Those on what a program may do are in package network.
const (
	// maxConstantWords bounds one constant, in values and 8-byte words of text: a list of 200,000 addresses fits.
	maxConstantWords = 1_000_000
	// maxProgramWords bounds the constants, counted at each use, and the steps spent on working them out.
	maxProgramWords = 20_000_000

	// maxWrittenOut bounds the steps of a function that is copied into each rule that calls it.
	maxWrittenOut = 20_000

	// maxFields keeps finding a field by its name cheap. It is above the columns that databases allow in a table.
	maxFields = 4096

	// maxDepth bounds the stack, in levels of expressions, when declarations need later ones that need later ones.
	maxDepth         = 100_000
	declarationDepth = 10 // what one declaration counts for

	// maxSuggestions is the number of errors after which no more close names are looked for: each search reads
	// every name, and nobody reads that far.
	maxSuggestions = 100
	// maxErrors is the number of errors after which expressions are passed over.
	maxErrors = 1000
)

// A budget keeps count of what the limits bound.
type budget struct {
	depth     int
	spent     int
	sizes     network.TypeSizes
	funcSteps []int // for each function, with those that it calls written out
}

// spend counts toward maxProgramWords, and reports whether there was room. Only the first lack of it is an error.
func (c *checker) spend(words int, at ast.Node) bool {
	if c.spent <= maxProgramWords && c.spent+words > maxProgramWords {
		c.report(diag.TooLarge, at, "the program's constants are too large, counted at each use").
			Helpf("put a long list in a fixed table, or use it in one function that the rules call")
	}
	c.spent += words
	return c.spent <= maxProgramWords
}

// sizeInWords returns the size of a constant, but stops counting once that is above limit.
func sizeInWords(v value.Value, limit int) int {
	switch kind := v.Kind(); {
	case kind == value.String || kind == value.JSON:
		return 1 + len(v.Str())/8
	case kind < value.List:
		return 1
	}
	size := 1
	for _, elem := range v.Elems() {
		size += sizeInWords(elem, limit-size)
		if size > limit {
			break
		}
	}
	return size
}

// bounded returns t if it is within the limits on types.
func (c *checker) bounded(t *value.Type, at ast.Node) *value.Type {
	switch s := c.sizes.Of(t); {
	case s.Depth > network.MaxTypeDepth:
		c.report(diag.TooLarge, at, "lists and records are nested more than %d deep here", network.MaxTypeDepth).
			Helpf("flatten the data; `@from` reaches into nested input")
	case s.Parts > network.MaxTypeParts:
		c.report(diag.TooLarge, at, "this type has more than %d parts when written out", network.MaxTypeParts).
			Helpf("keep only the fields that are needed")
	default:
		return t
	}
	return nil
}

// checkCascades reports the rule at which, counting from the end of a chain, too much first follows from one firing.
func (c *checker) checkCascades() {
	for _, cascade := range c.program.Cascades() {
		r, _ := c.rules.lookup(cascade.Rule.Name)
		switch {
		case cascade.Actions > network.MaxCascade:
			c.report(diag.TooLarge, r.name, "one firing of `%s` could lead to more than %d actions, through the rules that read what it emits",
				r.name.Text, network.MaxCascade).
				Helpf("every filter counts as passed, so emits and readers multiply along a chain; emit once, and give each kind of event its own type")
		case cascade.Depth > network.MaxChain:
			c.report(diag.TooLarge, r.name, "`%s` starts a chain of more than %d rules that each set off the next", r.name.Text, network.MaxChain).
				Helpf("do several steps in one rule, with `let` or a `func`")
		default:
			continue
		}
		return
	}
}

// fewFields reports whether a record or an event has at most maxFields.
func (c *checker) fewFields(count int, at ast.Node) bool {
	if count > maxFields {
		c.report(diag.TooLarge, at, "%d fields are more than the %d that are allowed", count, maxFields).
			Helpf("keep only the fields that are needed; input may have others")
	}
	return count <= maxFields
}
