package codec

// A cell is a value that has been found in a row, and not yet given a type.
type cell struct {
	text string // of a string, without its quotes and escapes; of all else, as written
	kind cellKind
}

// A cellKind is one bit, so that several can be tested at once.
type cellKind uint16

const absent cellKind = 0

const (
	jsonNull cellKind = 1 << iota
	jsonBool
	jsonNumber
	jsonString
	jsonArray
	jsonObject
	jsonEscaped // a string with escapes or bytes beyond ASCII, as written; only the scanner sees one
	plainText   // from CSV or a message's key or properties: it may spell a value of any type
	notUnicode  // a JSON string that is not valid text
	repeated    // the row has the member twice
)

func (c cell) isScalar() bool { return c.kind&(jsonBool|jsonNumber|jsonString|plainText) != 0 }

// shown returns the cell as a report shows it.
func (c cell) shown() string {
	if c.kind&(jsonString|plainText) != 0 {
		return quoted(c.text)
	}
	return excerpt(c.text)
}

// set fills a cell. To keep one of two values for it would be a guess.
func (c *cell) set(found cell) {
	if c.kind != absent {
		found.kind = repeated
	}
	*c = found
}
