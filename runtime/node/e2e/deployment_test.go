package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"cep/runtime/internal/testing/project"
	"cep/runtime/internal/testing/pulsartest"
)

// onDeployment starts three nodes and traffic, in a namespace of several bundles.
func onDeployment(t *testing.T, pulsar pulsartest.Pulsar, nodeFlags ...string) (*cluster, *traffic) {
	t.Helper()
	pulsar.Namespace = "public/shop"
	pulsar.Admin(t, http.MethodPut, "namespaces/"+pulsar.Namespace, map[string]any{"bundles": map[string]int{"numBundles": 4}})
	c := newShop(t, pulsar, shop, append(nodeFlags, "--slots", "4")...)
	c.grow(3)
	tr := startTraffic(c, 1)
	tr.flows()
	return c, tr
}

// recovers waits until results flow, and the same three nodes share the slots.
func (tr *traffic) recovers(from string) {
	c := tr.cluster
	c.t.Helper()
	c.settle()
	tr.flows()
	if alive := len(c.alive()); alive != 3 {
		c.t.Fatalf("%d of 3 nodes outlasted %s", alive, from)
	}
	c.t.Log("recovered from", from)
}

// moveBundles sends each bundle to one broker or the other, in turn.
func (c *cluster) moveBundles(turn int) {
	c.t.Helper()
	namespace := "namespaces/" + c.pulsar.Namespace
	brokers := decode[[]string](c.t, string(c.pulsar.Admin(c.t, http.MethodGet, "brokers/standalone", nil)))
	bounds := decode[struct{ Boundaries []string }](c.t, string(c.pulsar.Admin(c.t, http.MethodGet, namespace+"/bundles", nil))).Boundaries
	for i, lower := range bounds[:len(bounds)-1] {
		path := fmt.Sprintf("%s/%s_%s/unload?destinationBroker=%s", namespace, lower, bounds[i+1], brokers[(i+turn)%len(brokers)])
		c.pulsar.Admin(c.t, http.MethodPut, path, nil)
	}
}

func TestDeploymentBehindTheProxy(t *testing.T) {
	d := pulsartest.StartDeployment(t)
	c, tr := onDeployment(t, d.Proxy.Pulsar)
	for turn := range 2 {
		c.moveBundles(turn)
		tr.recovers("a move of the bundles")
	}
	for _, broker := range d.Brokers {
		broker.Stop()
		tr.recovers("a broker's stop")
		broker.Restart()
	}
	c.moveBundles(0)
	tr.recovers("a move of the bundles")
	d.Proxy.Restart()
	tr.recovers("a restart of the proxy")
	tr.finish()
}

func TestDeploymentWithAListOfBrokers(t *testing.T) {
	d := pulsartest.StartDeployment(t)
	first, second := d.Brokers[0], d.Brokers[1]
	first.Stop()
	c, tr := onDeployment(t, d.Both, "--listener", "outside")
	first.Restart()
	c.moveBundles(0)
	tr.recovers("a move of the bundles")
	second.Kill()
	tr.recovers("a broker's kill")
	second.Restart()
	c.moveBundles(0)
	tr.recovers("a move of the bundles")
	first.Freeze()
	tr.recovers("a broker's freeze")
	tr.finish()
}

func TestTheManifestTakesAPodOfEitherFamily(t *testing.T) {
	t.Parallel()
	manifest, err := os.ReadFile(project.Path("deploy/kubernetes.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	flags := regexp.MustCompile(`(--\w+)=(\S*\$\(POD_IP\)\S*):\d+`).FindAllStringSubmatch(string(manifest), -1)
	if len(flags) != 2 {
		t.Fatalf("found %q, want --gossip and --http", flags)
	}
	for _, ip := range []string{"127.0.0.1", "::1"} {
		t.Run(ip, func(t *testing.T) {
			listener, err := net.Listen("tcp", net.JoinHostPort(ip, "0"))
			if err != nil {
				t.Skip(err)
			}
			listener.Close()
			c := newCluster(t, pulsartest.New(t), write(t, "pings.cep", pings), "--slots", "1")
			for _, flag := range flags {
				c.flags = append(c.flags, flag[1], strings.Replace(flag[2], "$(POD_IP)", ip, 1)+":0")
			}
			if host, _, _ := net.SplitHostPort(c.add().address); host != ip {
				t.Errorf("the node gossips on %s", host)
			}
		})
	}
}
