// Cep runs .cep programs on files, on pipes and on Apache Pulsar.
package main

import (
	"os"

	"cep/cmd/internal/cli"
)

type commands struct {
	Run      runCmd      `cmd:"" help:"Run a program on files or standard input, or as a node on Pulsar."`
	Serve    serveCmd    `cmd:"" help:"Run a program as one durable process, with HTTP, log files, Kafka and webhooks."`
	Play     playCmd     `cmd:"" help:"Edit a program in a browser, and see at once what it does to a sample."`
	Test     testCmd     `cmd:"" help:"Check programs against golden files of their results."`
	Why      whyCmd      `cmd:"" help:"Tell why a rule did or did not fire on some files."`
	Diff     diffCmd     `cmd:"" help:"Compare the results of two programs on the same files."`
	Send     sendCmd     `cmd:"" help:"Publish files to a program's input topics."`
	Tail     tailCmd     `cmd:"" help:"Print the results that a program has published."`
	Status   statusCmd   `cmd:"" help:"Show an application's nodes, slots, backlog and clock."`
	Deploy   deployCmd   `cmd:"" help:"Change an application's rules while it runs."`
	History  historyCmd  `cmd:"" help:"List the versions of an application's rules."`
	Rollback rollbackCmd `cmd:"" help:"Deploy an earlier version of an application's rules again."`
	Export   exportCmd   `cmd:"" help:"Write an application's state to a file."`
	Inspect  inspectCmd  `cmd:"" help:"Show what an application, or a state file, keeps for a key."`
	Forget   forgetCmd   `cmd:"" help:"Erase what an application, or a state file, keeps for a key."`
	Remove   removeCmd   `cmd:"" help:"Delete an application from Pulsar."`
	cli.Common
}

func (commands) Example() string {
	return `cep run logins.cep logins.jsonl
cep why logins.cep logins.jsonl --rule brute_force --key ann
cep run logins.cep --pulsar pulsar://localhost:6650`
}

func main() {
	os.Exit(cli.Main("cep", "The runner for cep, a language for patterns in event streams.", &commands{}))
}
