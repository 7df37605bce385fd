package schema

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/twmb/avro"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/durationpb"

	"cep/runtime/internal/cluster/broker"
)

func compileText(kind, definition string) *format {
	return compile(broker.Schema{Kind: kind, Definition: []byte(definition)})
}

// record is an Avro schema with one field, x.
func record(fieldType string) string {
	return `{"type":"record","name":"R","fields":[{"name":"x","type":` + fieldType + `}]}`
}

func logical(base, name string) string {
	return fmt.Sprintf(`{"type":%q,"logicalType":%q}`, base, name)
}

func TestAvroValuesReachTheirFields(t *testing.T) {
	const millis = 1772355641123 // 2026-03-01T09:00:41.123Z
	instant, local := logical("long", "timestamp-millis"), logical("long", "local-timestamp-millis")
	for _, test := range []struct {
		avro   string
		value  any
		fields string
		want   string
	}{
		{instant, millis, `x: time`, `{"x":"2026-03-01T09:00:41.123Z"}`},
		{instant, millis, `x: time @format("unix")`, `{"x":"2026-03-01T09:00:41.123Z"}`},
		{instant, millis, `x: time @zone("Europe/Rome")`, `{"x":"2026-03-01T09:00:41.123Z"}`},
		{instant, millis, `x: time @format("%d.%m.%Y %H:%M:%S") @zone("Europe/Rome")`, `{"x":"2026-03-01T09:00:41Z"}`},
		{instant, millis, `x: time @format("unix_ms")  y: time @from("x") @format("unix_us")`, `rejected: `},
		{instant, int64(math.MaxInt64), `x: time @format("unix_ms")`, `rejected: `},
		{local, millis, `x: time @zone("Europe/Rome")`, `{"x":"2026-03-01T08:00:41.123Z"}`},
		{local, millis, `x: time @format("unix_ms") @zone("Europe/Rome")`, `{"x":"2026-03-01T08:00:41.123Z"}`},
		{`["null",` + logical("int", "date") + `]`, -1, `x: time`, `{"x":"1969-12-31T00:00:00Z"}`},
		{`"long"`, millis, `x: time @format("unix_ms")`, `{"x":"2026-03-01T09:00:41.123Z"}`},
		{`{"type":"fixed","name":"F","size":8,"logicalType":"decimal","precision":9,"scale":4}`, big.NewRat(-1, 8), `x: decimal`, `{"x":-0.125}`},
		{`{"type":"fixed","name":"F","size":16,"logicalType":"uuid"}`, [16]byte{0: 0xab, 15: 1}, `x: string`, `{"x":"ab000000-0000-0000-0000-000000000001"}`},
		{`"bytes"`, []byte{0xff, 0}, `x: string`, `{"x":"/wA="}`},
		{`"double"`, 1e7, `x: float`, `{"x":10000000}`},
		{`"double"`, math.NaN(), `y: int?`, `{"y":null}`},
		{`"double"`, math.Inf(1), `x: float`, `rejected: `},
		{`"string"`, "seven", `x: int`, `rejected: `},
	} {
		definition := record(test.avro)
		payload := must(avro.MustParse(definition).Encode(map[string]any{"x": test.value}))
		p := program("in", test.fields)
		text := must(compileText("AVRO", definition).json(payload, declare(p, p.Channels[0]).spellings))
		if got := read(p, text); !strings.HasPrefix(got, test.want) {
			t.Errorf("%s as %s: got %s, want %s", test.avro, test.fields, got, test.want)
		}
	}
}

func TestGaps(t *testing.T) {
	const shop = `{"type":"record","name":"Shop","fields":[{"name":"name","type":"string"},{"name":"parent","type":["null","Shop"]}]}`
	for _, test := range []struct {
		avro, fields string
		want         []string
	}{
		{`["null",` + shop + `]`, `a: string @from("x.name")  b: string @from("x.parent.name")  k: string @from("$key")  c: int = 1`, nil},
		{`{"type":"map","values":"int"}`, `a: int @from("x.any")`, nil},
		{`"int"`, `a: int @from("x.deeper")`, []string{"the schema has no field `x.deeper` for Payment.a, so such messages are rejected"}},
		{shop, `x: { name: string, city: string? }`, []string{"the schema has no field `x.city` for Payment.x.city, so that is always missing"}},
		{shop, `owner: { name: string }`, []string{"the schema has no field `owner` for Payment.owner, so such messages are rejected"}},
	} {
		p := program("in", test.fields)
		d := declare(p, p.Channels[0])
		if got := d.gaps(compileText("JSON", record(test.avro)).root); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.fields, got, test.want)
		}
	}
}

