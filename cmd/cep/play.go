package main

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/play"
	"cep/cmd/internal/program"
	"cep/internal/codec"
	"cep/internal/web"
	"cep/runtime/replay"
)

type playCmd struct {
	Program string   `arg:"" optional:"" help:"A .cep file, which need not exist yet, a folder of them, or FOLDER/... With none, it starts from the files, or else from the examples."`
	Files   []string `arg:"" optional:"" name:"file" sep:"none" help:"The sample: JSON Lines, JSON, CSV or a log, perhaps gzip or zstd, or a folder of them. CHANNEL=FILE names a file's channel."`
	program.Flags
	Sort  bool         `help:"Sort all input whole, so that nothing is late."`
	Until replay.Until `placeholder:"TIME|DURATION|done" help:"After the input, run the clock on: to a time, for a duration, or until nothing waits."`
	Year  year         `placeholder:"YYYY" help:"The year of a file's first row, if its times have none (default: the latest that is not in the future)."`
	machineFlags
	// CEP_HTTP is where a node shows its status.
	HTTP      string `env:"-" default:"127.0.0.1:0" placeholder:"HOST:PORT" help:"Where to listen, on loopback (default: a free port of 127.0.0.1)."`
	NoBrowser bool   `help:"Only print the address. Otherwise, on a terminal, it is opened in a browser."`
}

func (playCmd) Example() string {
	return `cep play                          # the examples
cep play logins.jsonl             # declarations and a first rule for a file
cep play logins.cep logins.jsonl
cep play shop.cep orders=orders.csv payments=payments.jsonl.gz --until done`
}

// Validate refuses a second program among the files.
func (c *playCmd) Validate() error { return refuseProgram(c.Files) }

func (c *playCmd) Run(ctx context.Context, streams cli.Streams) error {
	options, err := c.options()
	if err != nil {
		return err
	}
	paceCollector(int64(c.Memory), fileGrowth)
	listener, err := listenOnLoopback(c.HTTP)
	if err != nil {
		return err
	}
	defer listener.Close()
	workbench, err := play.Open(options)
	if err != nil {
		return err
	}
	defer workbench.Close()

	address := "http://" + listener.Addr().String() + "/"
	fmt.Fprintln(streams.Out, address)
	if isTerminal(streams.Out) {
		fmt.Fprintln(streams.Err, "cep: the workbench is at that address; Ctrl-C ends it")
		if !c.NoBrowser {
			go openBrowser(address)
		}
	}
	return workbench.Serve(ctx, listener)
}

func (c *playCmd) options() (o play.Options, err error) {
	if err := c.fitMachine(); err != nil {
		return o, err
	}
	o.Run = replay.Options{Sort: c.Sort, Until: c.Until, Year: int(c.Year), Threads: c.Threads, Memory: int64(c.Memory)}
	if o.Set, err = program.Settings("--set", c.Set); err != nil {
		return o, err
	}
	args := c.Files
	switch {
	case strings.EqualFold(filepath.Ext(c.Program), ".cepx"):
		return o, cli.Usagef("%s is compiled, and cannot be edited; give its .cep files", c.Program)
	case isProgram(c.Program):
		o.Program = c.Program
	case c.Program != "":
		args = append([]string{c.Program}, args...)
	}
	for _, arg := range args {
		prefix, path := splitArg(arg)
		paths, _, err := codec.DataFiles(path)
		if err != nil {
			return o, err
		}
		for _, path := range paths {
			o.Sample = append(o.Sample, play.File{Channel: strings.TrimSuffix(prefix, "="), Path: path})
		}
	}
	return o, nil
}

func listenOnLoopback(address string) (net.Listener, error) {
	if host, _, err := net.SplitHostPort(address); err != nil || host == "" || !web.IsLocalName(address) {
		return nil, cli.Usagef("--http %.80q is not HOST:PORT on loopback, such as 127.0.0.1:7171; "+
			"the workbench writes files, so from another machine reach it by `ssh -L`", address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; without --http it takes a free port", err)
	}
	return listener, nil
}

func openBrowser(address string) {
	command := exec.Command("xdg-open", address)
	switch runtime.GOOS {
	case "darwin":
		command = exec.Command("open", address)
	case "windows":
		command = exec.Command("rundll32", "url.dll,FileProtocolHandler", address)
	}
	_ = command.Run() // where there is no browser, the address has been printed
}
