package kafka

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"cep/internal/secret"
)

const dialTimeout = 5 * time.Second

// Access says how to get in. Its files are read again for each connection, so they can be renewed.
type Access struct {
	TLS                       bool // any of the three files implies it
	CAFile, CertFile, KeyFile string

	Mechanism              string // of SASL
	User                   string
	Password, PasswordFile string
}

// options checks it, and returns what a client of some brokers needs.
func (a Access) options(brokers []string) ([]kgo.Opt, error) {
	options := []kgo.Opt{kgo.SeedBrokers(brokers...), kgo.ClientID("cep"), kgo.DialTimeout(dialTimeout), kgo.DisableClientMetrics(), kgo.RetryTimeoutFn(retryTimeout)}
	if a.TLS || a.CAFile != "" || a.CertFile != "" || a.KeyFile != "" {
		if (a.CertFile == "") != (a.KeyFile == "") {
			return nil, errors.New("--kafka-tls-cert and --kafka-tls-key go together")
		}
		if _, err := a.tlsConfig(); err != nil {
			return nil, err
		}
		options = append(options, kgo.Dialer(a.dialTLS))
	}
	if a.Mechanism != "" || a.User != "" || a.PasswordFile != "" {
		mechanism, err := a.mechanism()
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.SASL(mechanism))
	}
	return options, nil
}

// retryTimeout is short for the requests that are the first to meet an outage, so that its cause is soon told.
func retryTimeout(key int16) time.Duration {
	if kmsg.Key(key) == kmsg.Metadata || kmsg.Key(key) == kmsg.ListOffsets {
		return time.Second
	}
	return transactionTimeout
}

func (a Access) dialTLS(ctx context.Context, network, address string) (net.Conn, error) {
	config, err := a.tlsConfig()
	if err != nil {
		return nil, err
	}
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: dialTimeout}, Config: config}
	return dialer.DialContext(ctx, network, address)
}

func (a Access) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if a.CAFile != "" {
		authorities, err := secret.ReadFile("--kafka-tls-ca", a.CAFile)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("--kafka-tls-ca: %s holds no certificate in PEM form", a.CAFile)
		}
	}
	if a.CertFile != "" {
		certificate, errCertificate := secret.ReadFile("--kafka-tls-cert", a.CertFile)
		key, errKey := secret.ReadFile("--kafka-tls-key", a.KeyFile)
		if err := errors.Join(errCertificate, errKey); err != nil {
			return nil, err
		}
		pair, err := tls.X509KeyPair(certificate, key)
		if err != nil {
			return nil, fmt.Errorf("--kafka-tls-cert and --kafka-tls-key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func (a Access) mechanism() (sasl.Mechanism, error) {
	if a.User == "" || a.Password == "" && a.PasswordFile == "" {
		return nil, errors.New("--kafka-sasl, --kafka-user and a password (--kafka-password-file or CEP_KAFKA_PASSWORD) go together")
	}
	if _, err := a.password(); err != nil {
		return nil, err
	}
	salted := func(context.Context) (scram.Auth, error) {
		password, err := a.password()
		return scram.Auth{User: a.User, Pass: password}, err
	}
	switch strings.ToLower(a.Mechanism) {
	case "plain":
		return plain.Plain(func(context.Context) (plain.Auth, error) {
			password, err := a.password()
			return plain.Auth{User: a.User, Pass: password}, err
		}), nil
	case "scram-sha-256":
		return scram.Sha256(salted), nil
	case "scram-sha-512":
		return scram.Sha512(salted), nil
	}
	return nil, errors.New("--kafka-sasl must be plain, scram-sha-256 or scram-sha-512")
}

func (a Access) password() (string, error) {
	text := a.Password
	if a.PasswordFile != "" {
		content, err := secret.ReadFile("--kafka-password-file", a.PasswordFile)
		if err != nil {
			return "", err
		}
		text = string(content)
	}
	text = strings.TrimRight(text, "\r\n")
	if text == "" || strings.ContainsAny(text, "\r\n") {
		return "", errors.New("--kafka-password-file, or CEP_KAFKA_PASSWORD, must hold the password alone, on one line")
	}
	return text, nil
}
