package pulsartest

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"cep/runtime/internal/testing/project"
)

// startTimeout allows for downloading Pulsar, the first time, on a busy machine.
const startTimeout = 5 * time.Minute

// A Broker is a test's own broker, and its namespace public/default.
type Broker struct {
	Pulsar

	t       testing.TB
	log     string
	command []string
	process *os.Process
	exited  chan struct{}
}

// Start starts a broker on free ports, which takes some ten seconds, and stops it when
// the test ends. A setting is a line of broker.conf, such as "maxMessageSize=100000".
func Start(t testing.TB, settings ...string) *Broker {
	t.Helper()
	b := newBroker(t, settings)
	b.Restart()
	return b
}

func newBroker(t testing.TB, settings []string) *Broker {
	t.Helper()
	for _, tool := range []string{"java", "mvn"} {
		if _, err := exec.LookPath(tool); err != nil {
			unavailable(t, "a private broker needs "+tool)
		}
	}
	dir, port, adminPort := t.TempDir(), freePort(t), freePort(t)
	b := &Broker{
		Pulsar:  Pulsar{URL: "pulsar://127.0.0.1:" + port, AdminURL: "http://127.0.0.1:" + adminPort, Namespace: "public/default"},
		t:       t,
		log:     filepath.Join(dir, "broker.log"),
		command: append([]string{project.Path("pulsar/start"), dir, port, adminPort}, settings...),
	}
	t.Cleanup(b.Kill)
	return b
}

func freePort(t testing.TB) string {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// Kill ends the broker as kill -9 does.
func (b *Broker) Kill() {
	if b.process != nil {
		_ = b.process.Kill() // It may have ended by itself.
		<-b.exited
		b.process = nil
	}
}

// Restart kills the broker if it runs, starts it on the same ports and data, and
// waits until it is ready.
func (b *Broker) Restart() {
	b.t.Helper()
	b.Kill()
	if err := b.launch(); err != nil {
		b.t.Fatal(err)
	}
	if err := b.awaitReady(); err != nil {
		log, _ := os.ReadFile(b.log)
		b.t.Fatalf("%v; its log ends:\n%s", err, log[max(len(log)-4000, 0):])
	}
}

func (b *Broker) launch() error {
	log, err := os.Create(b.log)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(b.command[0], b.command[1:]...) // It must outlive the test's context, for other cleanups.
	cmd.Stdout, cmd.Stderr = log, log
	// A broker that lives for a minute never repays the optimising compiler.
	cmd.Env = append(os.Environ(), "PULSAR_JAVA_FLAGS=-XX:TieredStopAtLevel=1")
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	b.process, b.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	return nil
}

func (b *Broker) awaitReady() error {
	deadline := time.After(startTimeout)
	for {
		answer, err := b.request(http.MethodGet, "namespaces/public", nil)
		if err == nil && bytes.Contains(answer, []byte(`"public/default"`)) {
			return nil
		}
		select {
		case <-b.exited:
			return fmt.Errorf("the broker at %s exited", b.URL)
		case <-deadline:
			return fmt.Errorf("the broker at %s is not ready after %v", b.URL, startTimeout)
		case <-time.After(200 * time.Millisecond):
		}
	}
}
