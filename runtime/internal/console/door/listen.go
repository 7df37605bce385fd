package door

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"

	"cep/runtime/internal/live"
)

// Listen opens a socket, with TLS if there is a certificate, and returns its URL too.
func Listen(address *net.TCPAddr, certFile, keyFile string, log *slog.Logger) (net.Listener, string, error) {
	secure, err := tlsConfig(certFile, keyFile, log)
	if err != nil {
		return nil, "", err
	}
	socket, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, "", fmt.Errorf("%w; stop what listens there, or give --http another address", err)
	}
	if secure == nil {
		return socket, "http://" + socket.Addr().String(), nil
	}
	return tls.NewListener(socket, secure), "https://" + socket.Addr().String(), nil
}

// tlsConfig returns nil if there is to be no TLS.
func tlsConfig(certFile, keyFile string, log *slog.Logger) (*tls.Config, error) {
	switch {
	case certFile == "" && keyFile == "":
		return nil, nil
	case certFile == "" || keyFile == "":
		return nil, live.UsageError("--http-tls-cert and --http-tls-key go together")
	}
	certificate, err := loadCertificate(certFile, keyFile, log)
	if err != nil {
		return nil, err
	}
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificate.get(), nil }}, nil
}
