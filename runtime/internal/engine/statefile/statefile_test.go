package statefile

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"cep/compiler"
	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/testing/project"
	"cep/stdlib"
)

const source = `event E { k: string @key, at: time @time, n: int, m: int }
rule r { on w: E over sliding(1h) emit R { total: sum(w.n) } }`

var places = []Place{{"persistent://public/default/e", 3, "17:4", 9, ""}}

func load(t *testing.T, text string) *engine.Program {
	t.Helper()
	compiled, err := compiler.CompileText("test.cep", text, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	p, err := engine.Load(compiled.Network, stdlib.Standard())
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// event leaves m out, as a frame does with a field that no rule reads.
func event(time, n int64) engine.Event {
	return engine.Event{Time: time, Fields: []value.Value{value.OfString("ann"), value.OfTime(time), value.OfInt(n), {}}}
}

func run(t *testing.T, p *engine.Program, shard *engine.Shard, e engine.Event) (out engine.Output) {
	t.Helper()
	p.NewRouter().Route(&e, nil)
	if err := shard.Run(0, []engine.Event{e}, nil, e.Time+1, &out); err != nil {
		t.Fatal(err)
	}
	return out
}

// written returns a file with 20 in its window, and 300 that waits.
func written(t *testing.T) []byte {
	p := load(t, source)
	shard := p.NewShard(engine.Share{Count: 1, AllZones: true}, engine.Options{})
	shard.Begin(5)
	run(t, p, shard, event(5, 20))
	var file bytes.Buffer
	w := NewWriter(&file, p.Net, 6, places)
	if err := errors.Join(shard.Save(w.Sessions), w.Event(Event{Event: event(9, 300)}), w.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestAFileOfEachFormatOpens(t *testing.T) {
	for _, file := range [][]byte{written(t), project.Fixture(t, fmt.Sprintf("testdata/state.v%d", version), written(t))} {
		f, err := Open(bytes.NewReader(file))
		if err != nil || f.Clock != 6 || !reflect.DeepEqual(f.Places, places) {
			t.Fatalf("opening gave %+v and %v", f, err)
		}
		next := load(t, strings.Replace(source, "1h", "2h", 1))
		carried, err := f.For(next, Edits{Approve: func() error { return errors.New("nothing is lost, so nothing is asked") }})
		if err != nil {
			t.Fatal(err)
		}
		shard := next.NewShard(engine.Share{Count: 1, AllZones: true}, engine.Options{})
		var totals []int64
		err = carried.Read(Visitor{Sessions: shard.Adopt, Event: func(e Event) error {
			totals = append(totals, run(t, next, shard, e.Event).Results[0].Fields[0].Int())
			return nil
		}})
		if err != nil || !slices.Equal(totals, []int64{320}) {
			t.Errorf("the totals are %v: %v", totals, err)
		}
	}
}

func TestWhatWouldBeLostIsListedAndMayBeRefused(t *testing.T) {
	f, err := Open(bytes.NewReader(written(t)))
	if err != nil {
		t.Fatal(err)
	}
	var list strings.Builder
	refusal := errors.New("no")
	_, err = f.For(load(t, strings.Replace(source, "w.n", "w.m", 1)), Edits{List: &list, Approve: func() error { return refusal }})
	const want = `rule r   starts empty
         - window w reset: it now reads E.m, which is required and was not stored; it holds 1 key, 1 row and 0 timers
event E  starts empty
         - those that wait dropped: the program now reads E.m, which is required and was not stored; it holds 0 keys, 1 row and 0 timers
`
	if !errors.Is(err, refusal) || list.String() != want {
		t.Errorf("it gave %v, after\n%s", err, &list)
	}
}

func TestAnyDamageIsRefusedOnOpening(t *testing.T) {
	sound := written(t)
	damages := [][]byte{append(slices.Clone(sound), 0)}
	for i := range sound {
		flipped := slices.Clone(sound)
		flipped[i] ^= 1 << (i % 8)
		damages = append(damages, flipped, sound[:i])
	}
	for i, file := range damages {
		_, err := Open(bytes.NewReader(file))
		if isOurs := bytes.HasPrefix(file, sound[:len(Magic)+1]); err == nil || isOurs && !errors.Is(err, ErrDamaged) {
			t.Errorf("damage %d gave %v", i, err)
		}
	}
}
