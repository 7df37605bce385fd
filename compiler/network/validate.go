package network

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"cep/lang/value"
)

// A validator checks all that the planner and the engine take for granted, since a file may come from anywhere.
// It leaves to the evaluator, which knows them, whether a library function or an arithmetic operator takes its operands.
//
// The first flaw ends the search with a panic, which validate catches, so each check can rely on those before it.
type validator struct {
	*Program
	part      string // the name of the declaration in hand
	funcSteps []int
}

type flaw string

func validate(p *Program) (err error) {
	v := &validator{Program: p}
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case flaw:
			err = damaged("in %.60q, %s is wrong", v.part, caught)
		default:
			panic(caught)
		}
	}()
	for _, f := range p.Funcs {
		v.function(f)
	}
	for _, t := range p.Types {
		v.eventType(t)
	}
	require(len(p.Channels) <= MaxChannels+2, "the number of channels")
	for _, ch := range p.Channels {
		v.channel(ch)
	}
	for _, s := range p.States {
		v.state(s)
	}
	for _, t := range p.Tables {
		v.table(t)
	}
	for _, r := range p.Rules {
		v.rule(r)
		require(r.Meta == "" || r.Meta[0] == '{' && jsontext.Value(r.Meta).IsValid(), "the meta")
	}
	v.flow()
	return nil
}

func require(ok bool, what flaw) {
	if !ok {
		panic(what)
	}
}

// at returns an element of a slice that must have it.
func at[T any](s []T, index int, what flaw) T {
	require(index >= 0 && index < len(s), what)
	return s[index]
}

func isDuration(d, least int64) bool { return d >= least && d <= MaxDuration }

func isTTL(d int64) bool { return d == Forever || isDuration(d, 1) }

func (v *validator) function(f *Func) {
	v.part = f.Name
	require(f.Body != nil, "the body")
	v.funcSteps = append(v.funcSteps, v.whole(f.Body, scope{params: f.Params}))
}

func (v *validator) eventType(t *EventType) {
	v.part = t.Name
	fields := t.Record.Fields
	require(t.Record.Kind == value.Record && t.Record.Name == t.Name && len(fields) == len(t.Fields), "the record")
	v.keyFields(t, t.Key)
	for _, i := range t.ID {
		at(fields, i, "the id")
	}
	for _, i := range t.Order {
		require(len(t.Order) == 1 && at(fields, i, "the order").Type.Kind == value.Int, "the order")
	}
	for _, i := range []int{t.Time, t.Start, t.End} {
		require(at(fields, i, "a time").Type.Kind == value.Time, "a time")
	}
	require(t.Pattern != "" || t.PatternCell == "", "the pattern")
	for i, f := range t.Fields {
		require(!f.Lenient || fields[i].Type.Optional, "a lenient field")
		if f.Computed != nil {
			v.typed(f.Computed, fields[i].Type, scope{this: t.Record})
		}
	}
}

// keyFields returns the fields that make up a key.
func (*validator) keyFields(t *EventType, indexes []int) []value.Field {
	key := make([]value.Field, len(indexes))
	for i, index := range indexes {
		key[i] = at(t.Record.Fields, index, "a key")
	}
	require(isKey(key), "a key")
	return key
}

func isKey(key []value.Field) bool {
	return !slices.ContainsFunc(key, func(f value.Field) bool { return !f.Type.Kind.IsScalar() })
}

func sameKinds(a, b []value.Field) bool {
	return slices.EqualFunc(a, b, func(x, y value.Field) bool { return x.Type.Kind == y.Type.Kind })
}

func (v *validator) channel(ch *Channel) {
	v.part = ch.Name
	patterned := false
	for _, i := range ch.Types {
		patterned = at(v.Types, i, "a type").Pattern != "" || patterned
	}
	require(len(ch.Types) == 1 || len(ch.Types) > 1 && (ch.TagField != "" || patterned), "the list of types")
	require(ch.From == "" || ch.To == "", "the direction")
	require(ch.From != "" || !ch.Passive, "the word `passive`")
	require(slices.Contains([]string{"", "syslog", "access", "logfmt", "lines"}, ch.Format), "the format")
	require(isDuration(ch.Lateness, -1), "the lateness")
}

func (v *validator) state(s *State) {
	v.part = s.Name
	require(s.Type.Fits(s.Initial), "the initial value")
	require(isKey(s.Key), "the key")
	require(isTTL(s.TTL), "the ttl")
}

func (v *validator) table(t *Table) {
	v.part = t.Name
	rows := at(v.Types, t.Type, "the type")
	require(len(v.keyFields(rows, t.Key)) > 0, "the key")
	require(!t.ByNetwork || len(t.Key) == 1 && rows.Record.Fields[t.Key[0]].Type.Kind == value.String, "the network")
	require(isTTL(t.TTL), "the ttl")
	require(t.Fixed && t.Delete == nil || !t.Fixed && t.Rows == nil, "the sort of table")
	if t.Delete != nil {
		v.condition(t.Delete, scope{this: rows.Record})
	}
	for _, row := range t.Rows {
		require(!row.IsMissing() && rows.Record.Fits(row), "a row")
	}
}

func (v *validator) flow() {
	v.part = v.Name
	cascades := v.Cascades()
	require(len(cascades) == len(v.Rules), "the flow from rule to rule")
	for _, c := range cascades {
		v.part = c.Rule.Name
		require(c.Actions <= MaxCascade && c.Depth <= MaxChain, "the number of rules that it sets off")
	}
}
