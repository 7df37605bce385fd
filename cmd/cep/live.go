package main

import (
	"fmt"
	"strings"
	"time"

	"cep/lang/value"
)

// liveFlags say how the clock of live input goes.
type liveFlags struct {
	Idle     idle      `placeholder:"DURATION|never" help:"The silence after which the clock of live input runs on by itself (default 1s, and 30s after steady input)."`
	Lateness *lateness `placeholder:"DURATION" help:"The lateness of live input whose channel declares none (default 1s)."`
	MaxAhead duration  `default:"1h" placeholder:"DURATION" help:"Refuse a live event whose time is further ahead of the real time (default 1h)."`
}

// An idle is a duration, or 0 for `never`.
type idle struct {
	given   time.Duration
	isGiven bool
}

func (i idle) length() time.Duration {
	if !i.isGiven {
		return time.Second
	}
	return i.given
}

func (i *idle) UnmarshalText(text []byte) error {
	*i = (idle{isGiven: true})
	if strings.EqualFold(string(text), "never") {
		return nil
	}
	nanos, err := value.ParseDuration(string(text))
	if err != nil || nanos < 0 {
		return fmt.Errorf("%q is not a duration, such as 500ms, or `never`", text)
	}
	i.given = time.Duration(max(nanos, 1))
	return nil
}

// A lateness is a duration that may be zero.
type lateness time.Duration

func (l *lateness) UnmarshalText(text []byte) error {
	nanos, err := value.ParseDuration(string(text))
	if err != nil || nanos < 0 {
		return fmt.Errorf("%q is not a duration, such as 0s or 5s", text)
	}
	*l = lateness(nanos)
	return nil
}
