package engine

import (
	"cep/internal/wire"
)

// In checkpoints of version 1, a rule's session has these parts, with no lengths between them.
// It has the first three whether it needs them or not:
//
//	the last event (2 numbers), the throttle (1), the `when` (5), each window, and the attempts

func (r *rule) version1() []partReader {
	readers := []partReader{eventsPart{rule: r}.read, passOver(1), passOver(5)}
	if r.Throttle > 0 {
		readers[1] = throttlePart{field: r.quietUntil}.read
	}
	if r.When != nil {
		readers[2] = whenPart{field: r.truth}.read
	}
	readers = append(readers, windowsOfVersion1(r.windows)...)
	if r.hasAttempts() {
		readers = append(readers, func(in *wire.Reader, s session) { attemptsPart{r}.readWith(r.matcher.ReadVersion1, in, s) })
	}
	return readers
}

func (c *common) version1() []partReader {
	return append([]partReader{serialPart{field: c.lastSerial}.read, passOver(7)}, windowsOfVersion1(c.windows)...)
}

// A state has the time at which it was set, which nothing needs, and its value.
func (v *variable) version1() []partReader {
	return []partReader{passOver(1), v.read}
}

// A table's row is its time, and then the whole event as one value, which is missing if the row was deleted.
func (t *table) version1() []partReader {
	return []partReader{func(in *wire.Reader, s session) { t.put(s.Row, in.Int(), in.Typed(t.record)) }}
}

func windowsOfVersion1(windows []windowPart) (readers []partReader) {
	for _, w := range windows {
		readers = append(readers, func(in *wire.Reader, s session) { w.ReadVersion1(in, w.in(s.Row)) })
	}
	return readers
}

func passOver(numbers int) partReader {
	return func(in *wire.Reader, _ session) {
		for range numbers {
			in.Int()
		}
	}
}
