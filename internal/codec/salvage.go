package codec

import (
	"slices"

	"cep/compiler/network"
	"cep/lang/value"
)

// Salvage returns the type of a chunk's row in hand, and a copy of its fields in which those that cannot be read are
// missing. So a bad row can still tell its key. There are no fields if its syntax is wrong or its type is not known.
//
// It reads the row again, since decoding stops at the first problem. That spoils the fields of the row in hand.
func (d *Decoder) Salvage(c *Chunk) (typ int, fields []value.Value) {
	years, divisions := d.years, d.env.DivisionsByZero
	defer func() { d.years, d.env.DivisionsByZero = years, divisions }() // a second reading must leave no trace
	row := Row{Raw: d.row.Raw, Time: d.row.Time}
	h, t := d.rescan(c, &row)
	if t == nil {
		return 0, nil
	}
	row.Type, row.Fields = t.index, make([]value.Value, len(t.Fields))
	if t.Untimed {
		row.Fields[t.Time] = value.OfTime(row.Time)
	}
	var unread []int
	for _, f := range t.read {
		if v, problem := d.convert(d.cellFor(&row, h, f), f.typ, f); problem == nil {
			row.Fields[f.index] = v
		} else {
			unread = append(unread, f.index)
		}
	}
	for _, f := range t.computed {
		if readsAny(t.Fields[f.index].Computed, unread) || d.compute(row.Fields, f) != nil {
			row.Fields[f.index], unread = value.Value{}, append(unread, f.index)
		}
	}
	return t.index, value.CloneAll(row.Fields)
}

// rescan fills all the cells of a row, as the shortcut through shapes does not. The type is nil if that fails.
func (d *Decoder) rescan(c *Chunk, row *Row) (*header, *rowType) {
	h, message := c.header, &Message{}
	if c.messages != nil {
		var problem *Problem
		if h, problem = d.readProperties(&d.message); problem != nil {
			return nil, nil
		}
		message = &d.message
	}
	if isRow, problem := d.scan(row, h, row.Raw); !isRow || problem != nil {
		return nil, nil
	}
	d.fillMetadata(message, c.Arrival)
	t, _ := d.pickType(row) // the row has its problem already
	return h, t
}

// readsAny reports whether a computed field reads any of some others.
func readsAny(computed *network.Expr, fields []int) (reads bool) {
	computed.Walk(func(e *network.Expr) {
		reads = reads || e.Op == network.OpField && e.Args[0].Op == network.OpThis && slices.Contains(fields, e.Index)
	})
	return reads
}
