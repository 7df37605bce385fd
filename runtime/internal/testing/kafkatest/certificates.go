package kafkatest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Certificates are files in PEM form.
type Certificates struct {
	CAFile            string
	CertFile, KeyFile string // a client's

	brokerFile string // its key and certificate
}

// issue makes one certificate, which is its own authority and serves both ends.
func issue(dir string) (Certificates, error) {
	c := Certificates{CAFile: filepath.Join(dir, "cert.pem"), KeyFile: filepath.Join(dir, "key.pem"), brokerFile: filepath.Join(dir, "both.pem")}
	c.CertFile = c.CAFile
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return c, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
	}
	certificate, errCertificate := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, errKey := x509.MarshalPKCS8PrivateKey(key)
	certificate, private = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})
	return c, errors.Join(errCertificate, errKey,
		os.WriteFile(c.CertFile, certificate, 0o600), os.WriteFile(c.KeyFile, private, 0o600), os.WriteFile(c.brokerFile, slices.Concat(private, certificate), 0o600))
}
