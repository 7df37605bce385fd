package recall

import (
	"cep/compiler/network"
	"cep/internal/wire"
)

// Meaning returns a text that is the same for expressions of two programs if they give the same for the same events.
// Fields, states and tables go in by name, and functions by their bodies. An expression may be nil.
func Meaning(p *network.Program, exprs ...*network.Expr) string {
	m := meaning{program: p, written: map[int]int{}}
	for _, e := range exprs {
		m.Bool(e != nil)
		e.Walk(m.node)
	}
	return string(m.Buf)
}

type meaning struct {
	wire.Writer
	program *network.Program
	written map[int]int // for each function, how many were written before it. Calls of calls would else multiply
}

func (m *meaning) node(e *network.Expr) {
	m.Len(int(e.Op))
	m.Len(int(e.Type.Kind))
	m.Len(len(e.Args))
	m.Value(e.Value)
	switch e.Op {
	case network.OpField:
		m.Text(e.Args[0].Type.Fields[e.Index].Name)
	case network.OpState:
		m.Text(m.program.States[e.Index].Name)
	case network.OpRow:
		m.Text(m.program.Tables[e.Index].Name)
	case network.OpApply:
		m.function(e.Index)
	case network.OpRecord:
		m.Text(e.Type.String())
	case network.OpFor, network.OpVar: // a variable may be renamed
		m.Len(e.Index)
	case network.OpPrev: // and so may a type, whose place among the others means nothing
	default:
		m.Int(int64(e.Index))
		m.Text(e.Name)
	}
}

func (m *meaning) function(index int) {
	number, known := m.written[index]
	m.Bool(known)
	if known {
		m.Len(number)
		return
	}
	m.written[index] = len(m.written)
	f := m.program.Funcs[index]
	for _, param := range f.Params {
		m.Bool(param.Optional)
	}
	f.Body.Walk(m.node)
}
