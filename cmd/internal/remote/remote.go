// Package remote is how commands speak to `cep serve`: by the routes that any other client has.
package remote

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"

	"cep/cmd/internal/cli"
	"cep/internal/secret"
)

// dialTimeout is how long a connection, and then its handshake, may take.
const dialTimeout = 10 * time.Second

// Options say where a server is, and how to prove who calls.
type Options struct {
	Address   string // a URL, or HOST:PORT
	Token     string
	TokenFile string // counts for more than Token
	CAFile    string
	Notes     io.Writer // is told of what is waited for
}

// A Client calls one server. It serves any number of goroutines.
type Client struct {
	base  *url.URL
	token string
	http  *http.Client
	notes io.Writer
}

// New checks the options, and connects to nothing.
func New(o Options) (*Client, error) {
	base, err := parseAddress(o.Address, o.CAFile != "")
	if err != nil {
		return nil, err
	}
	token, err := o.token()
	if err != nil {
		return nil, err
	}
	trust, err := o.trust()
	if err != nil {
		return nil, err
	}
	return &Client{base: base, token: token, notes: o.Notes, http: &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext,
			TLSClientConfig: trust, TLSHandshakeTimeout: dialTimeout,
		},
		// A server redirects nothing, and a POST that followed a redirect would become a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// String returns the server's URL.
func (c *Client) String() string { return c.base.String() }

// parseAddress never repeats the address, which may hold a secret by mistake.
func parseAddress(address string, hasCA bool) (*url.URL, error) {
	switch {
	case strings.Contains(address, "://"):
	case hasCA:
		address = "https://" + address
	default:
		address = "http://" + address
	}
	u, err := url.Parse(strings.TrimRight(address, "/"))
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.RawQuery != "" || u.Fragment != "":
		return nil, cli.Usagef("--server takes the address of `cep serve`, such as http://127.0.0.1:7070 or 127.0.0.1:7070")
	case u.User != nil:
		return nil, cli.Usagef("--server takes no user or password; give the server's token with --token-file or CEP_TOKEN")
	case u.Hostname() == "":
		u.Host = "127.0.0.1" + u.Host
	}
	return u, nil
}

func (o Options) token() (string, error) {
	token := o.Token
	if o.TokenFile != "" {
		content, err := secret.ReadFile("--token-file", o.TokenFile)
		if err != nil {
			return "", err
		}
		token = string(content)
	}
	token = strings.TrimSpace(token)
	if token == "" && o.TokenFile != "" || strings.ContainsFunc(token, unicode.IsControl) {
		return "", errors.New("--token-file, or CEP_TOKEN in its place, must hold the token alone, on one line")
	}
	return token, nil
}

func (o Options) trust() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if o.CAFile == "" {
		return config, nil
	}
	pem, err := os.ReadFile(o.CAFile)
	if err != nil {
		return nil, cli.Usagef("--tls-ca: %w", err)
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, cli.Usagef("--tls-ca: %s holds no certificate in PEM form", o.CAFile)
	}
	return config, nil
}
