package stdlib

import (
	"slices"
	"sync"

	"cep/internal/pattern"
	"cep/lang/value"
)

// minIndexed is about the length from which a list of patterns is quicker to search than to try in turn.
const minIndexed = 12

// A matcher tells whether a text fits one pattern.
type matcher interface{ Match(text string) bool }

// A textTest is a function of a text and a pattern, or a list of them of which any may hold.
type textTest struct {
	form    pattern.Form
	compile func(string) (matcher, error)
	// plain, if it is set, takes the place of compile for patterns that need no preparing.
	plain func(text, part string) bool
}

func (t textTest) signatures(name string) []Signature {
	one := param(name, stringType)
	if t.plain == nil {
		one = prepared(name, t.compile)
	}
	return []Signature{
		total(boolType, t.testOne, subjectText, one),
		total(boolType, t.testAny, subjectText, listOf(one, t.prepareList)),
	}
}

func (t textTest) testOne(c *Call) value.Value {
	if t.plain != nil {
		return value.OfBool(t.plain(c.Args[0].Str(), c.Args[1].Str()))
	}
	return value.OfBool(c.Prepared[1].(matcher).Match(c.Args[0].Str()))
}

func (t textTest) testAny(c *Call) value.Value {
	text := c.Args[0].Str()
	switch list := c.Prepared[1].(type) {
	case *indexedList:
		return value.OfBool(list.match(text))
	case []any:
		return value.OfBool(slices.ContainsFunc(list, func(m any) bool { return m.(matcher).Match(text) }))
	}
	return value.OfBool(slices.ContainsFunc(c.Args[1].Elems(), func(part value.Value) bool {
		return !part.IsMissing() && t.plain(text, part.Str())
	}))
}

func (t textTest) prepareList(items []string, matchers []any) any {
	if len(items) < minIndexed {
		if t.plain != nil {
			return nil
		}
		return matchers
	}
	list := &indexedList{index: sync.OnceValue(func() *pattern.Index {
		entries := make([]pattern.Entry, len(items))
		for i, item := range items {
			entries[i] = pattern.Entry{Pattern: t.form.Read(item), Number: int32(i)}
		}
		return pattern.NewIndex(entries)
	})}
	list.fits = func(text string, item int32) bool {
		if t.plain != nil {
			return t.plain(text, items[item])
		}
		return matchers[item].(matcher).Match(text)
	}
	return list
}

// An indexedList is a long, constant list of patterns, of which only those that a text might match are tried.
type indexedList struct {
	index func() *pattern.Index // made on first use, which the alpha nodes spare most lists
	fits  func(text string, item int32) bool
}

var scratches = sync.Pool{New: func() any { return new(pattern.Scratch) }}

func (l *indexedList) match(text string) bool {
	scratch := scratches.Get().(*pattern.Scratch)
	defer scratches.Put(scratch)
	return slices.ContainsFunc(l.index().Search(text, scratch), func(item int32) bool { return l.fits(text, item) })
}
