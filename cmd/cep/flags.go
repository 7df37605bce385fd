package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/program"
	"cep/compiler"
	"cep/internal/timefmt"
	"cep/lang/value"
)

// programArg is a command's first argument, with the flags that say how it is compiled.
type programArg struct {
	Program string `arg:"" help:"A .cep file, a folder of them, FOLDER/... with all beneath it, or a .cepx file."`
	program.Flags
}

func (a *programArg) open(streams cli.Streams) (*compiler.Program, error) {
	return a.Open(streams.Err, a.Program)
}

// applicationArg is the first argument of a command that needs only to find an application.
type applicationArg struct {
	Program string `arg:"" optional:"" help:"The program, as one way to name the application. With neither this nor --name, it is the namespace's only one."`
	program.Flags
}

// programName is empty if no program is given.
func (a *applicationArg) programName(streams cli.Streams) (string, error) {
	if a.Program == "" {
		return "", nil
	}
	p, err := a.Open(streams.Err, a.Program)
	if err != nil {
		return "", err
	}
	return p.Network.Name, nil
}

// ruleFlag has a variable of its own, since CEP_RULE is that of `cep why`.
type ruleFlag struct {
	Rule []string `env:"CEP_RULES" placeholder:"GLOB" help:"Run only these rules, and whatever feeds them, and keep only their results. May be repeated."`
}

// A year is one that times can hold, or 0 if none is given.
type year int

func (y *year) UnmarshalText(text []byte) error {
	number, err := strconv.Atoi(string(text))
	if _, beyond := timefmt.Parse(string(text) + "-01-01"); err != nil || beyond != nil {
		return fmt.Errorf("%q is not a year from 1678 to 2261", text)
	}
	*y = year(number)
	return nil
}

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
