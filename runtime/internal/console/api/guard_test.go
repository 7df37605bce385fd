package api

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/console/door"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/server"
)

func TestTokens(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	log, _ := os.Create(filepath.Join(folder, "log"))
	defer log.Close()
	o := Options{
		TokenFile: written(t, folder+"/main", "secret-main\n"), PostTokenFile: written(t, folder+"/post", "secret-post"),
		Log: slog.New(slog.NewTextHandler(log, nil)),
	}
	r := listening(t, o).open(payments, server.Options{})
	for _, route := range routes {
		ask := func(headers ...string) answer {
			return r.send(r.request(route.method, route.path(), strings.NewReader(twoPayments), headers...))
		}
		if route.access == door.Anyone {
			ask().is(200)
			continue
		}
		if challenge := ask().is(401).header.Get("WWW-Authenticate"); !strings.HasPrefix(challenge, "Basic") {
			t.Errorf("a browser is asked for %q", challenge)
		}
		ask("Authorization", "Bearer secret-mai").is(401)
		ask("Authorization", "Bearer ").is(401)
		if !strings.HasPrefix(route.pattern, "/v1/events") {
			ask("Authorization", "Bearer secret-post").is(403, "only post")
		}
	}
	r.post("/v1/events", twoPayments, "Authorization", "bearer secret-post").is(200)
	r.post("/v1/events", twoPayments, "Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("any:secret-main"))).is(200)
	r.get("/v1/results", "Authorization", "Bearer secret-main", "Host", "proxy.example").gives("Big:a", "Big:b", "Big:a", "Big:b")

	written(t, o.TokenFile, "")
	eventually(t, "the empty file to be logged", func() bool {
		r.get("/v1/results", "Authorization", "Bearer secret-main").is(200)
		text, _ := os.ReadFile(log.Name())
		if strings.Contains(string(text), "secret-") {
			t.Fatalf("the log has a token: %s", text)
		}
		return strings.Contains(string(text), "--http-token-file is empty")
	})
	written(t, o.TokenFile, "secret-next")
	eventually(t, "the new token", func() bool {
		return r.get("/v1/results", "Authorization", "Bearer secret-next").status == http.StatusOK
	})
	r.get("/v1/results", "Authorization", "Bearer secret-main").is(401)
}

func TestPagesOfOtherSitesAreRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, payments, server.Options{})
	for _, headers := range [][]string{
		{"Origin", "https://other.example"},
		{"Origin", "null"},
		{"Origin", "http://127.0.0.1:1"},
		{"Host", "other.example:7070", "Origin", "http://other.example:7070"},
		{"Host", "localhost.other.example"},
		{"Host", "127.0.0.1.other.example"},
		{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "script"},
	} {
		for _, route := range routes {
			r.send(r.request(route.method, route.path(), strings.NewReader(twoPayments), headers...)).is(403)
		}
	}
	for _, headers := range [][]string{
		{"Origin", r.URL},
		{"Host", "LOCALHOST:7070", "Origin", "http://localhost:7070"},
		{"Host", "[::1]:7070"},
		{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"},
	} {
		r.get("/v1/results", headers...).is(200).gives()
	}
	proxied := listening(t, Options{Insecure: true})
	proxied.get("/healthz", "Host", "proxy.example").is(200)
	proxied.get("/healthz", "Host", "proxy.example", "Origin", "https://other.example").is(403)
}

func TestOptionsThatAreRefused(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	token := written(t, folder+"/token", "secret")
	for want, o := range map[string]Options{
		"beyond loopback":         {Address: ":0"},
		"HOST:PORT":               {Address: "7070"},
		"needs --http-token-file": {PostTokenFile: token},
		"another token":           {TokenFile: token, PostTokenFile: token},
		"cannot be read":          {TokenFile: folder + "/secret"},
		"one line":                {TokenFile: written(t, folder+"/lines", "secret\nsecret")},
		"go together":             {CertFile: token},
		"in PEM":                  {CertFile: token, KeyFile: token},
	} {
		if o.Address == "" {
			o.Address = "127.0.0.1:0"
		}
		_, err := Listen(o)
		if !errors.As(err, new(live.UsageError)) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// issue writes a certificate that is its own authority, and returns a client that trusts only that.
func issue(t *testing.T, o Options) *http.Client {
	public, key, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	certificate, errCertificate := x509.CreateCertificate(rand.Reader, template, template, public, key)
	private, errKey := x509.MarshalPKCS8PrivateKey(key)
	if err := errors.Join(errCertificate, errKey); err != nil {
		t.Fatal(err)
	}
	text, roots := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), x509.NewCertPool()
	roots.AppendCertsFromPEM(text)
	written(t, o.CertFile, string(text))
	written(t, o.KeyFile, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	return &http.Client{Timeout: testPatience, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

func TestARenewedCertificateIsServed(t *testing.T) {
	t.Parallel()
	o := Options{CertFile: t.TempDir() + "/cert.pem", KeyFile: t.TempDir() + "/key.pem"}
	first := issue(t, o)
	r := listening(t, o).open(payments, server.Options{})
	r.client = first
	r.post("/v1/events?wait", twoPayments).gives("Big:a", "Big:b")
	r.client = issue(t, o)
	eventually(t, "the new certificate", func() bool {
		response, err := r.client.Get(r.URL + "/healthz")
		return err == nil && response.Body.Close() == nil
	})
}
