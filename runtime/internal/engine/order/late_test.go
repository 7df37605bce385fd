package order

import (
	"strings"
	"testing"
	"time"
)

func TestTheAdvisedLatenessIsRoundedUp(t *testing.T) {
	for behind, want := range map[time.Duration]string{
		347 * time.Millisecond:          "400ms",
		3 * time.Second:                 "3s",
		3*time.Second + time.Nanosecond: "4s",
		10*time.Minute + 30*time.Second: "11m",
		10*time.Hour + time.Minute:      "11h",
	} {
		if advice, _ := AdviseLateness(int64(behind)); advice != "`lateness "+want+"` would admit it" {
			t.Errorf("for %v: got %q, want a lateness of %s", behind, advice, want)
		}
	}
}

func TestOnlyHistoryIsToldNeverToIdle(t *testing.T) {
	const live, history = "set --idle above its longest pause", "use --idle never"
	for age, want := range map[time.Duration]string{-time.Minute: live, 5 * time.Second: live, 3 * time.Hour: live, 48 * time.Hour: history} {
		for _, cause := range []Cause{Silence, Unmatched} {
			if report := (Late{Cause: cause, Arrived: int64(age)}).Explain(true); !strings.HasSuffix(report, want) {
				t.Errorf("for an event that is %v old: got %q, want %q", age, report, want)
			}
		}
	}
}
