package broker

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	released "cep/runtime/internal/broker"
)

// dialTimeout bounds the opening of a connection, so that a firewall that drops
// packets gives an error as a closed port does.
const dialTimeout = 5 * time.Second

// Options say where Pulsar is and who is calling. Only URL is required. The same
// credentials serve the broker and its admin API. Each file is read again for a new connection,
// so renewing one needs no restart.
type Options struct {
	URL       string // pulsar://HOST[:PORT] or pulsar+ssl://HOST[:PORT], with commas between several hosts
	AdminURL  string // by default the same hosts, on port 8080, or 8443 with TLS
	Listener  string // which of the brokers' advertisedListeners to be sent to
	Namespace string // TENANT/NAMESPACE, by default public/default

	Token        Secret
	TokenFile    string
	User         string
	Password     Secret
	PasswordFile string
	OAuth        OAuth

	CAFile   string // authorities to trust instead of the system's, in PEM
	CertFile string // the client's certificate, in PEM; its identity if there is no token or user
	KeyFile  string

	AdminOptional bool // Connect does not try the admin API, for a caller that can do without it

	Log *slog.Logger // told of messages that the client discards as corrupt, and of lost deduplication
}

// A Secret is text that does not show when it is printed, logged or marshalled.
type Secret = released.Secret

// settings are Options, checked and with their defaults.
type settings struct {
	urls, adminURLs     []string
	listener, namespace string
	trust               *trust
	credentials         credentials
}

func (o Options) resolve() (settings, error) {
	var s settings
	for _, step := range []func(*settings) error{o.resolveAddresses, o.resolveTLS, o.resolveCredentials} {
		if err := step(&s); err != nil {
			return settings{}, &failure{ErrOptions, err.Error()}
		}
	}
	return s, nil
}

func (o Options) resolveAddresses(s *settings) error {
	hosts, err := parseHosts("--pulsar", o.URL, "pulsar", "pulsar+ssl", "pulsar://localhost:6650")
	if err != nil {
		return err
	}
	scheme, port := "http", "8080"
	if hosts[0].Scheme == "pulsar+ssl" {
		scheme, port = "https", "8443"
	} else if o.CAFile != "" || o.CertFile != "" {
		return errors.New("a certificate is given, but --pulsar does not use TLS: write pulsar+ssl://HOST:6651")
	}
	var admins []*url.URL
	if o.AdminURL == "" {
		for _, host := range hosts {
			admins = append(admins, &url.URL{Scheme: scheme, Host: net.JoinHostPort(host.Hostname(), port)})
		}
	} else if admins, err = parseHosts("--admin", o.AdminURL, "http", "https", "http://localhost:8080"); err != nil {
		return err
	}
	s.urls, s.adminURLs, s.listener = distinct(hosts), distinct(admins), o.Listener

	s.namespace = cmp.Or(o.Namespace, "public/default")
	if tenant, name, _ := strings.Cut(s.namespace, "/"); tenant == "" || name == "" || strings.Contains(name, "/") {
		return fmt.Errorf("--namespace %q is not of the form TENANT/NAMESPACE, such as public/default", s.namespace)
	}
	return nil
}

func (s settings) httpClient() *http.Client {
	transport := &http.Transport{
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		DialTLSContext:      s.trust.dial,
		MaxIdleConnsPerHost: 32,
		DisableCompression:  true,             // The clock's polls are many and small.
		IdleConnTimeout:     20 * time.Second, // The broker hangs up after 30.
	}
	return &http.Client{
		Transport: transport,
		Timeout:   requestTimeout,
		// A broker redirects to the one that owns the topic, and net/http would drop
		// the credentials on the way.
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			const maxRedirects = 10
			switch first := via[0]; {
			case len(via) >= maxRedirects:
				return errors.New("too many redirects")
			case first.URL.Scheme == "https" && next.URL.Scheme != "https":
				return errors.New("redirected to an address without TLS")
			default:
				next.Header = first.Header.Clone()
				return nil
			}
		},
	}
}