// native is the PROTOBUF_NATIVE schema of a message whose file has no imports. It lists
// the file twice, as some clients do.
func native(m protoreflect.MessageDescriptor) string {
	file := protodesc.ToFileDescriptorProto(m.ParentFile())
	set := must(proto.Marshal(&descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{file, file}}))
	return string(must(json.Marshal(map[string]any{"fileDescriptorSet": set, "rootMessageTypeName": m.FullName(), "rootFileDescriptorName": file.GetName()})))
}

// recursive is a Protobuf message that holds its own kind in field 3.
var recursive = native(new(descriptorpb.DescriptorProto).ProtoReflect().Descriptor())

func TestProtobufDurations(t *testing.T) {
	f := compileText("PROTOBUF_NATIVE", native(new(durationpb.Duration).ProtoReflect().Descriptor()))
	for want, d := range map[string]*durationpb.Duration{
		`"-1s500ms"`:      {Seconds: -1, Nanos: -5e8},
		`"9223372036s"`:   {Seconds: 9223372036, Nanos: 999999999},
		`"315576000000s"`: {Seconds: 315576000000},
	} {
		if got := must(f.json(must(proto.Marshal(d)), nil)); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWhatCannotBeRead(t *testing.T) {
	var deep []byte
	for range maxNesting + 1 {
		deep = protowire.AppendBytes([]byte{3<<3 | 2}, deep)
	}
	longNames := `{"type":"array","items":{"type":"record","name":"E","fields":[{"name":"` + strings.Repeat("n", 1000) + `","type":"boolean"}]}}`
	manyItems := append(protowire.AppendVarint(nil, 2*40_000), make([]byte, 40_001)...)

	for _, test := range []struct{ kind, definition, payload, says string }{
		{"PROTOBUF", "", "", "of the kind PROTOBUF; publish with JSON, AVRO or PROTOBUF_NATIVE"},
		{"AVRO", "{", "", "not valid"},
		{"AVRO", record(`"string"`), "\x08ab", "does not fit"},
		{"AVRO", record(`"int"`), "\x02ab", "2 bytes are left over"},
		{"AVRO", record(`"string"`), "\x02\xff", "not valid UTF-8"},
		{"AVRO", record(`{"type":"array","items":"null"}`), "\xfe\xff\xff\xff\xff\x0f\x00", "does not fit"},
		{"AVRO", record(`["null","R"]`), strings.Repeat("\x02", 1<<20), "does not fit"},
		{"AVRO", record(longNames), string(manyItems), "limit of 16 MiB"},
		{"PROTOBUF_NATIVE", `{"rootMessageTypeName":"shop.Order"}`, "", "does not define the message shop.Order"},
		{"PROTOBUF_NATIVE", recursive, "\x0a\x08ab", "does not fit"},
		{"PROTOBUF_NATIVE", recursive, string(deep), "does not fit"},
	} {
		_, err := compileText(test.kind, test.definition).json([]byte(test.payload), nil)
		if err == nil || !strings.Contains(err.Error(), test.says) || len(err.Error()) > 400 {
			t.Errorf("%s %.60s: got %.500v, want it to say %q, briefly", test.kind, test.definition, err, test.says)
		}
	}
}

func FuzzPayload(f *testing.F) {
	union := `["null","R","string","bytes","double",{"type":"map","values":` + logical("int", "date") + `},{"type":"array","items":` + logical("long", "time-micros") + `}]`
	formats := []*format{compileText("AVRO", record(union)), compileText("PROTOBUF_NATIVE", recursive)}
	f.Add([]byte("\x02\x04\x02a"))
	f.Add([]byte("\x0a\x01a\x1a\x00"))
	f.Fuzz(func(t *testing.T, payload []byte) {
		for _, format := range formats {
			if text, err := format.json(payload, nil); err == nil && !jsontext.Value(text).IsValid() {
				t.Errorf("%q became %s", payload, text)
			}
		}
	})
}
