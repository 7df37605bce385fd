package eval

import (
	"cep/compiler/network"
	"cep/internal/loose"
	"cep/lang/value"
	"cep/stdlib"
)

func (c *Compiler) field(e *network.Expr) Func {
	i, record := e.Index, e.Args[0]
	switch source := record.Index; record.Op {
	case network.OpThis:
		return func(env *Env) value.Value { return env.This.Field(i) }
	case network.OpItem:
		return func(env *Env) value.Value { return env.Item.Field(i) }
	case network.OpEvent:
		return func(env *Env) value.Value { return env.Events[source].Field(i) }
	}
	of := c.Func(record)
	return func(env *Env) value.Value { return of(env).Field(i) }
}

func (c *Compiler) index(e *network.Expr) Func {
	if e.Args[0].Type.Kind == value.JSON {
		return c.jsonPart(e)
	}
	container, index := c.Func(e.Args[0]), c.Func(e.Args[1])
	if e.Args[0].Type.Kind == value.Map {
		return func(env *Env) (found value.Value) {
			if entries, key := container(env), index(env); !key.IsMissing() {
				found, _ = entries.Lookup(key.Str())
			}
			return found
		}
	}
	return func(env *Env) value.Value {
		elems, i := container(env).Elems(), index(env)
		if i.IsMissing() || uint64(i.Int()) >= uint64(len(elems)) {
			return missing
		}
		return elems[i.Int()]
	}
}

// constants returns the values of expressions, if they are all constants.
func constants(exprs []*network.Expr) ([]value.Value, bool) {
	values := make([]value.Value, len(exprs))
	for i, e := range exprs {
		if e.Op != network.OpConst {
			return nil, false
		}
		values[i] = e.Value
	}
	return values, true
}

// compound compiles a list or a record.
func (c *Compiler) compound(e *network.Expr, build func([]value.Value) value.Value, spelling string) Func {
	if values, ok := constants(e.Args); ok && Size(build(values)) <= stdlib.MaxSize {
		return constant(build(values))
	}
	parts := c.operands(e)
	return func(env *Env) value.Value {
		list := sizedList{elems: make([]value.Value, 0, len(parts))}
		for _, part := range parts {
			if !list.add(part(env)) {
				return env.fail(spelling, stdlib.ErrTooLarge)
			}
		}
		return build(list.elems)
	}
}

// A sizedList is the parts of a list or a record that is being built, held to stdlib.MaxSize.
// Parts that share memory count each time, since they are copied, compared and printed each time.
//
// A json counts by its canonical text, as its spelling changes in a checkpoint. That takes reading it,
// so it is done only once the spelling that it has now is large enough to matter.
type sizedList struct {
	elems    []value.Value
	rough    int // the bytes of all
	exact    int // the canonical bytes of the first few
	measured int // how many those are
}

// add reports whether the list is still small enough.
func (l *sizedList) add(v value.Value) bool {
	l.elems = append(l.elems, v)
	l.rough += v.Size()
	if l.rough > stdlib.MaxSize/loose.MaxGrowth {
		for ; l.measured < len(l.elems); l.measured++ {
			l.exact += Size(l.elems[l.measured])
		}
	}
	return !l.tooLarge()
}

func (l *sizedList) tooLarge() bool { return l.exact > stdlib.MaxSize }

// Size returns the bytes that a value counts for against a limit, which do not depend on how a json is spelled.
func Size(v value.Value) int {
	size := missing.Size()
	switch v.Kind() {
	case value.JSON:
		return size + loose.CanonicalLen(v.Str())
	case value.List, value.Map, value.Record:
		for _, elem := range v.Elems() {
			size += Size(elem)
		}
		return size
	}
	return v.Size()
}

// usualText is room for most texts, so that making one allocates once.
const usualText = 64

// text compiles "a ${b}". A missing part shows as null: one absent detail should not cost the whole message.
func (c *Compiler) text(e *network.Expr) Func {
	parts := c.operands(e)
	return func(env *Env) value.Value {
		text := make([]byte, 0, usualText)
		for i, part := range parts {
			text = value.AppendText(text, part(env), e.Args[i].Type)
			if len(text) > stdlib.MaxSize {
				return env.fail("${…}", stdlib.ErrTooLarge)
			}
		}
		return value.Borrow(text)
	}
}
