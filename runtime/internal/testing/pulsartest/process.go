package pulsartest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"cep/runtime/internal/testing/project"
)

// startTimeout allows for downloading Pulsar, the first time, on a busy machine.
const startTimeout = 10 * time.Minute

// A Process is one JVM of a test's own Pulsar. If the test fails, the end of its log is in the test's output.
type Process struct {
	t       testing.TB
	name    string
	log     string
	command []string
	ready   func() error

	process *os.Process
	exited  chan struct{}
}

func newProcess(t testing.TB, name string, ready func() error, command ...string) *Process {
	t.Helper()
	p := &Process{t: t, name: name, log: filepath.Join(t.TempDir(), "log"), command: command, ready: ready}
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			t.Logf("the log of %s ends:\n%s", name, p.logTail())
		}
	})
	return p
}

func need(t testing.TB, tools ...string) {
	t.Helper()
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			project.Lack(t, "a private broker needs "+tool)
		}
	}
}

// Kill ends it as kill -9 does.
func (p *Process) Kill() { p.end(syscall.SIGKILL) }

// Stop ends it as an operator does. A broker first hands its bundles over.
func (p *Process) Stop() { p.end(syscall.SIGTERM) }

func (p *Process) end(signal os.Signal) {
	if p.process == nil {
		return
	}
	_ = p.process.Signal(signal) // It may have ended by itself.
	select {
	case <-p.exited:
	case <-time.After(startTimeout):
		p.t.Errorf("%s has not stopped after %v", p.name, startTimeout)
		_ = p.process.Kill()
	}
	p.process = nil
}

// Freeze stops it with its connections open, until Thaw.
func (p *Process) Freeze() { p.signal("STOP") }

// Thaw lets it go on.
func (p *Process) Thaw() { p.signal("CONT") }

// signal leaves to the shell the signals that package syscall lacks on Windows.
func (p *Process) signal(name string) {
	p.t.Helper()
	if err := exec.Command("sh", "-c", `kill -s "$0" "$1"`, name, strconv.Itoa(p.process.Pid)).Run(); err != nil {
		p.t.Fatal(err)
	}
}

// Restart kills it if it runs, starts it on the same ports and data, and waits until it is ready.
func (p *Process) Restart() {
	p.t.Helper()
	p.Kill()
	p.launch()
	p.awaitReady()
}

func (p *Process) launch() {
	p.t.Helper()
	log, err := os.OpenFile(p.log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		p.t.Fatal(err)
	}
	defer log.Close()
	fmt.Fprintln(log, time.Now().Format(time.DateTime), "the test starts", p.name)
	cmd := exec.Command(p.command[0], p.command[1:]...) // It must outlive the test's context, for other cleanups.
	cmd.Stdout, cmd.Stderr = log, log
	// A broker that lives for a minute never repays the optimising compiler.
	cmd.Env = append(os.Environ(), "PULSAR_JAVA_FLAGS=-XX:TieredStopAtLevel=1")
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	exited := make(chan struct{})
	p.process, p.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
}

func (p *Process) awaitReady() {
	p.t.Helper()
	deadline := time.After(startTimeout)
	for err := p.ready(); err != nil; err = p.ready() {
		select {
		case <-p.exited:
			p.t.Fatalf("%s exited before it was ready: %v", p.name, err)
		case <-deadline:
			p.t.Fatalf("%s is not ready after %v: %v", p.name, startTimeout, err)
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// logTail leaves out the frames of stack traces, which would crowd out the causes.
func (p *Process) logTail() string {
	const most = 30
	log, _ := os.ReadFile(p.log)
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(string(log))), func(line string) bool {
		return strings.HasPrefix(line, "\tat ") || strings.HasPrefix(line, "\t... ")
	})
	var tail strings.Builder
	for _, line := range lines[max(len(lines)-most, 0):] {
		fmt.Fprintf(&tail, "%.400s\n", strings.TrimSpace(line))
	}
	return tail.String()
}
