package codec

import (
	"slices"
	"strings"

	"cep/lang/value"
)

// learn adds the step that the text at i takes from a node. It returns nil if there can be none.
func (d *Decoder) learn(from *node, s string, i int) *step {
	g, last, branches := &d.shapes, &from.first, 0
	for ; *last != nil; last = &(*last).other {
		branches++
	}
	if g.steps >= maxSteps || branches >= maxBranches {
		return nil
	}
	text := lineFrom(s[i:min(len(s), i+maxLeadSize)], 0)
	to, member, size := d.readLead(text, from.nodeKey)
	if size == invalid {
		return nil
	}
	st := &step{action: endRow, lead: strings.Clone(text[:size]), head: headOf(text[:size]), path: member, then: g.node(to)}
	if to.object != nil {
		st.chooseAction(d.schema)
	}
	if st.field != nil {
		st.target = &g.values[st.field.index]
	}
	st.usual = st.action
	if size > int(st.head.size) {
		st.usual = unusual
	}
	*last = st
	g.steps++
	return st
}

// readLead reads from a node to the next value, and returns the node after that, its path if it is read, and where
// it starts. The node has no object if the row ends first, and only says its type.
// The lead runs into those objects of which only members are read, and over the tag of one of a few types.
func (d *Decoder) readLead(s string, from nodeKey) (to nodeKey, member *path, end int) {
	in, opened, i := from.object, false, skipSpace(s, 0)
	if in == nil {
		if at(s, i) != '{' {
			return to, nil, invalid
		}
		in, opened, i = d.shapes.open(nil, d.schema.root), true, i+1
	}
	for {
		i = skipSpace(s, i)
		switch {
		case at(s, i) == '}' && in.outer == nil:
			return nodeKey{typ: from.typ}, nil, i + 1
		case at(s, i) == '}':
			in, opened, i = in.outer, false, i+1
			continue
		case !opened && at(s, i) != ',':
			return to, nil, invalid
		case !opened:
			i = skipSpace(s, i+1)
		}
		nameEnd, kind := scanName(s, i)
		start := scanColon(s, nameEnd)
		if start == invalid || start == len(s) {
			return to, nil, invalid
		}
		name := d.jsonCell(s[i:nameEnd], kind)
		if name.kind != jsonString {
			return to, nil, invalid
		}
		if member = d.findMember(in.path, name.text); in.path.miscasedBy(name.text, member) != nil {
			return to, nil, invalid
		}
		if t := d.schema.typeInLead(from, member, s[start:]); t != nil {
			from.typ, opened, i = t, false, start+len(`""`)+len(t.Tag)
			continue
		}
		switch onlyMembers := member != nil && member.cell < 0 && in.depth < maxDepth; {
		case onlyMembers && s[start] == '{':
			in, opened, i = d.shapes.open(in, member), true, start+1
		case onlyMembers && strings.HasPrefix(s[start:], "null"):
			opened, i = false, start+len("null")
		default:
			return nodeKey{from.typ, from.isOther, in, name.text}, member, start
		}
	}
}

// typeInLead returns the type that a member's value names, with which a text starts, if that is to be part of a lead.
func (s *Schema) typeInLead(from nodeKey, member *path, text string) *rowType {
	if len(s.types) > maxLeadTags || !s.isTag(from, member) {
		return nil
	}
	if end, kind := scanName(text, 0); kind == jsonString && end > len(`""`) {
		return s.byTag[text[1:end-1]]
	}
	return nil
}

// isTag reports whether a member will tell the type of a row that has come to a node.
func (s *Schema) isTag(at nodeKey, member *path) bool {
	return member != nil && member.members == nil && member.cell == s.tagCell && s.tagCell != clockCell &&
		s.patterned == nil && at.typ == nil && !at.isOther
}

// chooseAction says what becomes of the step's value.
func (st *step) chooseAction(s *Schema) {
	switch p, t, isOther := st.path, st.then.typ, st.then.isOther; {
	case p == nil:
		st.action = skip
	case p.members != nil:
		st.action = toCells
	case s.isTag(st.then.nodeKey, p):
		st.action, st.byType = toTag, make([]*step, len(s.types)+1)
	case p.cell == clockCell || p.cell == s.tagCell:
		st.action = toCell
	case t != nil:
		st.chooseField(t)
	case isOther && s.calendar == nil:
		st.action = skip
	default:
		st.action = toCell
	}
}

var scalarActions = map[value.Kind]action{
	value.String: toString, value.Int: toInt, value.Float: toNumber, value.Decimal: toNumber,
	value.Bool: toBool, value.Time: toTime, value.Duration: toDuration,
}

// chooseField gives the value straight to a field, if that is a scalar and nothing else needs the cell.
func (st *step) chooseField(t *rowType) {
	needs := func(f *field) bool { return f.needs(st.path.cell) }
	i := slices.IndexFunc(t.read, needs)
	if i < 0 {
		st.action = skip
		return
	}
	f := t.read[i]
	action, isScalar := scalarActions[f.usual]
	if !isScalar || i >= maxFilled || f.wholeRow || f.gather != nil || slices.ContainsFunc(t.read[i+1:], needs) {
		st.action = toCell
		return
	}
	st.action, st.field, st.bit = action, f, 1<<i
}

// needs reports whether the field's value depends on a cell that the row's scan fills.
func (f *field) needs(cell int) bool {
	return f.cell == cell || f.gather != nil && f.gather.array == cell || f.parts != nil && f.parts.needs(cell)
}

func (p *parts) needs(cell int) bool {
	return slices.ContainsFunc(p.members, func(m *parts) bool { return m.cell == cell || m.needs(cell) })
}
