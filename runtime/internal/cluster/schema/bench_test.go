package schema

import (
	"testing"

	"github.com/twmb/avro"
)

// BenchmarkAvro turns one payment into JSON.
func BenchmarkAvro(b *testing.B) {
	definition := `{"type":"record","name":"P","fields":[{"name":"id","type":"long"},{"name":"at","type":` + logical("long", "timestamp-millis") +
		`},{"name":"card","type":"string"},{"name":"merchant","type":"string"},{"name":"amount","type":"long"},{"name":"currency","type":"string"}]}`
	payload := must(avro.MustParse(definition).Encode(map[string]any{
		"id": 1234567, "at": 1772355641123, "card": "c-52974298", "merchant": "m-0298", "amount": 195410, "currency": "EUR",
	}))
	f := compileText("AVRO", definition)
	b.ReportAllocs()
	for b.Loop() {
		must(f.json(payload, nil))
	}
}
