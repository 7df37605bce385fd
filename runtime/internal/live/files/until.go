package files

import (
	"fmt"

	"cep/internal/timefmt"
	"cep/lang/value"
	"cep/runtime/internal/engine/order"
)

// Until says how far the clock runs once the input has ended. The zero value stops it at the last event.
type Until struct {
	after  int64 // how long after the last event
	time   int64
	isTime bool
	given  bool
}

// UnmarshalText reads a time, a duration after the last event, or `done`.
func (u *Until) UnmarshalText(text []byte) error {
	if string(text) == "done" {
		*u = Until{after: order.End}
	} else if after, err := value.ParseDuration(string(text)); err == nil && after >= 0 {
		*u = Until{after: after}
	} else if time, err := timefmt.Parse(string(text)); err == nil {
		*u = Until{time: time, isTime: true}
	} else {
		return fmt.Errorf("%q is not a time such as 2026-03-01T09:00:00Z, a duration such as 10m, or `done`", text)
	}
	u.given = true
	return nil
}

// Given reports whether it was read from text. That tells `0s` from the zero value.
func (u Until) Given() bool { return u.given }

// Done reports whether the clock runs until nothing waits.
func (u Until) Done() bool { return u.after == order.End }

// Instant returns the last instant that the clock includes, given the time of the last event.
// Times are nanoseconds since 1970.
func (u Until) Instant(last int64) int64 {
	switch {
	case u.Done():
		return order.End
	case u.isTime:
		return max(last, u.time)
	}
	return order.Add(last, u.after)
}
