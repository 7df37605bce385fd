package main

import (
	"time"

	"cep/cmd/internal/cli"
	"cep/runtime/serve"
)

// Below these a server would do little else than write checkpoints and trim.
const (
	leastKeep     = time.Second
	leastKeepSize = 64 << 10
)

// keepFlags bound what a server keeps of the past.
type keepFlags struct {
	Keep     duration `default:"7d" placeholder:"DURATION" help:"How long to keep the journal, delivered results and rejected rows (default 7d)."`
	KeepSize size     `default:"10GiB" placeholder:"SIZE" help:"How much of them to keep at most (default 10GiB). If results that a destination has not taken fill that, intake stops."`
}

func (f *keepFlags) keep(o *serve.Options) error {
	if time.Duration(f.Keep) < leastKeep {
		return cli.Usagef("--keep must be 1s or more")
	}
	if f.KeepSize < leastKeepSize {
		return cli.Usagef("--keep-size must be 64KiB or more")
	}
	o.Keep, o.KeepSize = time.Duration(f.Keep), int64(f.KeepSize)
	return nil
}
