package slot

import (
	"bytes"
	"encoding/hex"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"cep/runtime/internal/record"
)

var update = flag.Bool("update", false, "write the fixture of the current format, which must not have been released")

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
	r.onDisk = 0
	r.restore(0, slices.Concat(cutShort[:len(empty)+2], large))
	if inMemory := size - r.onDisk; inMemory > leastPartsInMemory+partSize || r.disks != 1 {
		t.Errorf("%d bytes waited in memory, and %d stores are left", inMemory, r.disks)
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
	if _, err := r.follow(0, later).Slot(); !errors.Is(err, errLost) {
		t.Error(err)
	}
}

func TestFixtureOfFormat1(t *testing.T) {
	const path = "testdata/state1.txt"
	r := newRig(t, 1, echo)
	var state [][]byte
	for id := range 3 {
		r.take(orderAt(int64(10+id), id, ""))
		r.advance(11 * second)
		records, _, _ := r.checkpoint()
		state = append(state, records...)
	}
	if *update {
		var text []byte
		for _, data := range state {
			text = append(hex.AppendEncode(text, data), '\n')
		}
		r.must(os.WriteFile(path, text, 0o600))
	}
	fixture, err := os.ReadFile(path)
	r.must(err)
	state = nil
	for line := range bytes.FieldsSeq(fixture) {
		data, err := hex.AppendDecode(nil, line)
		r.must(err)
		state = append(state, data)
	}
	r.restore(0, state)
	r.advance(now)
	if r.wantResults(`{"id":0}`, `{"id":1}`, `{"id":2}`); r.results[2].Number != 3 {
		t.Errorf("the last result has the number %d", r.results[2].Number)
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
