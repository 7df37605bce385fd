package application

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"cep/compiler"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/testing/pulsartest"
)

func version(t *testing.T, clause string) *Version {
	t.Helper()
	text := "event A { at: time @time }\nrule r { on A emit B { n: 1 } " + clause + " }"
	p, err := compiler.CompileText("a.cep", text, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	v, err := Load(p.Cepx)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func connect(t *testing.T, p pulsartest.Pulsar) *broker.Client {
	t.Helper()
	client, err := broker.Connect(t.Context(), broker.Options{URL: p.URL, AdminURL: p.AdminURL, Namespace: p.Namespace})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func TestNodesThatStartTogetherAgree(t *testing.T) {
	client := connect(t, pulsartest.New(t))
	if _, err := Open(t.Context(), client, "a"); !errors.Is(err, ErrNotFound) {
		t.Fatalf("before it is created: %v", err)
	}

	apps := make([]*Application, 3)
	var starting errgroup.Group
	for i := range apps {
		first := version(t, fmt.Sprint("priority ", i))
		starting.Go(func() (err error) {
			apps[i], err = Create(t.Context(), client, "a", Creation{Slots: 1 + i, First: first})
			return err
		})
	}
	if err := starting.Wait(); err != nil {
		t.Fatal(err)
	}
	second := version(t, `zone "edge"`)
	if number, err := apps[0].Deploy(t.Context(), second); number != 2 || err != nil {
		t.Fatalf("the deploy gave version %d, %v", number, err)
	}
	for _, a := range apps {
		v, err := a.Version(t.Context(), 2)
		if err != nil || !bytes.Equal(v.File, second.File) || !slices.Equal(a.Zones(), []string{"edge"}) {
			t.Errorf("version 2 is not the one deployed: %v, zones %v", err, a.Zones())
		}
		if a.ID != apps[0].ID || a.Slots != apps[0].Slots {
			t.Errorf("one has id %s and %d slots, another %s and %d", a.ID, a.Slots, apps[0].ID, apps[0].Slots)
		}
	}
}

func TestAVersionOfAnotherPlanIsRefused(t *testing.T) {
	client, first := connect(t, pulsartest.New(t)), version(t, "")
	a, err := Create(t.Context(), client, "a", Creation{Slots: 1, First: first})
	if err != nil {
		t.Fatal(err)
	}
	first.Program.Net.Plans[0].Stage++ // as a release with another planner would have it
	if _, err := a.Deploy(t.Context(), first); err != nil {
		t.Fatal(err)
	}
	if _, err := a.Version(t.Context(), 1); err != nil {
		t.Error(err)
	}
	if _, err := a.Version(t.Context(), 2); !strings.Contains(fmt.Sprint(err), "plans this program differently") {
		t.Errorf("loading it gave %v", err)
	}
}

func TestAnEntryOfFormat1Opens(t *testing.T) {
	data, err := os.ReadFile("testdata/entry.1")
	if err != nil {
		t.Fatal(err)
	}
	e, err := decodeEntry(data)
	if err != nil || e.id != "0123456789abcdef" || e.slots != 16 || !slices.Equal(e.zones, []string{"edge"}) {
		t.Fatalf("got %+v, %v", e, err)
	}
	if file, err := unpacker().DecodeAll(e.program, nil); string(file) != "the program" {
		t.Errorf("its program is %q, %v", file, err)
	}
	if _, err := decodeEntry(data[:len(data)-1]); err == nil {
		t.Error("an entry that is cut short was read")
	}
	if _, err := decodeEntry([]byte{record.Format + 1}); !errors.Is(err, record.ErrFormat) {
		t.Errorf("a later format gave %v", err)
	}
}

// entry2 is what testdata/entry.2 holds.
var entry2 = entry{
	id: "0123456789abcdef", slots: 16, zones: []string{"edge"}, program: []byte("the program"), reset: []string{"total"},
	restored: true, redirects: Redirects{{"alerts", "alerts", "shadow-alerts"}},
}

func TestAnEntryOfFormat2Opens(t *testing.T) {
	data, err := os.ReadFile("testdata/entry.2")
	if err != nil {
		t.Fatal(err)
	}
	if e, err := decodeEntry(data); err != nil || !reflect.DeepEqual(e, entry2) {
		t.Errorf("got %+v, %v", e, err)
	}
}

func FuzzEntry(f *testing.F) {
	f.Add(entry2.encode())
	f.Add([]byte{0, 0, 0, 0, 0})
	f.Fuzz(func(t *testing.T, data []byte) {
		e, err := decodeEntry(data)
		if err != nil {
			return
		}
		if again, err := decodeEntry(e.encode()); err != nil || !reflect.DeepEqual(again, e) || data[0] == 0 {
			t.Fatalf("%x was read as %+v, and came back as %+v, %v", data, e, again, err)
		}
	})
}

func TestNames(t *testing.T) {
	for program, want := range map[string]Name{"logins": "logins", "my rules.v2": "my_20rules_2ev2", strings.Repeat("a", MaxName+1): ""} {
		if got, err := NameOf(program); got != want || (err != nil) != (want == "") {
			t.Errorf("NameOf(%q) = %q, %v", program, got, err)
		}
	}
	a := &Application{Name: "shop", ID: "x"}
	if name := broker.ApplicationOf(a.Producer(record.SlotID{Zone: "a.b", Index: 3})); Name(name) != a.Name {
		t.Errorf("the publisher is %q", name)
	}
	if got := NamesIn([]string{"events", a.Name.Programs().Name, a.Name.Status().Name, "x.y.programs"}); !slices.Equal(got, []Name{"shop"}) {
		t.Errorf("the applications are %v", got)
	}
}

func TestTooManySlots(t *testing.T) {
	if err := checkZones(MaxSlots/2, []string{"a"}); err != nil {
		t.Error(err)
	}
	if err := checkZones(MaxSlots/2, []string{"a", "b"}); err == nil || !strings.Contains(err.Error(), "--slots") {
		t.Errorf("got %v", err)
	}
}
