package pulsartest

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"sync"
	"testing"

	"cep/runtime/internal/testing/project"
)

// A Broker is a test's own broker, and its namespace public/default.
type Broker struct {
	Pulsar
	*Process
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
	need(t, "java", "mvn")
	port, adminPort := freePort(t), freePort(t)
	b := &Broker{Pulsar: Pulsar{URL: "pulsar://127.0.0.1:" + port, AdminURL: "http://127.0.0.1:" + adminPort, Namespace: "public/default"}}
	command := append([]string{"env", "PULSAR_BOOKIE_PORT=" + freePort(t), project.Path("pulsar/start"), t.TempDir(), port, adminPort}, settings...)
	b.Process = newProcess(t, "the broker at "+b.URL, func() error { return b.hasNamespace() }, command...)
	return b
}

func (p Pulsar) hasNamespace() error {
	answer, err := p.request(http.MethodGet, "namespaces/public", nil)
	if err == nil && !bytes.Contains(answer, []byte(`"public/default"`)) {
		return errors.New("it has no namespace public/default")
	}
	return err
}

func freePort(t testing.TB) string { return strconv.Itoa(freePorts(t, 1)) }

// freePorts returns the first of n ports in a row. They lie below those that the kernel hands out, so that no
// outgoing connection takes one while its broker starts or is down.
func freePorts(t testing.TB, n int) int {
	t.Helper()
	const lowest, span = 10000, 9900
	for range 1000 {
		if first := lowest + rand.IntN(span); areFree(first, n) {
			return first
		}
	}
	t.Fatalf("found no %d free ports", n)
	return 0
}

// chosen holds the ports that this process has picked, which may not be listened on yet.
var chosen sync.Map

func areFree(first, n int) bool {
	for port := first; port < first+n; port++ {
		if _, taken := chosen.LoadOrStore(port, true); taken {
			return false
		}
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		if err != nil {
			return false
		}
		_ = listener.Close()
	}
	return true
}
