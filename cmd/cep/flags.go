package main

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"cep/lang/value"
)

// A duration is a flag that is written as the language writes durations, and is above zero.
type duration time.Duration

func (d *duration) UnmarshalText(text []byte) error {
	nanos, err := value.ParseDuration(string(text))
	if err != nil || nanos <= 0 {
		return fmt.Errorf("%q is not a duration above zero, such as 500ms or 1h30m", text)
	}
	*d = duration(nanos)
	return nil
}

// An idle is a duration, or 0 for `never`.
type idle time.Duration

func (i *idle) UnmarshalText(text []byte) error {
	if *i = 0; strings.EqualFold(string(text), "never") {
		return nil
	}
	nanos, err := value.ParseDuration(string(text))
	if err != nil || nanos < 0 {
		return fmt.Errorf("%q is not a duration, such as 500ms, or `never`", text)
	}
	*i = idle(max(nanos, 1))
	return nil
}

// minSize catches a size whose unit was forgotten.
const minSize = 1 << 10

// A size is a number of bytes, such as 128MiB or 2GB.
type size int64

func (s *size) UnmarshalText(text []byte) error {
	bytes, err := humanize.ParseBytes(string(text))
	if err != nil || bytes < minSize || bytes > math.MaxInt64 || strings.Contains(string(text), ",") {
		return fmt.Errorf("%q is not a size of 1KiB or more, such as 128MiB or 1.5GB", text)
	}
	*s = size(bytes)
	return nil
}
