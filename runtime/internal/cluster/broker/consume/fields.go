package consume

import "google.golang.org/protobuf/encoding/protowire"

// fields are a Protobuf message, encoded. The protocol's have only numbers, bytes and other messages.
type fields []byte

func (f fields) withNumber(tag protowire.Number, n uint64) fields {
	return protowire.AppendVarint(protowire.AppendTag(f, tag, protowire.VarintType), n)
}

func (f fields) withFlag(tag protowire.Number, flag bool) fields {
	return f.withNumber(tag, protowire.EncodeBool(flag))
}

func (f fields) withBytes(tag protowire.Number, b []byte) fields {
	return protowire.AppendBytes(protowire.AppendTag(f, tag, protowire.BytesType), b)
}

// withText leaves out a text that is empty.
func (f fields) withText(tag protowire.Number, text string) fields {
	if text == "" {
		return f
	}
	return f.withBytes(tag, []byte(text))
}

// number returns 0 for a field that is absent.
func (f fields) number(tag protowire.Number) uint64 { return f.find(tag).number }

func (f fields) bytes(tag protowire.Number) fields { return f.find(tag).bytes }

func (f fields) has(tag protowire.Number) bool { return f.find(tag).tag == tag }

func (f fields) find(tag protowire.Number) scanner {
	for s := f.scan(); s.next(); {
		if s.tag == tag {
			return s
		}
	}
	return scanner{}
}

func (f fields) scan() scanner { return scanner{rest: f} }

// A scanner steps through fields. Bytes are left in rest at the end only if they are not Protobuf.
type scanner struct {
	rest   []byte
	tag    protowire.Number
	number uint64
	bytes  fields
}

func (s *scanner) next() bool {
	tag, kind, head := protowire.ConsumeTag(s.rest)
	if head < 0 {
		return false
	}
	var size int
	s.tag, s.number, s.bytes = tag, 0, nil
	switch value := s.rest[head:]; kind {
	case protowire.VarintType:
		s.number, size = protowire.ConsumeVarint(value)
	case protowire.BytesType:
		s.bytes, size = protowire.ConsumeBytes(value)
	default:
		size = protowire.ConsumeFieldValue(tag, kind, value)
	}
	if size < 0 {
		return false
	}
	s.rest = s.rest[head+size:]
	return true
}

// addProperty adds a KeyValue to a map, which may be nil.
func addProperty(properties map[string]string, pair fields) map[string]string {
	if properties == nil {
		properties = map[string]string{}
	}
	properties[string(pair.bytes(1))] = string(pair.bytes(2))
	return properties
}
