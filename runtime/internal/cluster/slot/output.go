package slot

import (
	"fmt"
	"slices"

	"github.com/twmb/murmur3"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
)

// maxResult is the most bytes that a result may take with its key and properties: a broker's default limit,
// less room for the envelope. It is not read from the broker, since every replay must refuse the same results.
const maxResult = 5<<20 - 32<<10

// usualPayload is room for most payloads, so that each takes one allocation.
const usualPayload = 128

// versionProperty tells subscribers which version of the rules gave a result.
const versionProperty = "version"

// A Result is a message for a partition of an output topic.
type Result struct {
	Partition  record.Partition
	Number     int64 // rises by one with each of the slot's messages to that partition
	Key        string
	Time       int64
	Payload    []byte
	Properties map[string]string
}

// publish sends results and faults in the order of their stamps, since both may take a dead letter's number.
func (s *Slot) publish(o *engine.Output, out Sink) error {
	for results, faults := o.Results, o.Faults; len(results)+len(faults) > 0; {
		var err error
		if len(faults) == 0 || len(results) > 0 && results[0].Stamp.Compare(faults[0].Stamp) < 0 {
			err, results = s.publishResult(&results[0], out), results[1:]
		} else {
			err, faults = s.reportFault(record.Fault, &faults[0], out), faults[1:]
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Slot) publishResult(r *engine.Result, out Sink) error {
	plain := r.ForEncoder()
	m := &Result{
		Key: engine.KeyText(r.Key), Time: r.Stamp.Time,
		Payload: s.rules.encoder.AppendPayload(make([]byte, 0, usualPayload), plain), Properties: s.rules.encoder.Properties(plain),
	}
	size := len(m.Key) + len(m.Payload)
	for name, text := range m.Properties {
		size += len(name) + len(text)
	}
	if size > maxResult {
		cause := fmt.Sprintf("its result %s takes %d bytes, and a message holds %d; emit less, such as a count in place of a list", r.ID, size, maxResult)
		return s.reportFault(record.TooLarge, &engine.Fault{Stamp: r.Stamp, Rule: r.Rule, Key: r.Key, Cause: cause}, out)
	}
	// This is in the envelope's room, so that a replay refuses what a release without it did.
	// With the application's name there are at most eight properties, which the map holds without growing.
	m.Properties[versionProperty] = s.rules.label
	program := s.rules.program
	m.Partition.Topic = program.Net.Channels[program.Outbound(r.Type)].To
	i := slices.IndexFunc(s.tick.Outputs, func(o record.Output) bool { return o.Topic == m.Partition.Topic })
	if i < 0 || s.tick.Outputs[i].Partitions == 0 {
		return fmt.Errorf("tick %d does not say how many partitions %s has", s.tick.Number, m.Partition.Topic)
	}
	// This is Pulsar's Murmur3_32Hash scheme.
	m.Partition.Index = int(murmur3.StringSum32(m.Key)&(1<<31-1)) % s.tick.Outputs[i].Partitions
	m.Number = s.nextNumber(m.Partition)
	s.status.Results++
	return out.Result(m)
}

func (s *Slot) nextNumber(p record.Partition) int64 {
	s.numbers[p]++
	return s.numbers[p]
}
