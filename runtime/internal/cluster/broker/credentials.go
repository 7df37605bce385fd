package broker

import (
	"encoding/base64"
	"errors"
	"strings"

	"cep/internal/secret"

	"github.com/apache/pulsar-client-go/pulsar/auth"
)

// credentials say who is calling, on both ports.
type credentials struct {
	method string                 // Pulsar's name for it: "token", "basic" or "tls"; empty for none
	proof  func() (string, error) // a token, or USER:PASSWORD, as it is now
}

func (o Options) resolveCredentials(s *settings) error {
	hasToken, hasPassword := o.Token != "" || o.TokenFile != "", o.Password != "" || o.PasswordFile != ""
	switch {
	case o.OAuth != OAuth{} && (hasToken || hasPassword || o.User != ""):
		return errors.New("give the --oauth flags, or else a token or a user, not both")
	case o.OAuth != OAuth{}:
		tokens, err := newTokenSource(o.OAuth, s.trust)
		s.credentials = credentials{"token", tokens}
		return err
	case hasToken && (hasPassword || o.User != ""):
		return errors.New("give a token or a user and password, not both")
	case hasPassword != (o.User != ""):
		return errors.New("--user and a password (--password-file or CEP_PASSWORD) go together")
	case hasToken:
		token, err := followSecret("--token-file", o.TokenFile, o.Token)
		s.credentials = credentials{"token", func() (string, error) {
			text, err := token()
			return strings.TrimSpace(text), err
		}}
		return err
	case hasPassword:
		password, err := followSecret("--password-file", o.PasswordFile, o.Password)
		s.credentials = credentials{"basic", func() (string, error) {
			text, err := password()
			return o.User + ":" + text, err
		}}
		return err
	case o.CertFile != "":
		s.credentials = credentials{"tls", func() (string, error) { return "", nil }} // The handshake has the proof.
	}
	return nil
}

// header returns the admin API's Authorization, which is empty for none.
func (c credentials) header() (string, error) {
	switch c.method {
	case "token":
		token, err := c.proof()
		return "Bearer " + token, err
	case "basic":
		pair, err := c.proof()
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)), err
	}
	return "", nil
}

// provider returns the credentials as Pulsar's client takes them. That asks for the proof at each connection and
// whenever the broker finds it expired, and passes on no failure, so those go to failed.
func (c credentials) provider(failed func(error)) auth.Provider {
	if c.method == "" {
		return auth.NewAuthDisabled()
	}
	return provider{c.method, auth.NewAuthenticationTokenFromSupplier(func() (string, error) {
		proof, err := c.proof()
		if err != nil {
			failed(err)
		}
		return proof, err
	})}
}

// A provider is the client's provider of tokens under any method's name, since its provider of passwords never reads one again.
type provider struct {
	method string
	auth.Provider
}

func (p provider) Name() string { return p.method }
func (p provider) Init() error  { return nil }

// followSecret checks a secret, and returns a function that gives it as it is then.
func followSecret(flag, file string, given Secret) (func() (string, error), error) {
	read := func() (string, error) { return readSecret(flag, file, given) }
	_, err := read()
	return read, err
}

// readSecret returns the one line of a file, or else the secret that was given directly.
func readSecret(flag, file string, given Secret) (string, error) {
	text := string(given)
	if file != "" {
		content, err := secret.ReadFile(flag, file)
		if err != nil {
			return "", failf(ErrCredentials, "%v", err)
		}
		text = string(content)
	}
	text = strings.TrimRight(text, "\r\n")
	if text == "" || strings.ContainsAny(text, "\r\n") {
		return "", failf(ErrCredentials, "%s, or the variable in its place, must hold the secret alone, on one line", flag)
	}
	return text, nil
}
