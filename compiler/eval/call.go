package eval

import (
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/lang/value"
	"cep/stdlib"
)

// A bodyUse names a function's body, which is compiled once for calls in loops and once for others.
type bodyUse struct {
	function int
	inLoop   bool
}

// apply compiles a call of a function that the program declares.
func (c *Compiler) apply(e *network.Expr) Func {
	declared, args := c.program.Funcs[e.Index], c.funcs(e.Args)
	use := bodyUse{e.Index, c.inLoop}
	body := c.bodies[use]
	if body == nil {
		body = c.Func(declared.Body)
		c.bodies[use] = body
	}
	return func(env *Env) value.Value {
		caller, base := env.frame, env.push(args)
		for i, param := range declared.Params {
			if !param.Optional && env.stack[base+i].IsMissing() {
				env.stack = env.stack[:base]
				return missing
			}
		}
		env.frame = base
		result := body(env)
		env.frame, env.stack = caller, env.stack[:base]
		return result
	}
}

// A callSite is one call of a library function.
type callSite struct {
	name      string
	signature *stdlib.Signature
	args      []Func
	types     []*value.Type
	prepared  []any // for the constant arguments
	varying   []int // the arguments that have to be prepared at each call
}

func (c *Compiler) call(e *network.Expr) Func {
	function := c.library.Lookup(e.Name)
	if function == nil {
		return c.refuse("the program calls %s, which is not in this library", e.Name)
	}
	site := &callSite{name: e.Name, args: c.operands(e), prepared: make([]any, len(e.Args))}
	for _, arg := range e.Args {
		site.types = append(site.types, arg.Type)
	}
	fitting := slices.IndexFunc(function.Signatures, func(s stdlib.Signature) bool { return s.Takes(site.types) })
	if fitting < 0 || !network.Assignable(function.Signatures[fitting].ResultType(site.types), e.Type) {
		return c.refuse("the program calls %s with %v for a %s, but this library's has no such signature", e.Name, site.types, e.Type)
	}
	site.signature = &function.Signatures[fitting]
	for i, param := range site.signature.Params {
		switch arg := e.Args[i]; {
		case arg.Op == network.OpConst:
			var err error
			if site.prepared[i], err = param.PrepareConstant(arg.Value); err != nil {
				return c.refuse("the %s of %s: %w", param.Name, e.Name, err)
			}
		case param.Prepare != nil:
			site.varying = append(site.varying, i)
		}
	}
	return site.evaluate
}

func (s *callSite) evaluate(env *Env) value.Value {
	base := env.push(s.args)
	args := env.stack[base:]
	env.stack = env.stack[:base] // a library function evaluates nothing, so args stay as they are
	if anyMissing(args) {
		return missing
	}
	env.call.Args, env.call.Types, env.call.Prepared = args, s.types, s.prepared
	if len(s.varying) > 0 {
		var err error
		if env.call.Prepared, err = env.prepared.forCall(s, args); err != nil {
			return env.fail(s.name, err)
		}
	}
	result, err := s.signature.Run(&env.call)
	if err != nil {
		return env.fail(s.name, err)
	}
	return result
}

// These bound the memory for patterns and the like that come from events or tables.
// Beyond either the cache starts again, which costs time and changes no result.
const (
	maxPrepared      = 1024
	maxPreparedBytes = 256 << 10 // of their texts
	longLists        = 4         // times the longest text so far is allowed too, since one list may exceed the bound by itself
)

// A preparedCache remembers the prepared forms of arguments that are not constants.
type preparedCache struct {
	known    map[preparedKey]preparedForm
	bytes    int
	longest  int
	current  []any
	spelling []byte // of the list at hand
}

type preparedKey struct {
	param *stdlib.Param
	text  string
}

type preparedForm struct {
	form any
	err  error
}

func (c *preparedCache) forCall(s *callSite, args []value.Value) ([]any, error) {
	c.current = append(c.current[:0], s.prepared...)
	for _, i := range s.varying {
		prepare := c.text
		if args[i].Kind() == value.List {
			prepare = c.list
		}
		var err error
		if c.current[i], err = prepare(&s.signature.Params[i], args[i]); err != nil {
			return nil, err
		}
	}
	return c.current, nil
}

func (c *preparedCache) text(param *stdlib.Param, text value.Value) (any, error) {
	prepared, ok := c.known[preparedKey{param, text.Str()}]
	if !ok {
		own := strings.Clone(text.Str())
		prepared.form, prepared.err = param.Prepare(own)
		c.remember(preparedKey{param, own}, prepared)
	}
	return prepared.form, prepared.err
}

// list remembers a list as a whole, so that a long one in a table's row is one entry, and is prepared once.
func (c *preparedCache) list(param *stdlib.Param, list value.Value) (any, error) {
	c.spelling = value.Append(c.spelling[:0], list)
	prepared, ok := c.known[preparedKey{param, value.Borrow(c.spelling).Str()}]
	if !ok {
		prepared.form, prepared.err = param.PrepareConstant(list.Clone())
		c.remember(preparedKey{param, string(c.spelling)}, prepared)
	}
	return prepared.form, prepared.err
}

func (c *preparedCache) remember(key preparedKey, prepared preparedForm) {
	if c.known == nil || len(c.known) == maxPrepared || c.bytes > maxPreparedBytes+longLists*c.longest {
		c.known, c.bytes = map[preparedKey]preparedForm{}, 0
	}
	c.known[key] = prepared
	c.bytes, c.longest = c.bytes+len(key.text), max(c.longest, len(key.text))
}
