package cluster

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"cep/runtime/internal/cluster/client"
	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/cluster/task"
)

// httpTimeout bounds each part of a request, so that a slow client holds nothing for long.
const httpTimeout = 10 * time.Second

// listen opens the port for --http, or none. No host means loopback.
func listen(ctx context.Context, address string) (net.Listener, error) {
	if address == "" {
		return nil, nil
	}
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, client.Usagef("--http needs HOST:PORT, such as 127.0.0.1:9100: %w", err)
	}
	if strings.HasPrefix(address, ":") {
		address = "127.0.0.1" + address
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--http: %w", err)
	}
	return listener, nil
}

// serveHTTP serves the status page, for which it follows what all nodes report.
func (n *node) serveHTTP(ctx context.Context, listener net.Listener, reporter *reporter) {
	var mu sync.Mutex
	heard := client.Reports{}
	self := func() status.Node { return reporter.describe().Node }
	all := func() status.Cluster {
		mu.Lock()
		defer mu.Unlock()
		heard.Add(reporter.describe())
		return heard.Merge(n.app.Name)
	}
	server := &http.Server{Handler: n.options.Console(self, all), ReadTimeout: httpTimeout, WriteTimeout: httpTimeout}
	defer server.Close()
	go func() { _ = server.Serve(listener) }() // It ends when the server is closed.
	n.log.Info("serving the status page", "url", "http://"+listener.Addr().String())

	// An outage is the reporter's to tell of.
	for delay := new(task.Backoff); delay.Wait(ctx, task.System); {
		_ = client.Hear(ctx, n.client, n.app.Name, func(r status.Report) bool {
			mu.Lock()
			defer mu.Unlock()
			heard.Add(r)
			return true
		})
	}
}
