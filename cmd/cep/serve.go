package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"cep/cmd/internal/cli"
	"cep/runtime/serve"
)

type serveCmd struct {
	programArg
	Sources []string `arg:"" optional:"" name:"source" sep:"none" help:"A file or a glob to follow, or kafka://HOST:PORT/TOPIC. CHANNEL=SOURCE names its channel."`
	State   string   `placeholder:"DIR" help:"The folder that holds all it keeps (default: NAME.state, after the program)."`
	To      []string `env:"CEP_DELIVER_TO" sep:"none" placeholder:"[CHANNEL=]DESTINATION" help:"Deliver results to a file, -, an http(s) URL or kafka://HOST:PORT/TOPIC. May be repeated."`
	listenerFlags
	connectorFlags
	keepFlags
	liveFlags
	serveStateFlags
	machineFlags
	logFlag
}

func (serveCmd) Example() string {
	return `cep serve logins.cep
cep serve auth.cep 'auth=/var/log/auth.log*' --to https://hooks.example.com/x
cep serve shop.cep shop=kafka://broker:9092/shop --to alerts=kafka://broker:9092/alerts`
}

func (c *serveCmd) Run(ctx context.Context, streams cli.Streams) error {
	if err := c.fitMachine(); err != nil {
		return err
	}
	paceCollector(int64(c.Memory), nodeGrowth)
	go shrinkWhenIdle(ctx)
	program, err := c.open(streams)
	if err != nil {
		return err
	}
	o := serve.Options{
		Folder: cmp.Or(c.State, program.Network.Name+".state"), Sources: c.Sources, To: c.To,
		Idle: c.Idle.length(), Stalls: !c.Idle.isGiven, Lateness: (*time.Duration)(c.Lateness), MaxAhead: time.Duration(c.MaxAhead),
		Threads: c.Threads, Memory: int64(c.Memory), Release: cli.Version(), Log: c.logger(streams),
	}
	o.Connectors = c.connectors(streams)
	if err := c.keep(&o); err != nil {
		return err
	}
	c.listener(&o)
	c.state(ctx, &o, streams)
	return blameServe(serve.Run(ctx, program.Network, o))
}

func blameServe(err error) error {
	if _, ok := errors.AsType[serve.UsageError](err); ok {
		return cli.Usagef("%w", err)
	}
	if _, ok := errors.AsType[serve.Refusal](err); ok {
		return cli.Refusef("%w", err)
	}
	return err
}
