package differential

const orderFolder = engineFolder + "order/"

// faultsInOrder are those of `@order`.
var faultsInOrder = []struct{ Name, File, Old, New string }{
	{"a missing @order counts as 0", engineFolder + "event.go",
		"|| fields[typ.Order[0]].IsMissing() {", "|| fields[typ.Order[0]].IsMissing() && !FAULT {"},
	{"a stamp lacks the @order", engineFolder + "stamp.go", "if p.Order.Given {", "if p.Order.Given && !FAULT {"},
	{"a chunk is not sorted by @order", orderFolder + "buffer.go", "if ordered {", "if ordered && !FAULT {"},
	{"a chunk whose times rise counts as sorted", "runtime/internal/live/decode/decode.go", "&& row.Time == c.Last {", "&& row.Time == c.Last && !FAULT {"},
}
