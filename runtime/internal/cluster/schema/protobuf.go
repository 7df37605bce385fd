package schema

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
)

// maxNesting bounds a Protobuf message's depth, as Protobuf's Java and C++ libraries do.
const maxNesting = 100

func compileProtobuf(definition []byte) (*format, error) {
	root, err := rootMessage(definition)
	if err != nil {
		return nil, err
	}
	decode := func(payload []byte) (any, error) {
		m := dynamicpb.NewMessage(root)
		if err := (proto.UnmarshalOptions{DiscardUnknown: true, RecursionLimit: maxNesting}).Unmarshal(payload, m); err != nil {
			// The library varies its spaces from build to build.
			return nil, fmt.Errorf("the payload does not fit it: %s", strings.Join(strings.Fields(err.Error()), " "))
		}
		return messageTree(m), nil
	}
	return &format{decode: decode, root: messageOutline(root)}, nil
}

func rootMessage(definition []byte) (protoreflect.MessageDescriptor, error) {
	var native struct {
		FileDescriptorSet   []byte
		RootMessageTypeName protoreflect.FullName
	}
	if err := json.Unmarshal(definition, &native); err != nil {
		return nil, err
	}
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(native.FileDescriptorSet, &set); err != nil {
		return nil, err
	}
	// Some clients list a file once for each file that imports it.
	var distinct descriptorpb.FileDescriptorSet
	seen := map[string]bool{}
	for _, file := range set.GetFile() {
		if !seen[file.GetName()] {
			seen[file.GetName()] = true
			distinct.File = append(distinct.File, file)
		}
	}
	files, err := protodesc.NewFiles(&distinct)
	if err != nil {
		return nil, err
	}
	found, _ := files.FindDescriptorByName(native.RootMessageTypeName)
	root, ok := found.(protoreflect.MessageDescriptor)
	if !ok {
		return nil, fmt.Errorf("it does not define the message %s", native.RootMessageTypeName)
	}
	return root, nil
}

func messageOutline(m protoreflect.MessageDescriptor) outline {
	if m.IsMapEntry() || isJSON(m) {
		return nil
	}
	return func() map[string]outline {
		fields := map[string]outline{}
		for i := range m.Fields().Len() {
			switch f := m.Fields().Get(i); {
			case f.IsList():
				fields[string(f.Name())] = nil
			case f.Message() != nil:
				fields[string(f.Name())] = messageOutline(f.Message())
			default:
				fields[string(f.Name())] = scalar
			}
		}
		return fields
	}
}

// messageTree leaves out a field that is not set only if Protobuf can tell that from
// its default.
func messageTree(m protoreflect.Message) any {
	record := map[string]any{}
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		if f := fields.Get(i); m.Has(f) || !f.HasPresence() || f.HasDefault() {
			record[string(f.Name())] = fieldTree(f, m.Get(f))
		}
	}
	return wellKnown(m.Descriptor(), record)
}

func fieldTree(f protoreflect.FieldDescriptor, v protoreflect.Value) any {
	switch {
	case f.IsMap():
		entries := map[string]any{}
		for key, item := range v.Map().Range {
			entries[key.String()] = itemTree(f.MapValue(), item)
		}
		return entries
	case f.IsList():
		items := make([]any, v.List().Len())
		for i := range items {
			items[i] = itemTree(f, v.List().Get(i))
		}
		return items
	default:
		return itemTree(f, v)
	}
}

func itemTree(f protoreflect.FieldDescriptor, v protoreflect.Value) any {
	switch {
	case f.Enum() != nil:
		if known := f.Enum().Values().ByNumber(v.Enum()); known != nil {
			return string(known.Name())
		}
		return v.String()
	case f.Message() == nil:
		return v.Interface()
	case isJSON(f.Message()):
		if text, err := protojson.Marshal(v.Message().Interface()); err == nil {
			return jsontext.Value(text)
		}
		return nil // It is unset, or a number that JSON lacks.
	default:
		return messageTree(v.Message())
	}
}

// isJSON reports whether a message stands for any JSON value.
func isJSON(m protoreflect.MessageDescriptor) bool {
	return m.ParentFile().Path() == "google/protobuf/struct.proto"
}

// wellKnown returns the one value that a standard message stands for, or else its record.
func wellKnown(m protoreflect.MessageDescriptor, record map[string]any) any {
	seconds, _ := record["seconds"].(int64)
	nanos, _ := record["nanos"].(int32)
	switch name := m.FullName(); {
	case name == "google.protobuf.Timestamp":
		return time.Unix(seconds, int64(nanos))
	case name == "google.protobuf.Duration":
		if d, err := time.ParseDuration(fmt.Sprint(seconds, "s")); err == nil && (d+time.Duration(nanos) < d) == (nanos < 0) {
			return d + time.Duration(nanos)
		}
		return fmt.Sprint(seconds, "s") // too long to be a duration
	case name == "google.type.Date":
		return timeText(fmt.Sprintf("%04d-%02d-%02d", record["year"], record["month"], record["day"]))
	case name == "google.type.Decimal":
		if text, _ := record["value"].(string); jsontext.Value(text).Kind() == '0' && jsontext.Value(text).IsValid() {
			return jsontext.Value(text)
		}
		return record["value"]
	case m.ParentFile().Path() == "google/protobuf/wrappers.proto":
		return record["value"]
	default:
		return record
	}
}
