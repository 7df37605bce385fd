package pulsartest

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"cep/runtime/internal/testing/project"
)

// A Deployment is a test's own run of pulsar/cluster: two brokers behind Pulsar's proxy.
// Its addresses are those of the namespace public/default, with TLS.
type Deployment struct {
	Proxy   *Broker
	Brokers [2]*Broker
	Both    Pulsar // lists the brokers, and has no proxy
}

// StartDeployment takes about a minute and 2 GB, so it skips the test unless CEP_TEST_DEPLOYMENT is set.
func StartDeployment(t testing.TB) *Deployment {
	t.Helper()
	if os.Getenv("CEP_TEST_DEPLOYMENT") == "" {
		t.Skip("set CEP_TEST_DEPLOYMENT=1 to test on two brokers and a proxy")
	}
	need(t, "java", "mvn", "openssl", "curl")
	const ports = 14
	dir, port := t.TempDir(), freePorts(t, ports)
	part := func(name string, ready func() error) *Process {
		return newProcess(t, name, ready, project.Path("pulsar/cluster"), dir, strconv.Itoa(port), name)
	}
	part("storage", func() error {
		_, err := os.Stat(filepath.Join(dir, "storage", "ready"))
		return err
	}).Restart()

	server := func(name string, port int, check string) *Broker {
		p := Pulsar{
			URL: fmt.Sprintf("pulsar+ssl://127.0.0.1:%d", port), AdminURL: fmt.Sprintf("https://127.0.0.1:%d", port+1),
			Namespace: "public/default", CAFile: filepath.Join(dir, "cert.pem"), plainAdmin: fmt.Sprintf("http://127.0.0.1:%d", port+3),
		}
		return &Broker{p, part(name, func() error {
			_, err := p.request(http.MethodGet, check, nil)
			return err
		})}
	}
	d := &Deployment{
		Proxy:   server("proxy", port, "clusters"),
		Brokers: [2]*Broker{server("broker1", port+4, "brokers/health"), server("broker2", port+8, "brokers/health")},
	}
	all := []*Broker{d.Brokers[0], d.Brokers[1], d.Proxy}
	for _, b := range all {
		b.launch()
	}
	for _, b := range all {
		b.awaitReady()
	}
	d.Both = d.Proxy.Pulsar
	d.Both.URL = d.Brokers[0].URL + "," + d.Brokers[1].URL
	d.Both.AdminURL = d.Brokers[0].AdminURL + "," + d.Brokers[1].AdminURL
	return d
}
