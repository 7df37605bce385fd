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
	h := hasher{net: net}
	for _, f := range net.Funcs {
		for _, param := range f.Params {
			h.typ(param)
		}
		h.expr(f.Body, nil)
		h.funcs = append(h.funcs, h.sum("func"))
	}
	for i, s := range net.States {
		h.typ(s.Type)
		h.Value(s.Initial)
		h.fields(s.Key)
		h.Int(s.TTL)
		for _, rp := range net.Plans {
			if slices.Contains(rp.States, i) {
				h.placement(rp)
				break
			}
		}
		net.StatePrints = append(net.StatePrints, h.sum("state "+s.Name))
	}
	net.TablePrints = make([]network.Fingerprint, len(net.Tables))
	for _, fixed := range []bool{true, false} { // a live table may read any fixed one
		for i, t := range net.Tables {
			if t.Fixed == fixed {
				net.TablePrints[i] = h.table(t)
			}
		}
	}
	for i, rule := range net.Rules {
		h.rule(rule, net.Plans[i])
		net.Plans[i].Fingerprint = h.sum("rule " + rule.Name)
	}
}

type hasher struct {
	wire.Writer
	net   *network.Network
	funcs []network.Fingerprint
}

func (h *hasher) sum(name string) network.Fingerprint {
	h.Text(name)
	hash := sha256.Sum256(h.Buf)
	h.Buf = h.Buf[:0]
	return network.Fingerprint(hash[:])
}

func (h *hasher) table(t *network.Table) network.Fingerprint {
	h.typ(h.net.Types[t.Type].Record)
	h.eventFields(t.Type, t.Key)
	h.Int(t.TTL)
	h.expr(t.Delete, nil)
	if t.ByNetwork { // written only then, so that other tables keep their fingerprints
		h.Text("network")
	}
	return h.sum("table " + t.Name)
}

func (h *hasher) placement(rp *network.RulePlan) {
	h.Text(rp.Zone)
	h.Bool(rp.Pinned)
}

func (h *hasher) rule(r *network.Rule, rp *network.RulePlan) {
	h.placement(rp)
	h.fields(r.Key)
	h.Len(len(r.Sources))
	for i, source := range r.Sources {
		h.source(source, rp.Sources[i].Keep)
	}
	h.Bool(r.Sequence != nil)
	if r.Sequence != nil {
		h.sequence(r.Sequence)
	}
	h.Bool(r.When != nil)
	if r.When != nil {
		h.expr(r.When.Condition, nil)
		h.Int(r.When.For)
		h.actions(r.When.Clear)
	}
	h.Len(len(r.Clauses))
	for _, clause := range r.Clauses {
		h.Bool(clause.Name == "")
		h.expr(clause.Expr, nil)
	}
	h.Int(r.Throttle)
	h.Int(r.TTL)
	h.actions(r.Actions)
	if r.Every != nil { // written only then, so that other rules keep their fingerprints
		h.window(r.Every)
	}
}

func (h *hasher) source(s *network.Source, keep []int) {
	h.eventFields(s.Type, s.Key)
	h.eventFields(s.Type, keep)
	h.expr(s.Filter, nil)
	h.Bool(s.Shared)
	h.Bool(s.Gap != nil)
	if s.Gap != nil {
		h.Int(s.Gap.Min)
		h.Int(s.Gap.Max)
	}
	h.Bool(s.Window != nil)
	if s.Window != nil {
		h.window(s.Window)
	}
	if s.Latest != nil {
		h.eventFields(s.Type, s.Latest)
	}
}

func (h *hasher) window(w *network.Window) {
	h.Len(int(w.Kind))
	h.Int(w.Size)
	h.Int(w.Step)
	h.Text(w.Zone)
	if w.Offset != 0 { // likewise
		h.Text("offset")
		h.Int(w.Offset)
	}
}

