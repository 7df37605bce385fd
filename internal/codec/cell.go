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
	plainText   // from CSV, a log, a pattern's group, or a message's key or properties: it may spell a value of any type
	notUnicode  // a JSON string that is not valid text
	repeated    // the row has the member twice
	miscased    // the row has it only in another letter case, which is the text
	inArray     // the row has an array of objects where the path names a member
)

func (c *cell) isScalar() bool { return c.kind&(jsonBool|jsonNumber|jsonString|plainText) != 0 }

// shown returns the cell as a report shows it.
func (c cell) shown() string {
	if c.kind&(jsonString|plainText) != 0 {
		return quoted(c.text)
	}
	return excerpt(c.text)
}

// noteMiscased notes a member that would fill the cell but for its letter case. To call the field missing would hide that.
func (c *cell) noteMiscased(name string) {
	if c.kind&^inArray == absent {
		*c = cell{name, miscased}
	}
}

func (c *cell) noteInArray() {
	if c.kind == absent {
		*c = cell{kind: inArray}
	}
}

// flaw returns why nothing can be read from a cell, whatever the type, or nil.
func (c cell) flaw() *Problem {
	switch c.kind {
	case repeated:
		return &Problem{Cause: "is in the row twice"}
	case miscased:
		return &Problem{Cause: "is missing, but the row has " + quoted(c.text) + "; JSON names must match in letter case, and @from can give another name"}
	case notUnicode:
		return &Problem{Value: c.shown(), Cause: errEncoding.Error()}
	}
	return nil
}

// set fills a cell. To keep one of two values for it would be a guess.
func (c *cell) set(found cell) {
	if c.kind&^(miscased|inArray) != absent {
		found.kind = repeated
	}
	*c = found
}
