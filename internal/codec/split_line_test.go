package codec_test

import (
	"maps"
	"testing"

	"cep/internal/codec"
	"cep/lang/value"
)

func TestALineSplitsIntoWhatIsPublished(t *testing.T) {
	f := compile(t, `event Hit { text: string }  event Miss {}  event Alone { text: string }  event E { at: time @time }
		channel out: Hit | Miss to "out" tag "kind"
		channel alone: Alone to "alone"
		rule r @meta({ data: "high" }) { on E  emit Hit { text: "" }  emit Miss {} }
		rule s { on E  emit Alone { text: "" } }`)
	e, text := codec.NewEncoder(f.Program), value.OfString(`"},"data":é`)
	for typ := range 3 {
		for _, key := range [][]value.Value{nil, {text}, {text, value.OfInt(2)}} {
			r := &codec.Result{Time: 1_500_000_001, Rule: typ / 2, Type: typ, Key: key, Fields: []value.Value{text, {}}, ID: "id1"}
			payload, properties, err := codec.SplitLine(e.AppendLine(nil, r), e.Tag(typ))
			got := map[string]string{}
			for _, p := range properties {
				got[p.Name] = string(p.Text)
			}
			if want := e.AppendPayload(nil, r); err != nil || string(payload) != string(want) || !maps.Equal(got, e.Properties(r)) {
				t.Errorf("got %s with %v and %v, want %s with %v", payload, got, err, want, e.Properties(r))
			}
		}
	}
	for _, line := range []string{"", "[]", "{}", `{"data":`} {
		if _, _, err := codec.SplitLine([]byte(line), ""); err == nil {
			t.Errorf("%q passes for a result", line)
		}
	}
}
