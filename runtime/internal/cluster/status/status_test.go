package status

import (
	"reflect"
	"testing"
	"time"
)

var now = time.Date(2026, 3, 1, 9, 0, 41, 0, time.UTC)

func TestMergeTakesTheNewestWord(t *testing.T) {
	said := func(name string, ago time.Duration, messages int64) Node {
		return Node{Name: name, Time: now.Add(-ago), Owns: []SlotID{{}}, Clock: &Clock{}, Counts: Counts{Messages: messages}}
	}
	c := Merge("x", []Node{
		said("b", 3*time.Second, 1), said("a", 2*time.Second, 10), said("b", time.Second, 100),
		said("silent", 6*time.Second, 1000), said("gone", 2*time.Minute, 10_000),
	}, now)
	if c.Leader != "b" || c.Slots[0].Owner != "b" || c.Counts.Messages != 110 || len(c.Nodes) != 2 || len(c.Silent) != 1 {
		t.Errorf("got %+v", c)
	}
}

func TestEveryCountIsSummedAndExported(t *testing.T) {
	var counts Counts
	for _, counter := range Counters {
		*counter.In(&counts)++
	}
	for field, n := range reflect.ValueOf(counts).Fields() {
		if n.Int() != 1 {
			t.Errorf("%s is listed %d times", field.Name, n.Int())
		}
	}
}

func TestMeasureRates(t *testing.T) {
	n := Node{Time: now, Counts: Counts{Messages: 700, Results: 3}}
	n.MeasureRates(&Node{Time: now.Add(-2 * time.Second), Counts: Counts{Messages: 100}})
	if want := (Rates{Messages: 300, Results: 1.5}); n.Rates != want {
		t.Errorf("got %+v, want %+v", n.Rates, want)
	}
}

func TestSlotListJoinsRuns(t *testing.T) {
	if got := SlotList([]SlotID{{"", 0}, {"", 1}, {"", 2}, {"", 7}, {"eu", 8}, {"eu", 9}}); got != "0-2 7 eu/8-9" {
		t.Errorf("got %q", got)
	}
}
