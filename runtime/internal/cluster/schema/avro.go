package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"github.com/twmb/avro"
)

const localLayout = "2006-01-02T15:04:05.999999999"

// avroOptions keep the times that have no zone apart from instants, which the library
// would not, and admit the names that Pulsar's clients make up for nested classes.
var avroOptions = []avro.SchemaOpt{
	avro.WithLaxNames(nil),
	localTime("date", time.DateOnly, func(days int32) time.Time { return time.Unix(int64(days)*24*60*60, 0) }),
	localTime("local-timestamp-millis", localLayout, time.UnixMilli),
	localTime("local-timestamp-micros", localLayout, time.UnixMicro),
	localTime("local-timestamp-nanos", localLayout, func(nanos int64) time.Time { return time.Unix(0, nanos) }),
}

func localTime[Count int32 | int64](logicalType, layout string, since1970 func(Count) time.Time) avro.CustomType {
	return avro.NewCustomType(logicalType, nil, func(count Count, _ *avro.SchemaNode) (timeText, error) {
		return timeText(since1970(count).UTC().Format(layout)), nil
	})
}

// avroOffset is the schema's property that says how many bytes come before the Avro. Pulsar's adaptor for Kafka Connect
// sets it to 5, for the header of Confluent's converter.
const avroOffset = "__AVRO_READ_OFFSET__"

func compileAvro(definition []byte, skip int) (*format, error) {
	schema, err := avro.Parse(string(withoutDefaults(definition)), avroOptions...)
	if err != nil {
		return nil, err
	}
	decode := func(payload []byte) (any, error) {
		var tree any
		rest, err := schema.Decode(payload[min(skip, len(payload)):], &tree, avro.AliasInput())
		if err != nil {
			return nil, fmt.Errorf("the payload does not fit it: %w", err)
		}
		if len(rest) > 0 {
			return nil, fmt.Errorf("the payload does not fit it: %d bytes are left over", len(rest))
		}
		return tree, nil
	}
	root := schema.Root()
	return &format{decode: decode, root: avroOutline(root.ExpandReferences())}, nil
}

// withoutDefaults removes a definition's defaults. Reading by the writer's own schema never uses them, and Pulsar
// accepts those of the wrong type, which the library does not.
func withoutDefaults(definition []byte) []byte {
	var tree any
	if json.Unmarshal(definition, &tree) != nil {
		return definition // and the library says what is wrong
	}
	var strip func(any)
	strip = func(node any) {
		switch node := node.(type) {
		case []any:
			for _, item := range node {
				strip(item)
			}
		case map[string]any:
			delete(node, "default")
			for _, member := range node {
				strip(member)
			}
		}
	}
	strip(tree)
	stripped, _ := json.Marshal(tree)
	return stripped
}

func avroOutline(n *avro.SchemaNode) outline {
	switch n.Type {
	case "null", "boolean", "int", "long", "float", "double", "string", "bytes", "fixed", "enum":
		return scalar
	case "record":
		return func() map[string]outline {
			fields := map[string]outline{}
			for _, f := range n.Fields {
				fields[f.Name] = avroOutline(&f.Type)
			}
			return fields
		}
	case "union":
		fields := map[string]outline{}
		for _, branch := range n.Branches {
			part := avroOutline(&branch)
			if part == nil {
				return nil
			}
			maps.Copy(fields, part())
		}
		return func() map[string]outline { return fields }
	default: // a map, an array, or a record inside itself
		return nil
	}
}
