package slot

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/testing/project"
)

func TestLargeCheckpointWaitsOnDiskAndCountsOnlyWhenWhole(t *testing.T) {
	r := newRig(t, 1, expires)
	empty, _, _ := r.checkpoint()
	var want []string
	for id := range 12 {
		text := strings.Repeat(fmt.Sprint(id%10), 700<<10)
		r.take(orderAt(int64(id), id, text))
		want = append(want, fmt.Sprintf(`{"id":%d,"text":%q}`, id, text))
	}
	r.advance(9 * second) // some are sessions, and some are held
	large, size, _ := r.checkpoint()

	cutShort := slices.Concat(empty, large[:len(large)-1], [][]byte{record.Encode(&record.Claim{})})
	r.restore(0, cutShort)
	if s := r.slots[0]; s.Tick().Number != 1 || s.Usage()[0].Sessions != 0 || s.Status().HeldEvents != 0 {
		t.Errorf("an unfinished checkpoint was applied: %+v", s.Status())
	}
	r.spools, r.memory = nil, 8*leastPartsInMemory
	r.restore(0, slices.Concat(cutShort[:len(empty)+2], large))
	if inMemory := size - r.spools[0].written; inMemory > leastPartsInMemory+partSize || r.spools[0].Size() > 0 {
		t.Errorf("%d bytes waited in memory, and %d are left on disk", inMemory, r.spools[0].Size())
	}
	r.advance(now)
	r.wantResults(want...)
}

func TestCheckpointsCostWhatChanged(t *testing.T) {
	r := newRig(t, 1, expires)
	for id := range 4000 {
		r.take(orderAt(int64(id%2*3000), id, "some text of the order"))
	}
	r.advance(second)
	state, fullSize, _ := r.checkpoint()
	total, fulls := fullSize, 0
	for i := range 2500 {
		r.take(orderAt(1, 5000+i, ""))
		r.advance(second)
		records, size, full := r.checkpoint()
		if full {
			state, total, fullSize, fulls = nil, 0, size, fulls+1
		} else if size > 300 {
			t.Fatalf("one more event took %d bytes", size)
		}
		if state, total = append(state, records...), total+size; total > 2*fullSize+300 {
			t.Fatalf("the topic has %d bytes, for a state of %d", total, fullSize)
		}
	}
	r.restore(0, state)
	if r.advance(now); len(r.results) != 6500 || fulls == 0 {
		t.Errorf("%d results, after %d full checkpoints", len(r.results), fulls)
	}
}

func TestFullCheckpointsFollowTheNumberOfSessions(t *testing.T) {
	r := newRig(t, 1, expires)
	const rounds, each = 100, 50
	written := 0
	for round := range rounds {
		for id := range each {
			r.take(orderAt(int64(round), round*each+id, strings.Repeat("x", 200)))
		}
		r.advance(int64(round+1) * second)
		_, size, _ := r.checkpoint()
		written += size
	}
	if state := rounds * each * 250; written > state*3/2 {
		t.Errorf("a state that only grew, to about %d bytes, took %d in checkpoints", state, written)
	}
	r.advance(now)
	if _, size, full := r.checkpoint(); !full || size > 300 {
		t.Errorf("with no session left, a checkpoint has %d bytes, and full is %t", size, full)
	}
}

func TestTopicWithoutAFullCheckpointIsAnError(t *testing.T) {
	r := newRig(t, 1, echo)
	r.checkpoint()
	r.advance(second)
	later, _, _ := r.checkpoint()
	if _, err := r.follow(0, later).Slot(); !errors.Is(err, ErrLost) {
		t.Error(err)
	}
}

// fixture returns the records in a file, given those that would be written today.
func (r *rig) fixture(path string, current [][]byte) (records [][]byte) {
	var text []byte
	for _, data := range current {
		text = append(hex.AppendEncode(text, data), '\n')
	}
	for line := range bytes.FieldsSeq(project.Fixture(r, path, text)) {
		data, err := hex.AppendDecode(nil, line)
		r.must(err)
		records = append(records, data)
	}
	return records
}

// The log is that of a zone which a deploy adds. It has a table from the common slots, and then derived events.
func TestALogOfEachFormatOpens(t *testing.T) {
	const before = types + `
table orders: Order by id ttl 1d
rule known { on Order where id in orders emit Known { id } }`
	r := newRig(t, 1, before, before+` rule far { on Known emit Far { id, first: orders[1].text } zone "far" }`)
	r.take(orderAt(1, 1, "from the table"))
	r.tick.Versions = append(r.tick.Versions, record.Version{Number: 2, From: 5 * second})
	r.advance(5 * second)
	r.tick.Versions = r.tick.Versions[1:]
	r.take(orderAt(6, 2, ""))
	r.advance(7 * second)

	const want = `{"type":"Far","id":2,"first":"from the table"}`
	newFar := func() *Slot {
		r.results = nil
		return newSlot(Options{ID: record.SlotID{Zone: "far"}, Slots: 1, Programs: r.program})
	}
	// The table travels as a record of the engine's checkpoint, which has a format of its own.
	for _, path := range []string{"testdata/log1.txt", "testdata/log1-table2.txt"} {
		far := newFar()
		for _, data := range r.fixture(path, nil) {
			r.must(far.Apply(data, r))
		}
		r.must(far.Step(&r.steps[len(r.steps)-1], r)) // as a leader repeats the last tick of format 1
		r.wantResults(want)
	}

	log := r.fixture("testdata/log2.txt", r.zoneLog)
	if !slices.EqualFunc(log, r.zoneLog, bytes.Equal) {
		t.Error("the bytes have changed, which needs a new format")
	}
	far, read := newFar(), int64(0)
	for _, step := range r.steps {
		for ; read < step.Logs[0].Position.Entry; read++ {
			r.must(far.Apply(log[read], r))
		}
		r.must(far.Step(&step, r))
	}
	r.wantResults(want)
}

func TestAStateTopicOfEachFormatOpens(t *testing.T) {
	for format := 1; format <= record.Format; format++ {
		r := newRig(t, 1, echo)
		var state [][]byte
		for id := range 3 {
			r.take(orderAt(int64(10+id), id, ""))
			r.advance(11 * second)
			if records, _, _ := r.checkpoint(); format == record.Format {
				state = append(state, records...)
			}
		}
		r.restore(0, r.fixture(fmt.Sprintf("testdata/state%d.txt", format), state))
		r.advance(now)
		if r.wantResults(`{"id":0}`, `{"id":1}`, `{"id":2}`); r.results[2].Number != 3 {
			t.Errorf("format %d: the last result has the number %d", format, r.results[2].Number)
		}
	}
}

func FuzzFollower(f *testing.F) {
	r := newRig(f, 1, expires)
	r.take(orderAt(1, 1, "session"))
	r.take(orderAt(9, 2, "held"))
	r.advance(5 * second)
	state, _, _ := r.checkpoint()
	f.Add(state[0], state[1])
	f.Fuzz(func(t *testing.T, part, commit []byte) {
		follower := NewFollower(Options{Slots: 1, Programs: r.onlyFirst})
		if follower.Read(part) != nil || follower.Read(commit) != nil {
			return
		}
		if s, err := follower.Slot(); err == nil && s.Tick() != nil {
			if _, err := s.Checkpoint(record.Origin, func([]byte) error { return nil }); err != nil {
				t.Error(err)
			}
		}
	})
}
