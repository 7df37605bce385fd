package eval

import (
	"maps"
	"slices"
	"unsafe"

	"cep/compiler/network"
	"cep/internal/loose"
	"cep/lang/value"
)

// A memo is what one expression has learnt of the long json or list that it last searched. Without it, each of these
// would go through the whole of one for every item:
//
//	i.n > d.limit for i in d.items
//	v != before[k] for k, v in after
//	x in ys for x in xs
//
// The value is known by its address, which holds only until the loops end, as it may be borrowed.
// A memo changes no result and no count of steps.
type memo struct {
	address  unsafe.Pointer
	size     int
	searches int

	question, answer value.Value // of the last search

	// Indexes, of which one is made once there have been many searches.
	members  map[string]string
	elements []string
	contains Test
}

const (
	longText   = 256 // bytes that take longer to search than a memo does to find
	longList   = 32  // items that do
	indexAfter = 8   // searches, which together cost about what an index does
)

// memoOf returns an expression's memo, which is blank if it was last about another value.
func (env *Env) memoOf(e *network.Expr, address unsafe.Pointer, size int) *memo {
	m := env.memos[e]
	if m == nil {
		if env.memos == nil {
			env.memos = map[*network.Expr]*memo{}
		}
		m = new(memo)
		env.memos[e] = m
	}
	if m.address != address || m.size != size {
		*m = memo{address: address, size: size}
	}
	return m
}

// jsonMemo returns nil where a memo would not pay.
func (env *Env) jsonMemo(e *network.Expr, text string) *memo {
	if len(env.vars) == 0 || len(text) < longText {
		return nil
	}
	return env.memoOf(e, unsafe.Pointer(unsafe.StringData(text)), len(text))
}

// part is partOf for an expression that may be in a loop.
func (env *Env) part(e *network.Expr, text string, at value.Value) value.Value {
	m := env.jsonMemo(e, text)
	if m == nil {
		return partOf(text, at)
	}
	if !value.Equal(m.question, at) {
		m.question, m.answer = at, m.search(text, at)
	}
	return m.answer
}

func (m *memo) search(text string, at value.Value) value.Value {
	m.searches++
	switch {
	case m.searches <= indexAfter:
		return partOf(text, at)
	case at.Kind() == value.String:
		if m.members == nil {
			m.members = maps.Collect(loose.Members(text))
		}
		return value.OfJSON(m.members[at.Str()])
	case at.Kind() == value.Int && loose.Type(text) == "array":
		if m.elements == nil {
			m.elements = slices.AppendSeq([]string{}, loose.Items(text))
		}
		if i := at.Int(); i >= 0 && i < int64(len(m.elements)) {
			return value.OfJSON(m.elements[i])
		}
	}
	return missing
}

// length is len of a json that is not missing.
func (env *Env) length(e *network.Expr, text string) value.Value {
	m := env.jsonMemo(e, text)
	if m == nil {
		return value.OfInt(int64(loose.Len(text)))
	}
	if m.answer.IsMissing() {
		m.answer = value.OfInt(int64(loose.Len(text)))
	}
	return m.answer
}

// listed reports whether a value is among the items that an expression gave.
func (env *Env) listed(e *network.Expr, items []value.Value, v value.Value) bool {
	if len(env.vars) > 0 && len(items) >= longList && v.Kind().IsScalar() {
		m := env.memoOf(e, unsafe.Pointer(&items[0]), len(items))
		m.question = v
		m.searches++
		if m.searches == indexAfter {
			m.contains = inSet(func(*Env) value.Value { return m.question }, v.Kind(), slices.Clone(items))
		}
		if m.contains != nil {
			return m.contains(env)
		}
	}
	return slices.ContainsFunc(items, func(item value.Value) bool { return value.Equal(v, item) })
}
