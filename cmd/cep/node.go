package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"runtime"
	"time"

	"cep/cmd/internal/cli"
	"cep/compiler/network"
	"cep/internal/secret"
	"cep/runtime/node"
)

// nodeFlags make `run` a node of a cluster.
type nodeFlags struct {
	pulsarFlags
	startFlags

	Gossip         string   `group:"Cluster" placeholder:"HOST:PORT" help:"Where to listen for other nodes (default: a free port on loopback)."`
	Advertise      string   `group:"Cluster" placeholder:"HOST:PORT" help:"Where other nodes reach this one, if that is not --gossip."`
	Join           []string `group:"Cluster" placeholder:"HOST:PORT" help:"Another node's gossip address. May be repeated."`
	GossipKeyFile  string   `group:"Cluster" placeholder:"FILE" help:"Holds a secret that all nodes share. Or set CEP_GOSSIP_KEY to the secret."`
	GossipInsecure bool     `group:"Cluster" help:"Allow gossip beyond loopback with no key."`
	Zone           string   `group:"Cluster" placeholder:"NAME" help:"Also run the rules of this zone."`
	Slots          int      `group:"Cluster" placeholder:"N" help:"Into how many parts a new application's keys are split (default 16)."`
	Consumers      int      `group:"Cluster" placeholder:"N" help:"How many consumers take in events at once (default: one for every two cores)."`
	consoleFlags
	logFlag
}

// onPulsar reports whether the run is a node. Files that are named, and -e, count for more than CEP_PULSAR.
func (c *runCmd) onPulsar() (bool, error) {
	switch {
	case c.Pulsar == "" && (c.Gossip != "" || len(c.Join) > 0 || c.HTTP != ""):
		return false, cli.Usagef("--gossip, --join and --http are for a node, which needs --pulsar")
	case c.HTTP == "" && c.needsHTTP():
		return false, cli.Usagef("--http-token-file, --http-show-data and the --http-tls flags are for a node's console, which needs --http")
	case c.Eval != nil && c.Pulsar != "" && c.Pulsar != os.Getenv("CEP_PULSAR"):
		return false, cli.Usagef("-e is for files and pipes; give a node a program in a file")
	case len(c.Files) > 0 && c.Pulsar != "" && c.Pulsar != os.Getenv("CEP_PULSAR"):
		return false, cli.Usagef("a node reads topics, not files: publish those with `cep send`")
	}
	isNode := c.Pulsar != "" && len(c.Files) == 0 && c.Eval == nil
	return isNode, c.checkStart(isNode)
}

func (c *runCmd) runNode(ctx context.Context, streams cli.Streams) error {
	switch {
	case c.Sort || c.Until.Given():
		return cli.Usagef("--sort and --until are for files; `cep send` takes them")
	case c.Year != 0:
		return cli.Usagef("--year is for files, and `cep send` takes it; a node takes the year nearest to a message's publish time")
	case c.Rejected != "":
		return cli.Usagef("--rejected is for files; a node keeps what it rejects in a topic, which `cep tail --rejected` prints")
	case len(c.Rule) > 0:
		return cli.Usagef("--rule is for files; every node of an application runs all its rules")
	case c.Save != "":
		return cli.Usagef("--save is for files; `cep export` writes the state of an application on Pulsar")
	}
	if err := c.checkStateFlags(); err != nil {
		return err
	}
	program, err := c.Open(streams.Err, c.Program)
	if err != nil {
		return err
	}
	key, err := c.gossipKey()
	if err != nil {
		return err
	}
	redirects, err := c.redirects()
	if err != nil {
		return err
	}
	return blameFlags(node.Run(ctx, program.Cepx, node.Options{
		Target: c.target(), Slots: c.Slots, Zone: c.Zone,
		Gossip: c.Gossip, Advertise: c.Advertise, Join: c.Join, GossipKey: key, GossipInsecure: c.GossipInsecure,
		Consumers: cmp.Or(c.Consumers, (runtime.GOMAXPROCS(0)+1)/2),
		Idle:      c.Idle.length(), Stalls: !c.Idle.isGiven, Lateness: (*time.Duration)(c.Lateness),
		MaxAhead: time.Duration(c.MaxAhead), Memory: int64(c.Memory), Data: c.Data,
		Restore: c.Restore, Edits: c.edits(ctx, streams), From: c.From, To: redirects,
		HTTP: c.HTTP, HTTPTokenFile: c.HTTPTokenFile, HTTPShowData: c.HTTPShowData, HTTPTLSCert: c.HTTPTLSCert, HTTPTLSKey: c.HTTPTLSKey,
		Recompile: c.recompile, Release: cli.Version(), Log: c.logger(streams),
	}))
}

// recompile prints no warnings, which would break up the log.
func (c *runCmd) recompile() (*network.Network, error) {
	program, err := c.Open(io.Discard, c.Program)
	if err != nil {
		return nil, err
	}
	return program.Network, nil
}

func (f *nodeFlags) gossipKey() (node.Secret, error) {
	if f.GossipKeyFile == "" {
		return node.Secret(os.Getenv("CEP_GOSSIP_KEY")), nil
	}
	key, err := secret.ReadFile("--gossip-key-file", f.GossipKeyFile)
	switch {
	case err != nil:
		return "", cli.Usagef("%w", err)
	case len(key) == 0:
		return "", cli.Usagef("--gossip-key-file is empty")
	}
	return node.Secret(key), nil
}