func (h *hasher) actions(actions []network.Action) {
	h.Len(len(actions))
	for _, a := range actions {
		if a.Each != nil {
			h.Text("") // where an emit has its type's name
			h.expr(a.Each, nil)
			h.actions(a.Body)
			continue
		}
		if a.Type < 0 {
			h.Bytes(h.net.StatePrints[a.State][:])
			h.expr(a.Value, nil)
			continue
		}
		typ := h.net.Types[a.Type]
		h.Text(typ.Name)
		for i, field := range a.Fields {
			if !typ.Record.Fields[i].Hidden {
				h.Text(typ.Record.Fields[i].Name)
				h.expr(field, nil)
			}
		}
	}
}

func (h *hasher) expr(e, parent *network.Expr) {
	h.Bool(e != nil)
	if e == nil {
		return
	}
	h.Len(int(e.Op))
	if e.Op != network.OpFor && e.Op != network.OpVar { // a variable may be renamed
		h.Text(e.Name)
	}
	h.Value(e.Value)
	if typeMatters(e, parent) {
		h.typ(e.Type)
	}
	switch e.Op {
	case network.OpField:
		h.Text(e.Args[0].Type.Fields[e.Index].Name)
	case network.OpPrev:
		h.Text(h.net.Types[e.Index].Name)
	case network.OpState:
		h.Bytes(h.net.StatePrints[e.Index][:])
	case network.OpRow:
		h.Bytes(h.net.TablePrints[e.Index][:])
	case network.OpApply:
		h.Bytes(h.funcs[e.Index][:])
	case network.OpEvent, network.OpKey, network.OpLet, network.OpParam, network.OpAggregate, network.OpFor, network.OpVar:
		h.Len(e.Index)
	}
	h.Len(len(e.Args))
	for _, arg := range e.Args {
		h.expr(arg, e)
	}
}

// typeMatters is false where an event's other fields do not matter: one is picked, or events are only counted,
// ranked or gone through.
func typeMatters(e, parent *network.Expr) bool {
	switch {
	case ranksEvents(e):
		return false
	case parent == nil:
		return true
	case parent.Op == network.OpAggregate:
		return parent.ReadsArgument()
	}
	return parent.Op != network.OpField && !e.ListsEvents()
}

// eventFields writes some fields of an event type, with where each comes from.
func (h *hasher) eventFields(typ int, fields []int) {
	t := h.net.Types[typ]
	h.Text(t.Name)
	h.Len(len(fields))
	for _, i := range fields {
		h.fields(t.Record.Fields[i : i+1])
		h.Text(t.Fields[i].From)
		h.expr(t.Fields[i].Computed, nil)
	}
}

func (h *hasher) typ(t *value.Type) {
	h.Len(int(t.Kind))
	if t.Elem != nil {
		h.typ(t.Elem)
	}
	h.fields(t.Fields)
}

func (h *hasher) fields(fields []value.Field) {
	h.Len(len(fields))
	for _, f := range fields {
		h.Text(f.Name)
		h.typ(f.Type)
	}
}

func (h *hasher) ints(ns []int) {
	h.Len(len(ns))
	for _, n := range ns {
		h.Int(int64(n))
	}
}

// sequence hashes a trigger of steps. What the first release lacked is written only if it is there,
// so that other rules keep their fingerprints.
func (h *hasher) sequence(s *network.Sequence) {
	h.steps(s.Steps)
	h.ints(s.Unless)
	h.ints(s.Reuse)
	h.Int(s.Within)
	h.actions(s.Timeout)
	if s.Deadline != nil {
		h.Text("deadline")
		h.expr(s.Deadline, nil)
	}
}

func (h *hasher) steps(steps []network.Step) {
	h.Len(len(steps))
	for _, step := range steps {
		h.ints([]int{int(step.Mode), step.Min, step.Max})
		h.ints(step.Sources)
		h.ints(step.No)
		h.Bool(step.All)
		h.Bool(step.Many)
		if step.IsPlain() {
			continue
		}
		h.Text("conditions and sides")
		h.ints(step.NotNext)
		h.expr(step.While, nil)
		h.expr(step.Until, nil)
		h.Len(len(step.Sides))
		for _, side := range step.Sides {
			h.steps(side)
		}
	}
}
