package broker

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/apache/pulsar-client-go/pulsar"

	released "cep/runtime/internal/broker"
)

// dialTimeout bounds the opening of a connection, so that a firewall that drops
// packets gives an error as a closed port does.
const dialTimeout = 5 * time.Second

// Options say where Pulsar is and who is calling. Only URL is required. The same
// credentials serve the broker and its admin API.
type Options struct {
	URL       string // pulsar://HOST[:PORT] or pulsar+ssl://HOST[:PORT]
	AdminURL  string // by default the same host, on port 8080, or 8443 with TLS
	Namespace string // TENANT/NAMESPACE, by default public/default

	Token        Secret
	TokenFile    string // read for each connection and request, so a renewed token needs no restart
	User         string
	Password     Secret
	PasswordFile string

	CAFile   string // authorities to trust instead of the system's, in PEM
	CertFile string // the client's certificate, in PEM; its identity if there is no token or user
	KeyFile  string

	Log *slog.Logger // told of messages that the client discards as corrupt, and of lost deduplication
}

// A Secret is text that does not show when it is printed, logged or marshalled.
type Secret = released.Secret

// settings are Options, checked and with their defaults.
type settings struct {
	url, adminURL, namespace string

	tls            *tls.Config
	authentication pulsar.Authentication
	authorization  func() (string, error) // the admin API's header; nil for none
}

func (o Options) resolve() (settings, error) {
	var s settings
	for _, step := range []func(*settings) error{o.settleAddresses, o.settleTLS, o.settleCredentials} {
		if err := step(&s); err != nil {
			return settings{}, &failure{ErrOptions, err.Error()}
		}
	}
	return s, nil
}

func (o Options) settleAddresses(s *settings) error {
	service, err := parseURL("--pulsar", o.URL, "pulsar", "pulsar+ssl", "pulsar://localhost:6650")
	if err != nil {
		return err
	}
	// A service URL may list several brokers.
	first, _, _ := strings.Cut(service.Host, ",")
	host := (&url.URL{Host: first}).Hostname()
	usual := "http://" + net.JoinHostPort(host, "8080")
	if service.Scheme == "pulsar+ssl" {
		usual = "https://" + net.JoinHostPort(host, "8443")
	} else if o.CAFile != "" || o.CertFile != "" {
		return errors.New("a certificate is given, but --pulsar does not use TLS: write pulsar+ssl://HOST:6651")
	}
	admin, err := parseURL("--admin", cmp.Or(o.AdminURL, usual), "http", "https", "http://localhost:8080")
	if err != nil {
		return err
	}
	s.url, s.adminURL = service.String(), admin.String()

	s.namespace = cmp.Or(o.Namespace, "public/default")
	if tenant, name, _ := strings.Cut(s.namespace, "/"); tenant == "" || name == "" || strings.Contains(name, "/") {
		return fmt.Errorf("--namespace %q is not of the form TENANT/NAMESPACE, such as public/default", s.namespace)
	}
	return nil
}

// parseURL never quotes a URL that it refuses, since that may hold a password.
func parseURL(flag, text, plain, secure, example string) (*url.URL, error) {
	if strings.ContainsAny(text, "@?#") {
		return nil, fmt.Errorf("%s must hold no credentials or parameters: use --token-file, or --user and --password-file", flag)
	}
	u, err := url.Parse(strings.TrimRight(text, "/"))
	if err != nil || u.Host == "" || u.Scheme != plain && u.Scheme != secure {
		return nil, fmt.Errorf("%s needs a %s:// or %s:// address, such as %s", flag, plain, secure, example)
	}
	return u, nil
}

func (o Options) settleTLS(s *settings) error {
	s.tls = &tls.Config{MinVersion: tls.VersionTLS12}
	if o.CAFile != "" {
		pem, err := os.ReadFile(o.CAFile)
		if err != nil {
			return fmt.Errorf("--tls-ca: %w", err)
		}
		s.tls.RootCAs = x509.NewCertPool()
		if !s.tls.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("--tls-ca: %s holds no certificate in PEM form", o.CAFile)
		}
	}
	if (o.CertFile == "") != (o.KeyFile == "") {
		return errors.New("--tls-cert and --tls-key go together")
	}
	if o.CertFile == "" {
		return nil
	}
	// Loading it for each connection picks up a renewed certificate.
	s.tls.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(o.CertFile, o.KeyFile)
		return &pair, err
	}
	if _, err := s.tls.GetClientCertificate(nil); err != nil {
		return fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	s.authentication = pulsar.NewAuthenticationFromTLSCertSupplier(func() (*tls.Certificate, error) {
		return s.tls.GetClientCertificate(nil)
	})
	return nil
}

func (o Options) settleCredentials(s *settings) error {
	hasToken, hasPassword := o.Token != "" || o.TokenFile != "", o.Password != "" || o.PasswordFile != ""
	switch {
	case hasToken && (hasPassword || o.User != ""):
		return errors.New("give a token or a user and password, not both")
	case hasPassword != (o.User != ""):
		return errors.New("--user and a password (--password-file or CEP_PASSWORD) go together")
	case hasToken:
		token := func() (string, error) {
			text, err := readSecret("--token-file", o.TokenFile, o.Token)
			return strings.TrimSpace(text), err
		}
		s.authentication = pulsar.NewAuthenticationTokenFromSupplier(token)
		s.authorization = func() (string, error) {
			text, err := token()
			return "Bearer " + text, err
		}
		_, err := token()
		return err
	case hasPassword:
		password, err := readSecret("--password-file", o.PasswordFile, o.Password)
		if err != nil {
			return err
		}
		header := "Basic " + base64.StdEncoding.EncodeToString([]byte(o.User+":"+password))
		s.authorization = func() (string, error) { return header, nil }
		s.authentication, err = pulsar.NewAuthenticationBasic(o.User, password)
		return err
	}
	return nil
}

// readSecret returns the one line of a file, or else the secret that was given directly.
func readSecret(flag, file string, given Secret) (string, error) {
	text := string(given)
	if file != "" {
		content, err := os.ReadFile(file)
		if err != nil {
			// The name is left out: it may be the secret itself, put there by mistake.
			return "", fmt.Errorf("%s cannot be read: %w", flag, errors.Unwrap(err))
		}
		text = string(content)
	}
	text = strings.TrimRight(text, "\r\n")
	if text == "" || strings.ContainsAny(text, "\r\n") {
		return "", fmt.Errorf("%s, or the variable in its place, must hold the secret alone, on one line", flag)
	}
	return text, nil
}

func (s settings) httpClient() *http.Client {
	transport := &http.Transport{
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSClientConfig:     s.tls.Clone(),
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
