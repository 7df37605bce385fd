package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"cep/runtime/internal/console/door"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/driver"
)

const (
	headerPatience = 10 * time.Second
	maxHeaders     = 64 << 10
	// idlePatience is longer than shippers and balancers keep an idle connection, so that they close it and not we.
	idlePatience = 11 * time.Minute
	// stopPatience is how long a client may take over its last reply once the server stops.
	stopPatience = 3 * time.Second
)

// Options say where a server listens, and for whom. Address must be set.
type Options struct {
	Address       string // HOST:PORT
	TokenFile     string
	PostTokenFile string
	Insecure      bool // needs no token beyond loopback, and takes any Host
	CertFile      string
	KeyFile       string
	Log           *slog.Logger
}

// A Listener serves an API.
type Listener struct {
	*API
	URL string

	server *http.Server
	stop   context.CancelCauseFunc
	calls  sync.RWMutex // each holds it for reading
}

// Listen starts to answer, with "not ready" until the API is opened.
func Listen(o Options) (*Listener, error) {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	address, err := net.ResolveTCPAddr("tcp", o.Address)
	if err != nil {
		return nil, live.UsageError(fmt.Sprintf("--http must be HOST:PORT, such as 127.0.0.1:7070: %v", err))
	}
	g, err := o.guard(address.IP.IsLoopback())
	if err != nil {
		return nil, err
	}
	socket, url, err := door.Listen(address, o.CertFile, o.KeyFile, o.Log)
	if err != nil {
		return nil, err
	}
	l := &Listener{API: newAPI(g), URL: url}
	l.serve(socket, o.Log)
	return l, nil
}

func (l *Listener) serve(connections net.Listener, log *slog.Logger) {
	ctx, stop := context.WithCancelCause(context.Background())
	l.stop, l.server = stop, &http.Server{
		Handler: http.HandlerFunc(l.call), BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: headerPatience, IdleTimeout: idlePatience, MaxHeaderBytes: maxHeaders, ConnState: l.connections.note,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	go func() {
		if err := l.server.Serve(connections); !errors.Is(err, http.ErrServerClosed) {
			log.Error("the listener has failed", "error", err)
		}
	}()
}

func (l *Listener) call(w http.ResponseWriter, r *http.Request) {
	if !l.calls.TryRLock() {
		return // its connection has been closed
	}
	defer l.calls.RUnlock()
	l.mux.ServeHTTP(w, r)
}

func isStopping(ctx context.Context) bool { return errors.Is(context.Cause(ctx), driver.ErrStopped) }

// Close ends all requests, each with an answer, and returns once none uses the server any more.
// That should have stopped running, so that each post has been stored or never will be.
func (l *Listener) Close() {
	l.stop(driver.ErrStopped)
	ctx, cancel := context.WithTimeout(context.Background(), stopPatience)
	defer cancel()
	if l.server.Shutdown(ctx) != nil {
		_ = l.server.Close() // on clients that do not read
	}
	l.calls.Lock()
}
