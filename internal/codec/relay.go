package codec

import (
	"slices"
	"strconv"
	"strings"
)

// Relay returns a message for another broker that decodes to the same as the row in hand of a chunk, and borrows nothing.
// It has the key and the event time that are given. But if the row is a message itself, whatever the schema reads of
// what travelled beside it stays as it was, and so do all its properties.
func (d *Decoder) Relay(c *Chunk, row *Row, key string, eventTime int64) Message {
	m := d.AsMessage(c, row)
	m.Key, m.EventTime = key, eventTime
	if c.messages == nil {
		return m
	}
	original := &d.message
	if _, isCSV := original.Properties[headerProperty]; isCSV {
		m.Payload = []byte(row.Raw)
	}
	for name, text := range original.Properties {
		m.setProperty(strings.Clone(name), strings.Clone(text))
	}
	if slices.Contains(d.schema.sources, "$key") {
		m.Key = strings.Clone(original.Key)
	}
	if slices.Contains(d.schema.sources, "$event_time") {
		m.EventTime = original.EventTime
	}
	if slices.Contains(d.schema.sources, "$publish_time") {
		m.setProperty(publishedProperty, strconv.FormatInt(original.PublishTime, 10))
	}
	return m
}
