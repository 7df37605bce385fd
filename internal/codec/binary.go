package codec

import (
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf8"
)

const binaryCure = "only JSON and text are read here, so have the producer write those, as with a plain string serializer"

// blameBinary says of a message that is not text at all what it is, and not where reading it failed.
// One in Confluent's framing, a zero and the four bytes of a schema's id, is bad even if a pattern would find text in it.
func blameBinary(row *Row, payload []byte) {
	const idEnd = 5
	switch {
	case len(payload) >= idEnd && payload[0] == 0:
		cause := fmt.Sprintf("the record is in Confluent's framing, for schema %d of a registry; %s", binary.BigEndian.Uint32(payload[1:]), binaryCure)
		row.Kind, row.Fields, row.Problem = Bad, nil, &Problem{Cause: cause}
	case row.Kind == Bad && isOpaque(borrow(payload)):
		row.Problem = &Problem{Cause: "the record is binary, such as Avro or Protobuf; " + binaryCure}
	}
}

// isOpaque is wider than isBinary. It leaves alone what starts as JSON does, whose own problem says more, and the escapes that colour a log.
func isOpaque(text string) bool {
	const escape = 0x1b
	isControl := func(r rune) bool { return r < ' ' && r != escape && !strings.ContainsRune("\t\r\n", r) }
	return !strings.HasPrefix(strings.TrimSpace(text), `{"`) && (!utf8.ValidString(text) || strings.ContainsFunc(text, isControl))
}
