package schema

import (
	"context"
	"errors"
	"reflect"
	"time"

	"cep/runtime/internal/cluster/broker"
)

// A number does not name one schema for good: after a topic or its schema is deleted, numbers start again from 0.
// Only a producer that connects after that can write the new one, so a version is fetched again for each producer
// that is new to it, and now and then for one that has come back under its old name.
const (
	recheckEvery = 5 * time.Second
	// maxProducers bounds the names that a version remembers.
	maxProducers = 10_000
)

// A version is what a number has last been found to stand for.
type version struct {
	schema    broker.Schema
	format    *format
	checked   time.Time
	producers map[string]bool
}

func (d *Decoder) format(ctx context.Context, m *broker.Message) (*format, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	v := d.versions[m.SchemaVersion]
	if v != nil && v.producers[m.Producer] && time.Since(v.checked) < recheckEvery {
		return v.format, nil
	}
	switch s, err := d.client.Schema(ctx, d.topic, m.SchemaVersion); {
	case errors.Is(err, broker.ErrNotFound):
		if v == nil { // or else it still reads what was written before the deletion
			v = &version{format: unreadable(errors.New("the broker no longer has it"))}
		}
	case err != nil:
		return nil, err
	case v == nil || !reflect.DeepEqual(s, v.schema):
		v = &version{schema: s, format: compile(s)}
		for _, gap := range d.declared.gaps(v.format.root) {
			d.log.Warn(gap, "topic", d.topic, "schema_version", m.SchemaVersion)
		}
	}
	if v.producers == nil || len(v.producers) >= maxProducers {
		v.producers = map[string]bool{}
	}
	v.producers[m.Producer], v.checked = true, time.Now()
	d.versions[m.SchemaVersion] = v
	return v.format, nil
}
