package pulsartest

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// The one user that a [Secured] broker knows by password, and its password file.
const (
	User     = "ann"
	Password = "correct horse battery"

	htpasswd = User + ":$apr1$saltsalt$ZdO9ajrUOSz9es9I0fQZB."
)

// Superuser is the role that may do anything on a [Secured] broker.
const Superuser = "root"

// Secured is a private broker that checks permissions. It knows a role by a token, by a
// password or by a certificate. Its Admin method acts as the superuser.
type Secured struct {
	*Broker

	TLS    Pulsar // the addresses that use TLS; those of Broker do not
	CAFile string

	dir       string
	secret    []byte
	authority *x509.Certificate
	key       *rsa.PrivateKey
}

// StartSecured is [Start] for a secured broker.
func StartSecured(t testing.TB, settings ...string) *Secured {
	t.Helper()
	s := &Secured{Broker: newBroker(t, settings), dir: t.TempDir(), secret: []byte(rand.Text() + rand.Text())}
	s.token = s.Token(Superuser)
	port, adminPort := freePort(t), freePort(t)
	s.TLS = Pulsar{URL: "pulsar+ssl://127.0.0.1:" + port, AdminURL: "https://127.0.0.1:" + adminPort, Namespace: s.Namespace}

	s.CAFile, _ = s.issue(&x509.Certificate{Subject: pkix.Name{CommonName: "authority"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign})
	certFile, keyFile := s.issue(&x509.Certificate{Subject: pkix.Name{CommonName: "broker"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}})
	const provider = "org.apache.pulsar.broker.authentication.AuthenticationProvider"
	s.command = append(s.command,
		"brokerServicePortTls="+port,
		"webServicePortTls="+adminPort,
		"tlsCertificateFilePath="+certFile,
		"tlsKeyFilePath="+keyFile,
		"tlsTrustCertsFilePath="+s.CAFile,
		"authenticationEnabled=true",
		"authorizationEnabled=true",
		"authenticationProviders="+provider+"Token,"+provider+"Basic,"+provider+"Tls",
		"tokenSecretKey=data:;base64,"+base64.StdEncoding.EncodeToString(s.secret),
		"basicAuthConf="+s.write("htpasswd", []byte(htpasswd)),
		"superUserRoles="+Superuser,
		"brokerClientAuthenticationPlugin=org.apache.pulsar.client.impl.auth.AuthenticationToken",
		"brokerClientAuthenticationParameters=token:"+s.token,
		"brokerClientTrustCertsFilePath="+s.CAFile,
	)
	s.Restart()
	return s
}

// Token returns a JSON Web Token for a role.
func (s *Secured) Token(role string) string { return s.sign(map[string]any{"sub": role}) }

func (s *Secured) sign(content map[string]any) string {
	payload, err := json.Marshal(content)
	s.check(err)
	encode := base64.RawURLEncoding.EncodeToString
	claims := encode([]byte(`{"alg":"HS256"}`)) + "." + encode(payload)
	signature := hmac.New(sha256.New, s.secret)
	signature.Write([]byte(claims))
	return claims + "." + encode(signature.Sum(nil))
}

// Certificate writes a client certificate for a role, and its key.
func (s *Secured) Certificate(role string) (certFile, keyFile string) {
	return s.issue(&x509.Certificate{Subject: pkix.Name{CommonName: role}})
}

// issue signs a certificate. The first one is the authority's own.
func (s *Secured) issue(template *x509.Certificate) (certFile, keyFile string) {
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	key, err := rsa.GenerateKey(rand.Reader, 2048) // Pulsar 3.0 reads no other kind.
	s.check(err)
	if s.authority == nil {
		s.authority, s.key = template, key
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, s.authority, key.Public(), s.key)
	s.check(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	s.check(err)
	name := template.Subject.CommonName
	return s.write(name+".pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		s.write(name+".key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
}

func (s *Secured) write(name string, content []byte) string {
	path := filepath.Join(s.dir, name)
	s.check(os.WriteFile(path, content, 0o600))
	return path
}

func (s *Secured) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
