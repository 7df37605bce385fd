package door

import (
	"cmp"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"cep/internal/web"
	"cep/runtime/internal/live"
)

const (
	// requestPatience bounds each part of a request, so that a slow client holds nothing for long.
	requestPatience = 15 * time.Second
	// slowStart is how long a node may be starting before it answers a liveness probe all the same.
	slowStart = 20 * time.Second
)

// PortOptions say where a node listens, and what it shows to whom. Address and Log must be set.
type PortOptions struct {
	Address           string // HOST:PORT; no host means loopback
	TokenFile         string
	ShowData          bool // with no token
	CertFile, KeyFile string
	Log               *slog.Logger
}

// A Port is a node's listener. Operators put proxies before it knowing that it shows no data, so it shows none unless
// it has a token or is told to. Until then it has nothing to guard.
//
// Requests wait until the node has started. But a restore may take an hour, and the node must not be killed for that.
type Port struct {
	URL string

	guard   *Guard // nil if it shows no data
	log     *slog.Logger
	server  http.Server
	opened  time.Time
	started chan struct{}
	console http.Handler // set before that is closed
}

// OpenPort starts to listen.
func OpenPort(o PortOptions) (*Port, error) {
	host, port, err := net.SplitHostPort(o.Address)
	if err != nil {
		return nil, live.UsageError(fmt.Sprintf("--http needs HOST:PORT, such as 127.0.0.1:9100: %v", err))
	}
	address, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, fmt.Errorf("--http: %w", err)
	}
	p := &Port{log: o.Log, opened: time.Now(), started: make(chan struct{})}
	if p.guard, err = o.guard(); err != nil {
		return nil, err
	}
	var socket net.Listener
	if socket, p.URL, err = Listen(address, o.CertFile, o.KeyFile, o.Log); err != nil {
		return nil, err
	}
	if o.ShowData && !address.IP.IsLoopback() {
		o.Log.Warn("anyone who can reach this address can read events, results and state; --http-token-file would keep them out", "url", p.URL)
	}
	p.server.Handler, p.server.ReadTimeout, p.server.WriteTimeout = http.HandlerFunc(p.answer), requestPatience, requestPatience
	p.server.ErrorLog = slog.NewLogLogger(o.Log.Handler(), slog.LevelWarn)
	go func() { _ = p.server.Serve(socket) }() // It ends when the port is closed.
	return p, nil
}

func (o PortOptions) guard() (*Guard, error) {
	switch {
	case o.TokenFile != "" && o.ShowData:
		return nil, live.UsageError("--http-token-file shows data to whoever has the token, and --http-show-data to anyone: give one of them")
	case o.ShowData:
		return &Guard{
			IsOwnName: func(host string) bool { return web.IsLocalName(host) || isAddress(host) },
			OtherName: "a node with --http-show-data shows its console only at localhost and at IP addresses, and not at %.80q; " +
				"for a name or a proxy, give it --http-token-file instead",
		}, nil
	case o.TokenFile != "":
		token, err := LoadToken("--http-token-file", o.TokenFile, o.Log)
		return &Guard{Token: token}, err
	}
	return nil, nil
}

// isAddress reports whether a request's Host is an IP address, which nobody can make point elsewhere.
func isAddress(host string) bool {
	_, err := netip.ParseAddr((&url.URL{Host: host}).Hostname())
	return err == nil
}

// Serve answers the requests that wait, and all later ones.
func (p *Port) Serve(console http.Handler) {
	p.console = console
	close(p.started)
	p.log.Info("serving the status page", "url", p.URL) // Scripts find a free port by these words.
}

// Withheld returns why a request that has been admitted may see no data, or "" if it may.
func (p *Port) Withheld(*http.Request) string {
	if p.guard != nil {
		return ""
	}
	return "This node shows no events, results, state or source. Start it with `--http-token-file FILE` to show them to " +
		"whoever has that token, or with `--http-show-data` to show them to anyone who can reach it."
}

// Close drops all connections.
func (p *Port) Close() { _ = p.server.Close() }

func (p *Port) answer(w http.ResponseWriter, r *http.Request) {
	if refusal := p.admit(r); refusal != nil {
		Challenge(w.Header(), refusal.Status)
		http.Error(w, refusal.Reason, refusal.Status)
		return
	}
	if r.URL.Path == "/healthz" && time.Since(p.opened) > slowStart {
		select {
		case <-p.started:
		default:
			fmt.Fprintln(w, "ok")
			return
		}
	}
	select {
	case <-p.started:
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(requestPatience)) // the wait does not count
		p.console.ServeHTTP(w, r)
	case <-r.Context().Done():
	}
}

// admit lets probes and scrapers use any name for the routes that show no data, as they may where nothing is guarded.
func (p *Port) admit(r *http.Request) *Refusal {
	if p.guard == nil {
		return nil
	}
	switch r.URL.Path {
	case "/healthz", "/readyz":
		return nil
	case "/metrics", "/status.json", "/status.txt":
		return Guard{Token: p.guard.Token}.Admit(r, Owner)
	}
	return p.guard.Admit(r, Owner)
}
