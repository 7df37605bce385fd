package broker

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"cep/runtime/internal/testing/pulsartest"
)

func TestHostLists(t *testing.T) {
	for _, test := range []struct{ service, admin, want string }{
		{"pulsar://a", "", "pulsar://a http://a:8080"},
		{"pulsar://a:6650,b:6650/", "", "pulsar://a:6650 pulsar://b:6650 http://a:8080 http://b:8080"},
		{"pulsar://a:1;a:2", "", "pulsar://a:1 pulsar://a:2 http://a:8080"},
		{"pulsar+ssl://[::1]:6651,[::2]", "", "pulsar+ssl://[::1]:6651 pulsar+ssl://[::2] https://[::1]:8443 https://[::2]:8443"},
		{"pulsar://a, pulsar://b", "http://c:1,http://d:2/", "pulsar://a pulsar://b http://c:1 http://d:2"},
		{"pulsar://a", "https://c,d/pulsar", "pulsar://a https://c/pulsar https://d/pulsar"},
	} {
		s, err := Options{URL: test.service, AdminURL: test.admin}.resolve()
		if got := strings.Join(append(s.urls, s.adminURLs...), " "); got != test.want {
			t.Errorf("%s and %s: got %q, %v; want %q", test.service, test.admin, got, err, test.want)
		}
	}
	for says, o := range map[string]Options{
		"--pulsar needs":   {URL: "pulsar://a,pulsar+ssl://b"},
		"with commas":      {URL: "pulsar://,"},
		"--admin needs":    {URL: "pulsar://a", AdminURL: "https://a,http://b"},
		"the limit is 32":  {URL: "pulsar://a" + strings.Repeat(",a", maxHosts)},
		"must hold no cre": {URL: "pulsar://a,ann:secret@b"},
	} {
		wantError(t, errorOf(o.resolve()), ErrOptions, says)
	}
}

// closedPort returns an address at which nothing listens.
func closedPort() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// frozenPort returns an address that takes connections and says nothing, and their count.
func frozenPort(t *testing.T) (string, *atomic.Int32) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	count := new(atomic.Int32)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			defer conn.Close()
			count.Add(1)
		}
	}()
	return listener.Addr().String(), count
}

func TestOneGoodHostIsEnough(t *testing.T) {
	t.Parallel()
	server := pulsartest.New(t)
	website := httptest.NewServer(http.NotFoundHandler())
	defer website.Close()
	frozen, _ := frozenPort(t)
	frozenAdmin, calls := frozenPort(t)
	bad := closedPort() + "," + website.Listener.Addr().String() + ","
	server.URL = "pulsar://" + frozen + "," + bad + server.URL
	server.AdminURL = "http://" + frozenAdmin + "," + bad + server.AdminURL

	f := connect(t, server, Options{})
	f.write(f.ensure(Topic{Name: "t", Subscription: "app"})[0], "a b")
	f.expectAll("t", "a b")
	const requests = 20
	before := calls.Load()
	for range requests {
		must(f.Partitions(f.ctx, "t"))
	}
	// A busy machine may make the good host slow now and then.
	if asked := calls.Load() - before; before == 0 || asked > requests/4 {
		t.Errorf("the frozen host was asked %d times at first, and then for %d of %d requests", before, asked, requests)
	}
}

func TestTheNextAdminHostTakesOver(t *testing.T) {
	t.Parallel()
	server := pulsartest.New(t)
	first := httptest.NewServer(httputil.NewSingleHostReverseProxy(must(url.Parse(server.AdminURL))))
	defer first.Close()
	server.AdminURL = first.URL + "," + server.AdminURL
	f := connect(t, server, Options{})
	f.ensure(Topic{Name: "t"})
	first.Close()
	must(f.Partitions(f.ctx, "t"))
	wantError(t, errorOf(f.Partitions(f.ctx, "other")), ErrNotFound)
}

func TestEveryHostFails(t *testing.T) {
	t.Parallel()
	server, down := pulsartest.New(t), closedPort()+","+strings.Replace(closedPort(), "127.0.0.1", "localhost", 1)
	wantError(t, errorOf(Connect(t.Context(), Options{URL: "pulsar://" + down, AdminURL: server.AdminURL})), ErrUnreachable, "all 2 hosts", "check --pulsar")
	wantError(t, errorOf(Connect(t.Context(), Options{URL: server.URL, AdminURL: "http://" + down})), ErrUnreachable, "all 2 hosts", "check --admin")
	must(Connect(t.Context(), Options{URL: server.URL, AdminURL: "http://" + down, AdminOptional: true})).Close()
}
