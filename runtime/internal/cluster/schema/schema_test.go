package schema

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"cep/compiler"
	"cep/compiler/network"
	"cep/internal/codec"
	"cep/lang/value"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/testing/pulsartest"
	"cep/stdlib"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// program declares the event Payment, on channel 0.
func program(topic, fields string) *network.Program {
	text := `event Payment {` + fields + `}
		channel input: Payment from "` + topic + `"
		rule seen global { on Payment emit Seen { n: 1 } }`
	return must(compiler.CompileText("test.cep", text, compiler.Options{})).Network.Program
}

// read takes JSON through the ordinary decoder, and returns the event or the problem.
func read(p *network.Program, payload []byte) string {
	row := must(codec.ForChannel(p, 0, stdlib.Standard())).NewDecoder().DecodeMessage(codec.Message{Payload: payload, PublishTime: 1})
	if row.Kind != codec.Event {
		return "rejected: " + row.Problem.Error()
	}
	return string(value.AppendJSON(nil, value.OfRecord(row.Fields), p.Types[row.Type].Record))
}

func TestMessagesFromApachesPythonClient(t *testing.T) {
	server := pulsartest.New(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	client := must(broker.Connect(ctx, broker.Options{URL: server.URL, AdminURL: server.AdminURL, Namespace: server.Namespace}))
	defer client.Close()
	partitions := map[string]string{}
	for _, topic := range []string{"json", "avro", "protobuf", "evolving"} {
		partitions[topic] = must(client.Ensure(ctx, broker.Topic{Name: topic, Partitions: 1, Subscription: "app"}))[0]
	}
	server.PublishFromPython(t, "testdata/publish.py")

	// expect checks a topic's events, and returns what was logged.
	expect := func(topic, fields string, want ...string) string {
		var log bytes.Buffer
		p := program(topic, fields)
		d := NewDecoder(client, p, 0, slog.New(slog.NewTextHandler(&log, nil)))
		intake := must(client.OpenIntake(ctx, partitions[topic], "app", broker.Range{Last: 65535}, 1))
		defer intake.Close()
		var messages []broker.Message
		for i, want := range want {
			for len(messages) <= i {
				messages = must(intake.Receive(ctx, messages))
			}
			m := messages[i]
			if got := read(p, must(d.Read(ctx, &m))); !strings.HasPrefix(got, want) {
				t.Errorf("%s:\n got %s\nwant %s", topic, got, want)
			}
		}
		return log.String()
	}

	const fields = `card: string @key  at: time @time  amount: decimal  shop: string @from("shop.name")  day: string  took: duration
		serial: int  score: float  refund: bool  method: string  tags: [string]  counts: map[int]  note: string?`
	const common = `"at":"2026-03-01T09:00:41.123456Z","amount":1234567890123456.78,"shop":"kiosk","day":"2026-03-01","took":"1m30s",`
	for _, topic := range []string{"json", "avro", "protobuf"} {
		if log := expect(topic, fields,
			`{"card":"ann",`+common+`"serial":4611686018427387905,"score":0.1,"refund":true,"method":"WIRE","tags":["a","é"],"counts":{"x":1},"note":"hi"}`,
			`{"card":"bob",`+common+`"serial":0,"score":0,"refund":false,"method":"CARD","tags":[],"counts":{},"note":null}`,
		); log != "" {
			t.Errorf("%s: a schema that has every field gave the warning %s", topic, log)
		}
		log := expect(topic, `name: string @from("shop.nam")`, "rejected: ", "rejected: ")
		if strings.Count(log, "no field `shop.nam` for Payment.name, so such messages are rejected; did you mean `name`?") != 1 {
			t.Errorf("%s: got the warnings %s", topic, log)
		}
	}

	log := expect("evolving", `card: string  at: time @time @format("unix_us")  cents: int  note: string?`,
		`{"card":"ann","at":"2026-03-01T09:00:41.123Z","cents":1,"note":null}`,
		`{"card":"bob","at":"2026-03-01T09:00:41.123Z","cents":2,"note":"hi"}`,
		"rejected: ")
	lines := strings.Split(strings.TrimSpace(log), "\n")
	if len(lines) != 2 || !strings.Contains(lines[0], "Payment.note, so that is always missing") || !strings.HasSuffix(lines[0], "schema_version=0") ||
		!strings.Contains(lines[1], "Payment.cents") || !strings.HasSuffix(lines[1], "schema_version=2") {
		t.Errorf("got the warnings %s", log)
	}
}

func TestOnlyALostSchemaIsTheMessagesFault(t *testing.T) {
	server := pulsartest.New(t)
	client := must(broker.Connect(t.Context(), broker.Options{URL: server.URL, AdminURL: server.AdminURL, Namespace: server.Namespace}))
	defer client.Close()
	d := NewDecoder(client, program("in", "n: int"), 0, slog.New(slog.DiscardHandler))
	if got, err := d.Read(t.Context(), &broker.Message{SchemaVersion: broker.NoSchema, Payload: []byte("as it is")}); string(got) != "as it is" {
		t.Errorf("with no schema, got %q, %v", got, err)
	}

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := d.Read(cancelled, &broker.Message{SchemaVersion: 7}); !errors.Is(err, context.Canceled) {
		t.Errorf("a failed fetch gave %v", err)
	}
	_, err := d.Read(t.Context(), &broker.Message{SchemaVersion: 7})
	if _, ok := errors.AsType[*Malformed](err); !ok || err.Error() != "schema version 7: the broker no longer has it" {
		t.Errorf("a version that is not there gave %v", err)
	}
}
