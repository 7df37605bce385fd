package e2e

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"cep/runtime/internal/testing/pulsartest"
)

// everyCommand starts each command that speaks to Pulsar, all at once.
func everyCommand(t *testing.T, pulsar pulsartest.Pulsar) []*process {
	t.Helper()
	c := newCluster(t, pulsar, write(t, "pings.cep", pings))
	return []*process{
		c.cep("run", "--data", t.TempDir()), c.cep("send", write(t, "rows.jsonl", ping("a", noon))),
		c.cep("tail"), c.cep("status"), c.cep("deploy"),
	}
}

// allFail checks that each command ends with an error that names one of the places.
func allFail(t *testing.T, commands []*process, places ...string) {
	t.Helper()
	for _, p := range commands {
		p.wait(3)
		_, said, _ := strings.Cut(p.errors.String(), "cep: ")
		if !slices.ContainsFunc(places, func(place string) bool { return strings.Contains(said, place) }) {
			t.Errorf("%s said %q, and nothing of %q", p.cmd.Args[1], &p.errors, places)
		}
		t.Log(p.cmd.Args[1], said)
	}
}

// greeter returns the address of a program that speaks first, as SSH and SMTP servers do.
func greeter(t *testing.T) string {
	listener, packets := listenBoth(t)
	packets.Close()
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func(conn net.Conn) {
				defer conn.Close()
				_, _ = io.WriteString(conn, "220 ready\r\n")
				_, _ = io.Copy(io.Discard, conn)
			}(conn)
		}
	}()
	return listener.Addr().String()
}

func TestCommandsEndWhereThereIsNoPulsar(t *testing.T) {
	t.Parallel()
	good := pulsartest.New(t)
	website := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<p>Hello") }))
	defer website.Close()
	for _, address := range []string{freeAddress(t), website.Listener.Addr().String(), greeter(t)} {
		noBroker, noAdmin := good, good
		noBroker.URL, noAdmin.AdminURL = "pulsar://"+address, "http://"+address
		allFail(t, everyCommand(t, noBroker), address)
		allFail(t, everyCommand(t, noAdmin), address)
	}
}

func TestDeploymentThatIsFrozenOrDown(t *testing.T) {
	d := pulsartest.StartDeployment(t)
	proxy := d.Proxy.Pulsar
	c := newCluster(t, proxy.Fresh(t), write(t, "pings.cep", pings), "--slots", "2")
	c.send(ping("a", noon))
	n, tail := c.add(), c.cep("tail")
	tail.prints(1)

	t.Log("the proxy is frozen")
	d.Proxy.Freeze()
	frozenAdmin := d.Brokers[0].Pulsar
	frozenAdmin.AdminURL = proxy.AdminURL
	allFail(t, slices.Concat(everyCommand(t, proxy), everyCommand(t, frozenAdmin)), proxy.URL, proxy.AdminURL)
	tail.says("trying again")
	n.says("level=WARN")
	d.Proxy.Thaw()

	t.Log("the brokers are frozen")
	for _, broker := range d.Brokers {
		broker.Freeze()
	}
	allFail(t, slices.Concat(everyCommand(t, proxy), everyCommand(t, d.Both)), proxy.URL, proxy.AdminURL, "all 2 hosts")

	t.Log("the brokers are down")
	for _, broker := range d.Brokers {
		broker.Kill()
	}
	allFail(t, slices.Concat(everyCommand(t, proxy), everyCommand(t, d.Both)), proxy.URL, proxy.AdminURL, "all 2 hosts")
	n.stop()
	tail.stop()
}
