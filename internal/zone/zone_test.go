package zone

import (
	"strings"
	"testing"
	"time"
)

func TestLoadKnowsSummerTime(t *testing.T) {
	rome, err := Load("Europe/Rome")
	if err != nil {
		t.Fatal(err)
	}
	for month, want := range map[time.Month]int{time.January: 13, time.July: 14} {
		if got := time.Date(2026, month, 1, 12, 0, 0, 0, time.UTC).In(rome).Hour(); got != want {
			t.Errorf("noon UTC in %s is %d in Rome, want %d", month, got, want)
		}
	}
}

func TestLoadRefusesWhatIsNoZone(t *testing.T) {
	for name, want := range map[string]string{
		"europe/rome": `did you mean "Europe/Rome"`,
		"New York":    `did you mean "America/New_York"`,
		"Local":       "names are like", // the host's
		"localtime":   "names are like", // a file that only hosts have
		"Europe":      "names are like",
		"../UTC":      "names are like",
		"":            "names are like",
	} {
		if _, err := Load(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", name, err, want)
		}
	}
}
