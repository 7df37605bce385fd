package check

import (
	"cep/lang/diag"
	"cep/lang/value"
)

// maxMetaBytes bounds a rule's @meta as JSON, since each of its results carries it. A page of notes fits.
const maxMetaBytes = 16 << 10

// meta works out the rule's @meta, if it has one.
func (r *rule) meta() {
	if r.decl.Meta == nil {
		return
	}
	node := r.decl.Meta.Value
	e := r.evaluate(r.constantScope("`@meta`").expr(node), node)
	if e == nil {
		return
	}
	if e.Value.Kind() != value.Record {
		r.report(diag.BadAttribute, node, "`@meta` takes a record, but this is %s", described(e.Type)).
			Helpf("write `@meta({ severity: \"high\" })`")
		return
	}
	r.out.Meta = string(value.AppendJSON(nil, e.Value, e.Type))
	if len(r.out.Meta) > maxMetaBytes {
		r.report(diag.TooLarge, node, "`@meta` is longer than %d KiB as JSON", maxMetaBytes>>10).
			Helpf("every result of the rule carries it; keep a link in place of a long text")
	}
}
