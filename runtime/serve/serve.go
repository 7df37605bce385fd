// Package serve runs a program as one durable process, as `cep serve` does.
package serve

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"time"

	"cep/compiler/network"
	"cep/runtime/internal/broker"
	"cep/runtime/internal/console/api"
	"cep/runtime/internal/engine/statefile"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/connect"
	"cep/runtime/internal/live/journal"
	"cep/runtime/internal/live/server"
	"cep/runtime/internal/live/watermark"
	"cep/runtime/state"
)

// Options are the flags of `cep serve`. Folder and HTTP must be set.
type Options struct {
	Folder string // holds all that it keeps
	HTTP   string // HOST:PORT

	TokenFile       string // must be set beyond loopback, unless Insecure is
	PostTokenFile   string // a second token, which may only post events
	Insecure        bool
	TLSCert, TLSKey string // files, in PEM

	Sources []string // each SOURCE or CHANNEL=SOURCE
	To      []string // each DESTINATION or CHANNEL=DESTINATION
	Connectors

	Idle     time.Duration  // the silence after which the clock runs on; 0 is never
	Stalls   bool           // a steady input that stops holds the clock for longer
	Lateness *time.Duration // of the channels that declare none
	MaxAhead time.Duration  // 0 is an hour

	Restore string      // the state file that a new server starts from
	Edits   state.Edits // say what may be lost of it. Reset and List also serve a program that has been edited since the last start
	Lose    bool        // such a program takes over whatever it loses, where Run would return a [Refusal]
	// At each signal on Reload, the server switches to the program that Recompile returns, unless that loses state.
	Reload    <-chan os.Signal
	Recompile func() (*network.Network, error)

	Keep     time.Duration // of the past; 0 is a week
	KeepSize int64         // 0 is 10 GiB

	Threads int   // 0 is one for each core
	Memory  int64 // 0 is 1 GiB
	Release string
	Log     *slog.Logger
}

// A Secret is text that does not show when it is printed, logged or marshalled.
type Secret = broker.Secret

// Connectors is what sources and destinations need beside their addresses.
type Connectors struct {
	From   string    // where a source starts that has no place: earliest, now or a time
	Stdout io.Writer // for the destination `-`

	KafkaTLS                                 bool // any of the three files implies it
	KafkaCAFile, KafkaCertFile, KafkaKeyFile string
	KafkaSASL, KafkaUser                     string
	KafkaPassword                            Secret
	KafkaPasswordFile                        string
	KafkaProgress                            string // the topic in which a destination proves its commits

	WebhookSecret     Secret // to sign with, as Standard Webhooks says
	WebhookSecretFile string
}

// A UsageError blames the options.
type UsageError string

func (e UsageError) Error() string { return string(e) }

// A Refusal says why a server has not started with a program that is not its folder's. It has changed nothing.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Run serves until the context ends, or the disk fails.
func Run(ctx context.Context, program *network.Network, o Options) error {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	err := run(ctx, program, o)
	if usage, ok := errors.AsType[live.UsageError](err); ok {
		return UsageError(usage)
	}
	if refusal, ok := errors.AsType[server.Refusal](err); ok {
		return Refusal(refusal)
	}
	return err
}

func run(ctx context.Context, program *network.Network, o Options) error {
	sources, errSources := connect.Sources(program, o.Sources, connect.Options(o.Connectors))
	routes, errRoutes := connect.Routes(program, o.To, connect.Options(o.Connectors))
	if err := cmp.Or(errSources, errRoutes, connect.CheckApart(sources, routes, o.Folder)); err != nil {
		return err
	}
	// It listens first, so that a port in use leaves no folder behind, and a long recovery answers its health checks.
	listener, err := api.Listen(api.Options{
		Address: o.HTTP, TokenFile: o.TokenFile, PostTokenFile: o.PostTokenFile, Insecure: o.Insecure, CertFile: o.TLSCert, KeyFile: o.TLSKey, Log: o.Log,
	})
	if err != nil {
		return err
	}
	s, err := server.Open(ctx, program, server.Options{
		Folder: o.Folder, Sources: sources, Routes: routes,
		Silence: watermark.Silence{Idle: int64(o.Idle), Stalls: o.Stalls}, Lateness: o.Lateness, MaxAhead: o.MaxAhead,
		Restore: o.Restore, Edits: statefile.Edits(o.Edits), Lose: o.Lose, Reload: o.Reload, Recompile: o.Recompile,
		Journal: journal.Options{Keep: o.Keep, KeepSize: o.KeepSize},
		Threads: o.Threads, Memory: o.Memory, Release: o.Release, Log: o.Log,
	})
	if err != nil {
		listener.Close()
		return err
	}
	listener.Open(s)
	o.Log.Info("serving", "url", listener.URL, "state", o.Folder)
	err = s.Run(ctx)
	listener.Close()
	return cmp.Or(err, s.Close())
}
