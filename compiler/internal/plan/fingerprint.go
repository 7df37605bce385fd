package plan

import (
	"crypto/sha256"
	"slices"

	"cep/compiler/network"
	"cep/internal/wire"
	"cep/lang/value"
)

// fingerprint hashes the meaning of each function, state, table and rule.
//
// Checkpoints are keyed by these hashes, so what goes into them is part of the stored format. Whatever is referred to
// by its index goes in by its name and meaning: adding a rule, a type or a field leaves the others' hashes alone.
// The rules that emit what a rule reads are left out, since what it has already seen stays true when they change.
func fingerprint(net *network.Network) {
	p := printer{net: net}
	for _, f := range net.Funcs {
		for _, param := range f.Params {
			p.typ(param)
		}
		p.expr(f.Body, nil)
		p.funcs = append(p.funcs, p.sum("func"))
	}
	for i, s := range net.States {
		p.typ(s.Type)
		p.Value(s.Initial)
		p.fields(s.Key)
		p.Int(s.TTL)
		for _, rp := range net.Plans {
			if slices.Contains(rp.States, i) {
				p.placement(rp)
				break
			}
		}
		net.StatePrints = append(net.StatePrints, p.sum("state "+s.Name))
	}
	net.TablePrints = make([]network.Fingerprint, len(net.Tables))
	for _, fixed := range []bool{true, false} { // a live table may read any fixed one
		for i, t := range net.Tables {
			if t.Fixed == fixed {
				net.TablePrints[i] = p.table(t)
			}
		}
	}
	for i, rule := range net.Rules {
		p.rule(rule, net.Plans[i])
		net.Plans[i].Fingerprint = p.sum("rule " + rule.Name)
	}
}

type printer struct {
	wire.Writer
	net   *network.Network
	funcs []network.Fingerprint
}

func (p *printer) sum(name string) network.Fingerprint {
	p.Text(name)
	hash := sha256.Sum256(p.Buf)
	p.Buf = p.Buf[:0]
	return network.Fingerprint(hash[:])
}

func (p *printer) table(t *network.Table) network.Fingerprint {
	p.typ(p.net.Types[t.Type].Record)
	p.eventFields(t.Type, t.Key)
	p.Int(t.TTL)
	p.expr(t.Delete, nil)
	return p.sum("table " + t.Name)
}

func (p *printer) placement(rp *network.RulePlan) {
	p.Text(rp.Zone)
	p.Bool(rp.Pinned)
}

func (p *printer) rule(r *network.Rule, rp *network.RulePlan) {
	p.placement(rp)
	p.fields(r.Key)
	p.Len(len(r.Sources))
	for i, source := range r.Sources {
		p.source(source, rp.Sources[i].Keep)
	}
	p.Bool(r.Sequence != nil)
	if r.Sequence != nil {
		p.sequence(r.Sequence)
	}
	p.Bool(r.When != nil)
	if r.When != nil {
		p.expr(r.When.Condition, nil)
		p.Int(r.When.For)
		p.actions(r.When.Clear)
	}
	p.Len(len(r.Clauses))
	for _, clause := range r.Clauses {
		p.Bool(clause.Name == "")
		p.expr(clause.Expr, nil)
	}
	p.Int(r.Throttle)
	p.Int(r.TTL)
	p.actions(r.Actions)
}

func (p *printer) source(s *network.Source, keep []int) {
	p.eventFields(s.Type, s.Key)
	p.eventFields(s.Type, keep)
	p.expr(s.Filter, nil)
	p.Bool(s.Shared)
	p.Bool(s.Gap != nil)
	if s.Gap != nil {
		p.Int(s.Gap.Min)
		p.Int(s.Gap.Max)
	}
	p.Bool(s.Window != nil)
	if w := s.Window; w != nil {
		p.Len(int(w.Kind))
		p.Int(w.Size)
		p.Int(w.Step)
		p.Text(w.Zone)
	}
}

func (p *printer) sequence(s *network.Sequence) {
	p.Len(len(s.Steps))
	for _, step := range s.Steps {
		p.ints([]int{int(step.Mode), step.Min, step.Max})
		p.ints(step.Sources)
		p.ints(step.No)
		p.Bool(step.All)
		p.Bool(step.Many)
	}
	p.ints(s.Unless)
	p.ints(s.Reuse)
	p.Int(s.Within)
	p.actions(s.Timeout)
}

func (p *printer) actions(actions []network.Action) {
	p.Len(len(actions))
	for _, a := range actions {
		if a.Type < 0 {
			p.Bytes(p.net.StatePrints[a.State][:])
			p.expr(a.Value, nil)
			continue
		}
		typ := p.net.Types[a.Type]
		p.Text(typ.Name)
		for i, field := range a.Fields {
			if !typ.Record.Fields[i].Hidden {
				p.Text(typ.Record.Fields[i].Name)
				p.expr(field, nil)
			}
		}
	}
}

func (p *printer) expr(e, parent *network.Expr) {
	p.Bool(e != nil)
	if e == nil {
		return
	}
	p.Len(int(e.Op))
	p.Text(e.Name)
	p.Value(e.Value)
	// An event's other fields do not matter where one is picked, or where events are only counted.
	if parent == nil || parent.Op != network.OpField && (parent.Op != network.OpAggregate || parent.ReadsArgument()) {
		p.typ(e.Type)
	}
	switch e.Op {
	case network.OpField:
		p.Text(e.Args[0].Type.Fields[e.Index].Name)
	case network.OpPrev:
		p.Text(p.net.Types[e.Index].Name)
	case network.OpState:
		p.Bytes(p.net.StatePrints[e.Index][:])
	case network.OpRow:
		p.Bytes(p.net.TablePrints[e.Index][:])
	case network.OpApply:
		p.Bytes(p.funcs[e.Index][:])
	case network.OpEvent, network.OpKey, network.OpLet, network.OpParam, network.OpAggregate:
		p.Len(e.Index)
	}
	p.Len(len(e.Args))
	for _, arg := range e.Args {
		p.expr(arg, e)
	}
}

// eventFields writes some fields of an event type, with where each comes from.
func (p *printer) eventFields(typ int, fields []int) {
	t := p.net.Types[typ]
	p.Text(t.Name)
	p.Len(len(fields))
	for _, i := range fields {
		p.fields(t.Record.Fields[i : i+1])
		p.Text(t.Fields[i].From)
		p.expr(t.Fields[i].Computed, nil)
	}
}

func (p *printer) typ(t *value.Type) {
	p.Len(int(t.Kind))
	if t.Elem != nil {
		p.typ(t.Elem)
	}
	p.fields(t.Fields)
}

func (p *printer) fields(fields []value.Field) {
	p.Len(len(fields))
	for _, f := range fields {
		p.Text(f.Name)
		p.typ(f.Type)
	}
}

func (p *printer) ints(ns []int) {
	p.Len(len(ns))
	for _, n := range ns {
		p.Int(int64(n))
	}
}
