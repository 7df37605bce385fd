package broker

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
)

// trust is the TLS configuration of both ports. It follows the files that it was made from.
type trust struct {
	caFile string

	mu     sync.Mutex
	pem    []byte // the authorities that config trusts
	config *tls.Config
}

func (o Options) resolveTLS(s *settings) error {
	s.trust = &trust{caFile: o.CAFile, config: &tls.Config{MinVersion: tls.VersionTLS12}}
	if err := s.trust.reload(); err != nil {
		return fmt.Errorf("--tls-ca: %w", err)
	}
	if (o.CertFile == "") != (o.KeyFile == "") {
		return errors.New("--tls-cert and --tls-key go together")
	}
	if o.CertFile == "" {
		return nil
	}
	// Loading it for each connection picks up a renewed certificate.
	load := func() (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(o.CertFile, o.KeyFile)
		return &pair, err
	}
	if _, err := load(); err != nil {
		return fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	s.trust.config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return load() }
	return nil
}

// current returns the same configuration until the authorities change.
func (t *trust) current() *tls.Config {
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = t.reload() // While the file is being replaced, the last good one holds.
	return t.config
}

func (t *trust) reload() error {
	if t.caFile == "" || t.pem != nil && !isRegular(t.caFile) {
		return nil
	}
	pem, err := os.ReadFile(t.caFile)
	if err != nil || t.pem != nil && bytes.Equal(pem, t.pem) {
		return err
	}
	config := t.config.Clone()
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(pem) {
		return fmt.Errorf("%s holds no certificate in PEM form", t.caFile)
	}
	t.pem, t.config = pem, config
	return nil
}

func (t *trust) dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: dialTimeout}, Config: t.current()}
	return dialer.DialContext(ctx, network, address)
}

// andSystem returns the system's authorities with those of the file, or nil if there is none.
func (t *trust) andSystem() *x509.CertPool {
	t.current()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pem == nil {
		return nil
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	pool.AppendCertsFromPEM(t.pem)
	return pool
}

// isRegular tells a file from a pipe, such as a shell's <(…), which can be read only once.
func isRegular(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular()
}
