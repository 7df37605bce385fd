package schema

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/durationpb"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/testing/pulsartest"
)

type raw = pulsartest.Entry

// The numbers of the kinds of schema, in the protocol.
const avroKind, keyValueKind, protobufKind = 4, 15, 20

// A topic is one on the real broker, with a decoder that follows it.
type topic struct {
	t        *testing.T
	server   pulsartest.Pulsar
	decoder  *Decoder
	follower *broker.Follower
}

func newTopic(t *testing.T) topic {
	t.Parallel()
	server := pulsartest.New(t)
	server.Admin(t, http.MethodPut, "namespaces/"+server.Namespace+"/schemaCompatibilityStrategy", "ALWAYS_COMPATIBLE")
	client := must(broker.Connect(t.Context(), broker.Options{URL: server.URL, AdminURL: server.AdminURL, Namespace: server.Namespace}))
	t.Cleanup(client.Close)
	must(client.Ensure(t.Context(), broker.Topic{Name: "in", Subscription: "app"}))
	decoder := NewDecoder(client, program("in", "n: int?"), 0, slog.New(slog.DiscardHandler))
	return topic{t, server, decoder, must(client.Follow(t.Context(), "in", broker.Earliest))}
}

// expect publishes a message, and checks its JSON or why it has none.
func (in topic) expect(schema *pulsartest.Schema, e raw, want string) {
	in.t.Helper()
	in.server.PublishRaw(in.t, "in", schema, e)
	m := must(in.follower.Next(in.t.Context()))
	got, err := in.decoder.Read(in.t.Context(), &m)
	if string(got) != want && (err == nil || !strings.Contains(err.Error(), want)) {
		in.t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

const null = "\xff\xff\xff\xff"

func sized(part string) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(len(part)))) + part
}

func keyValue(encoding, keyKind, key, valueKind, value string, offset int) *pulsartest.Schema {
	// The broker tells versions apart by their definitions alone.
	value = strings.Replace(value, `"R"`, `"`+encoding+keyKind+`"`, 1)
	properties := fmt.Sprintf(`{"__AVRO_READ_OFFSET__":"%d"}`, offset)
	return &pulsartest.Schema{Kind: keyValueKind, Definition: sized(key) + sized(value), Properties: map[string]string{
		"kv.encoding.type": encoding, "key.schema.name": "", "value.schema.name": "",
		"key.schema.type": keyKind, "key.schema.properties": properties, "value.schema.type": valueKind, "value.schema.properties": properties,
	}}
}

func separated(key, value string) raw {
	return raw{Key: base64.StdEncoding.EncodeToString([]byte(key)), BinaryKey: true, Body: value, Null: value == ""}
}

func TestKeyValueMessagesAsDebeziumWritesThem(t *testing.T) {
	in := newTopic(t)
	const row, tombstone = `{"key":{"x":1},"value":{"x":"a"}}`, `{"key":{"x":1},"value":null}`
	key, value := record(`"int"`), record(`["null","string"]`)

	withJSON := keyValue("SEPARATED", "JSON", key, "JSON", value, 0)
	in.expect(withJSON, separated(`{"x":1}`, `{"x":"a"}`), row)
	in.expect(withJSON, separated(`{"x":1}`, ""), tombstone)
	in.expect(withJSON, raw{Body: `{"x":"a"}`}, `{"key":null,"value":{"x":"a"}}`)
	in.expect(withJSON, separated(`{"x":1}`, `1,"key":2`), "in its value, the text is not JSON")
	in.expect(withJSON, raw{Key: "?", BinaryKey: true, Body: "{}"}, "its key is marked as Base64, and is not")

	const header = "\x00\x00\x00\x00\x07"
	withAvro := keyValue("SEPARATED", "AVRO", key, "AVRO", value, len(header))
	in.expect(withAvro, separated(header+"\x02", header+"\x02\x02a"), row)
	in.expect(withAvro, separated(header+"\x02", ""), tombstone)
	in.expect(withAvro, separated("\x02", header+"\x00"), "in its key, the payload does not fit")

	envelope := func(payload string) string { return sized(`{"schema":{"type":"struct"},"payload":` + payload + `}`) }
	withEnvelope := keyValue("INLINE", "BYTES", "", "BYTES", "", 0)
	in.expect(withEnvelope, raw{Body: envelope(`{"x":1}`) + envelope(`{"x":"a"}`)}, row)
	in.expect(withEnvelope, raw{Body: envelope(`{"x":1}`) + null}, tombstone)
	in.expect(withEnvelope, raw{Body: null + sized(`{"schema":"public","payload":1}`)}, `{"key":null,"value":{"schema":"public","payload":1}}`)
	in.expect(withEnvelope, raw{Body: "\x00\x00\x00\x09short"}, "it is not a key and a value")

	in.expect(keyValue("INLINE", "AVRO", key, "AVRO", value, 0), raw{Body: sized("\x02") + sized("\x02\x02a")}, row)
	in.expect(keyValue("SEPARATED", "STRING", "", "JSON", value, 0), separated("ann", "{}"), `{"key":"ann","value":{}}`)
	in.expect(keyValue("SEPARATED", "INT32", "", "JSON", value, 0), separated("\xff\xff\xff\xfe", "{}"), `{"key":-2,"value":{}}`)
}

func TestANullValueIsNotAnEmptyOne(t *testing.T) {
	in := newTopic(t)
	in.expect(nil, raw{Key: "k", Null: true}, "it is a tombstone")
	schema := &pulsartest.Schema{Kind: protobufKind, Definition: native(new(durationpb.Duration).ProtoReflect().Descriptor())}
	in.expect(schema, raw{Key: "k", Null: true}, "it is a tombstone")
	in.expect(schema, raw{Key: "k"}, `"0s"`)
}

func TestAnAvroDefaultOfTheWrongTypeIsIgnored(t *testing.T) {
	newTopic(t).expect(&pulsartest.Schema{Kind: avroKind, Definition: record(`"string","default":null`)}, raw{Body: "\x02a"}, `{"x":"a"}`)
}

func TestAVersionsNumberMayComeToMeanAnotherSchema(t *testing.T) {
	in := newTopic(t)
	first := record(`"int"`)
	in.expect(&pulsartest.Schema{Kind: avroKind, Definition: first}, raw{Body: "\x02"}, `{"x":1}`)
	in.server.Admin(t, http.MethodDelete, "schemas/"+in.server.Namespace+"/in/schema?force=true", nil)
	in.expect(&pulsartest.Schema{Kind: avroKind, Definition: strings.Replace(first, `"x"`, `"y"`, 1)}, raw{Body: "\x02"}, `{"y":1}`)
}
