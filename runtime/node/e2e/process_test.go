package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	_ "cep/runtime/node" // so that a change to it is not answered from the cache of test results
)

// patience bounds every wait. It is generous, since a test says nothing about speed.
const patience = 2 * time.Minute

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "cep-e2e")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "cep")
	// These tests mostly wait, so more of them than there are cores run at once, unless -parallel says otherwise.
	if err := flag.Set("test.parallel", "4"); err != nil {
		panic(err)
	}
	m.Run()
}

var build = sync.OnceValue(func() error {
	if out, err := exec.Command("go", "build", "-o", binary, "cep/cmd/cep").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
})

// A process is one run of cep.
type process struct {
	t           testing.TB
	cmd         *exec.Cmd
	out, errors output
	exited      chan struct{}
}

// start runs cep until it ends or the test does.
func start(t testing.TB, args ...string) *process {
	t.Helper()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	return startFrom(t, binary, args...)
}

// startFrom is start for any build of cep.
func startFrom(t testing.TB, path string, args ...string) *process {
	t.Helper()
	p := &process{t: t, cmd: exec.Command(path, args...), exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = &p.out, &p.errors
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.kill()
		// With GOFLAGS=-race, cep is built with the detector too. One that is killed has no exit code to tell by.
		if _, race, found := strings.Cut(p.errors.String(), "WARNING: DATA RACE"); found {
			t.Errorf("%v had a data race:%s", args, race)
		}
	})
	return p
}

func (p *process) signal(s syscall.Signal) { _ = p.cmd.Process.Signal(s) }

// kill is kill -9.
func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.exited
}

func (p *process) freeze() { p.signal(syscall.SIGSTOP) }
func (p *process) thaw()   { p.signal(syscall.SIGCONT) }

// stop sends SIGTERM, which must end the process cleanly.
func (p *process) stop() {
	p.t.Helper()
	p.signal(syscall.SIGTERM)
	p.wait(0)
}

func (p *process) alive() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// exitCode waits for the process to end. One that hangs is made to print its goroutines.
func (p *process) exitCode() int {
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.signal(syscall.SIGQUIT)
		<-p.exited
	}
	return p.cmd.ProcessState.ExitCode()
}

// wait returns the lines of standard output, once the process has ended with the exit code.
func (p *process) wait(code int) []string {
	p.t.Helper()
	if got := p.exitCode(); got != code {
		p.t.Fatalf("%v exited with %d, want %d:\n%s", p.cmd.Args[1:], got, code, &p.errors)
	}
	return p.out.lines()
}

// says waits until the text is on standard error.
func (p *process) says(text string) {
	p.t.Helper()
	await(p.t, fmt.Sprintf("%v to say %q", p.cmd.Args[1:3], text), func() bool {
		alive := p.alive()
		said := strings.Contains(p.errors.String(), text)
		if !said && !alive {
			p.t.Fatalf("%v ended without saying %q:\n%s", p.cmd.Args[1:], text, &p.errors)
		}
		return said
	})
}

// prints waits until standard output has at least n lines, and returns them.
func (p *process) prints(n int) []string {
	p.t.Helper()
	await(p.t, fmt.Sprintf("%d lines of output", n), func() bool { return len(p.out.lines()) >= n })
	return p.out.lines()
}

func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s", patience, what)
		}
	}
}

// An output keeps what a process writes, and when.
type output struct {
	mu    sync.Mutex
	text  bytes.Buffer
	times []time.Time
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.times = append(o.times, time.Now())
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// lines returns those that are complete.
func (o *output) lines() []string {
	lines := strings.Split(o.String(), "\n")
	return lines[:len(lines)-1]
}

// longestSilence returns the longest time without a write, from a moment until now.
func (o *output) longestSilence(from time.Time) time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	var longest time.Duration
	for _, at := range o.times {
		if at.After(from) {
			longest, from = max(longest, at.Sub(from)), at
		}
	}
	return max(longest, time.Since(from))
}

func decode[T any](t testing.TB, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return v
}

// freeAddress returns an address on loopback that is free for both TCP and UDP.
func freeAddress(t testing.TB) string {
	t.Helper()
	listener, packets := listenBoth(t)
	defer listener.Close()
	defer packets.Close()
	return listener.Addr().String()
}

func listenBoth(t testing.TB) (net.Listener, net.PacketConn) {
	t.Helper()
	for {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		if packets, err := net.ListenPacket("udp", listener.Addr().String()); err == nil {
			return listener, packets
		}
		listener.Close()
	}
}
