package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/testing/project"
)

// shipperProgram finds one that is not ours.
func shipperProgram(t *testing.T, name string) string {
	t.Helper()
	return project.Tool(t, name, "/usr/sbin/"+name)
}

// shipperSettings returns the manual's block that starts with some text, with other addresses and paths in it.
func shipperSettings(t *testing.T, beginning string, replacements ...string) string {
	t.Helper()
	_, rest, found := strings.Cut(connectorRead(project.Path("docs", "shippers.md")), "\n"+beginning)
	if !found {
		t.Fatalf("the manual has no block that starts with %q", beginning)
	}
	block, _, _ := strings.Cut(rest, "```")
	return strings.NewReplacer(replacements...).Replace(beginning + block)
}

// shipperFeed sends three batches of lines: before the server is killed, while it is down, and once it is back.
// The first is under way at the kill. The results must be those of `cep run`.
func shipperFeed(t *testing.T, s *server, program string, lines []string, send func(lines string)) {
	t.Helper()
	batches := slices.Collect(slices.Chunk(lines, len(lines)/3+1))
	send(strings.Join(batches[0], ""))
	s.results(1)
	s.kill()
	send(strings.Join(batches[1], ""))
	s.launch(t)
	send(strings.Join(batches[2], ""))
	want := connectorRun(t, program, strings.Join(lines, ""))
	if got := s.results(len(want)); !slices.Equal(got, want) || len(want) < len(lines)/10 {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	if rejected := s.ask("GET", "/v1/rejected", ""); rejected != "" {
		t.Errorf("it has rejected\n%s", rejected)
	}
}

func TestRsyslogFeedsAServer(t *testing.T) {
	t.Parallel()
	rsyslogd, folder, program := shipperProgram(t, "rsyslogd"), t.TempDir(), project.Path("examples", "sshd.cep")
	s := serve(t, program, "--idle", "never")
	script, settings, address := filepath.Join(folder, "post-to-cep"), filepath.Join(folder, "rsyslog.conf"), freeAddress(t)
	connectorAppend(t, script, shipperSettings(t, "#!/bin/bash"))
	connectorMust(t, os.Chmod(script, 0o700))
	_, port, _ := net.SplitHostPort(address)
	connectorAppend(t, settings, fmt.Sprintf("global(workDirectory=%q)\nmodule(load=\"imtcp\")\ninput(type=\"imtcp\" address=\"127.0.0.1\" port=%q)\n", folder, port)+
		shipperSettings(t, `module(load="omprog")`, "/usr/local/bin/post-to-cep", script, "http://127.0.0.1:7070", s.url))
	rsyslog := startFrom(t, rsyslogd, "-n", "-f", settings, "-i", filepath.Join(folder, "pid"))
	var to net.Conn
	await(t, "rsyslog to listen", func() bool {
		if to, _ = net.Dial("tcp", address); !rsyslog.alive() {
			t.Fatal(&rsyslog.errors)
		}
		return to != nil
	})
	defer to.Close()
	var lines []string
	for i := range 402 {
		message := []string{"Failed", "Failed", "Failed", "Accepted"}[i%4] + fmt.Sprintf(" password for ann from 203.0.113.%d port 22 ssh2", i/4)
		lines = append(lines, time.Date(2026, 3, 1, 9, 0, 2*i, 0, time.UTC).Format("2006-01-02T15:04:05-07:00")+" gate sshd[411]: "+message+"\n")
	}
	shipperFeed(t, s, program, lines, func(lines string) {
		for line := range strings.Lines(lines) {
			fmt.Fprint(to, "<38>"+line) // auth.info
		}
	})
	rsyslog.stop()
}

func TestMosquittoFeedsAServer(t *testing.T) {
	t.Parallel()
	mosquitto, publish, program := shipperProgram(t, "mosquitto"), shipperProgram(t, "mosquitto_pub"), project.Path("examples", "logins.cep")
	s := serve(t, program, "--idle", "never")
	_, port, _ := net.SplitHostPort(freeAddress(t))
	broker := startFrom(t, mosquitto, "-v", "-p", port) // which listens on loopback alone
	broker.says("running")
	pipe := shipperSettings(t, "mosquitto_sub -h", "1883", port, "cep send --server 127.0.0.1:7070", binary+" send --server "+s.url)
	// The shell ends its pipe when it is told to stop.
	shell := startFrom(t, "bash", "-c", "set -m; trap 'kill -9 %1; exit 0' TERM; "+strings.TrimSpace(pipe)+" & wait")
	defer shell.stop()
	broker.says("Sending SUBACK to cep")
	shipperFeed(t, s, program, connectorLogins(0, 31)[:30*6+3], func(lines string) {
		cmd := exec.Command(publish, "-h", "localhost", "-p", port, "-t", "logins/gate", "-q", "1", "-l")
		cmd.Stdin = strings.NewReader(lines)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatal(err, string(out))
		}
	})
}
