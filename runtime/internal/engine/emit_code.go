package engine

import (
	"slices"

	"cep/compiler/eval"
	"cep/compiler/network"
)

// emitCode is what completes an emitted event of one type, and sends it on.
type emitCode struct {
	computed []computedField
	required []int // the fields that must have a value
	isRead   bool  // by some rule or table
	shortcut *shortcut
}

// A shortcut is the inputs of a type that needs no routing: they all take every event, in one stage and by one key.
// The plan puts them in an emitter's own stage only if the event keeps the emitter's key, so its hash is known too.
type shortcut struct {
	stage  int
	key    []int
	inputs []int32
}

// findShortcut returns the shortcut to all of a type's alpha nodes, or nil if there is none.
func (p *Program) findShortcut(alphas []alpha) *shortcut {
	var inputs []int32
	for _, a := range alphas {
		if len(a.tests) > 0 {
			return nil
		}
		inputs = append(inputs, a.inputs...)
	}
	if len(inputs) == 0 {
		return nil
	}
	first := &p.inputs[inputs[0]]
	for _, i := range inputs {
		if in := &p.inputs[i]; !in.hashed || in.Stage != first.Stage || in.keying != first.keying {
			return nil
		}
	}
	slices.Sort(inputs)
	return &shortcut{first.Stage, first.key, inputs}
}

type computedField struct {
	index   int
	compute eval.Func
}

func compileEmits(typ *network.EventType, c *eval.Compiler) (code emitCode) {
	if typ.Inferred {
		return code
	}
	for i, field := range typ.Fields {
		if field.Computed != nil {
			code.computed = append(code.computed, computedField{i, c.Func(field.Computed)})
		}
	}
	for i, field := range typ.Record.Fields {
		if !field.Type.Optional {
			code.required = append(code.required, i)
		}
	}
	return code
}
