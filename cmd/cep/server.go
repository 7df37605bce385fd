package main

import (
	"cmp"
	"os"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/remote"
)

// serverFlag reads its variable itself, since a flag that is given counts for more than any variable.
type serverFlag struct {
	Server string `group:"Server" env:"-" placeholder:"URL" help:"The address of cep serve, such as http://127.0.0.1:7070 or 127.0.0.1:7070 ($CEP_SERVER)."`
}

// serverAddress is that of the flag, or else of the variable.
func (f serverFlag) serverAddress() string { return cmp.Or(f.Server, os.Getenv("CEP_SERVER")) }

func (f serverFlag) dial(tokenFile, caFile string, streams cli.Streams) (*remote.Client, error) {
	return remote.New(remote.Options{
		Address: f.serverAddress(), Token: os.Getenv("CEP_TOKEN"), TokenFile: tokenFile, CAFile: caFile, Notes: streams.Err,
	})
}

// serverFlags are for the commands that speak to a server, and never to a broker.
type serverFlags struct {
	serverFlag
	TokenFile string `group:"Server" placeholder:"FILE" help:"Holds its token. Or set CEP_TOKEN to the token."`
	TLSCA     string `group:"Server" name:"tls-ca" placeholder:"FILE" help:"Authorities to trust in place of the system's."`
}

func (f *serverFlags) client(streams cli.Streams) (*remote.Client, error) {
	return f.dial(f.TokenFile, f.TLSCA, streams)
}

// targetFlags are for the commands that speak to either.
type targetFlags struct {
	serverFlag
	pulsarFlags
}

// server returns the client of the server that is meant, or nil if that is a cluster. Of the two variables, CEP_PULSAR counts.
func (f *targetFlags) server(streams cli.Streams) (*remote.Client, error) {
	switch {
	case f.Server != "" && isGiven(f.Pulsar, "CEP_PULSAR"):
		return nil, cli.Usagef("give --server or --pulsar, and not both")
	case f.Server == "" && f.Pulsar != "":
		return nil, nil
	case f.serverAddress() == "":
		return nil, cli.Usagef("expected --server URL for a server, or --pulsar URL for a cluster")
	}
	if flag := f.onlyForPulsar(); flag != "" {
		return nil, cli.Usagef("%s is for a cluster; a server runs one program, and takes --token-file and --tls-ca", flag)
	}
	return f.dial(f.TokenFile, f.TLSCA, streams)
}

// choosesFile reports whether a command is to work on a state file.
func (f *targetFlags) choosesFile(restore, program string) (bool, error) {
	switch {
	case restore == "" && f.Pulsar == "" && f.serverAddress() == "":
		return false, cli.Usagef("expected --server URL for a server, --pulsar URL for a cluster, or --restore FILE for a state file")
	case restore == "":
		return false, nil
	case isGiven(f.Pulsar, "CEP_PULSAR"):
		return false, cli.Usagef("give --pulsar or --restore, and not both")
	case f.Server != "":
		return false, cli.Usagef("give --server or --restore, and not both")
	case program != "":
		return false, cli.Usagef("a state file has its own program, so leave out %s", program)
	}
	return true, nil
}

// clusterFlags are for the commands that a server has no use for. They know --server only to say so.
type clusterFlags struct {
	Server string `hidden:"" env:"-"`
	pulsarFlags
}

func (f *clusterFlags) refuseServer(command string) error {
	if f.Server == "" && (f.Pulsar != "" || os.Getenv("CEP_SERVER") == "") {
		return nil
	}
	instead := "a server keeps no earlier versions, so `cep deploy --server` the one that you want"
	if command == "remove" {
		instead = "to remove a server, end it and delete its state folder"
	}
	return cli.Usagef("`cep %s` is for a cluster, with --pulsar; %s", command, instead)
}

// isGiven reports whether a flag has its value from the command line, and not from its variable.
func isGiven(value, variable string) bool { return value != "" && value != os.Getenv(variable) }

// refuseForServer is for a command that is to read a server's journal in place of files.
func (f *fileFlags) refuseForServer() error {
	if len(f.Files) > 0 || f.Sort || f.Until.Given() || f.Year != 0 || f.Rejected != "" {
		return cli.Usagef("a server's journal is the input, so leave out files, --sort, --until, --year and --rejected")
	}
	return nil
}
