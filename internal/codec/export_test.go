package codec

// WithoutShapes leaves all the decoder's rows to the general scanner.
func (d *Decoder) WithoutShapes() *Decoder { return d.withoutShapes() }

// WasShaped reports whether the graph of shapes took the row in hand all the way to its type.
func (d *Decoder) WasShaped() bool { return d.shapes.typ != nil }

// UsedCells reports whether any field of such a row was left to the cells.
func (d *Decoder) UsedCells() bool { return !d.shapes.isWhole() }

// Steps returns the size of the graph.
func (d *Decoder) Steps() int { return d.shapes.steps }

// The bounds of the graph.
const MaxSteps, RestRows = maxSteps, restRows
