package pulsartest

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"sync/atomic"
	"testing"
	"time"
)

// What an [Issuer] wants of every client.
const (
	ClientSecret = "s3cret & more"
	Audience     = "urn:pulsar"
	Scope        = "read write"
)

// An Issuer grants a [Secured] broker's tokens by OAuth 2, with TLS. A client's id is its role.
type Issuer struct {
	TokenURL string
	CAFile   string // has the issuer's authority and the broker's
	Down     atomic.Bool
	Issued   atomic.Int32
}

// StartIssuer starts one whose tokens expire after a time.
func (s *Secured) StartIssuer(t testing.TB, life time.Duration) *Issuer {
	t.Helper()
	i := new(Issuer)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		client, secret, _ := r.BasicAuth()
		secret, _ = url.QueryUnescape(secret)
		status, answer := http.StatusBadRequest, map[string]any{"error_description": "got " + secret + r.PostFormValue("client_secret")}
		switch {
		case i.Down.Load():
			status = http.StatusServiceUnavailable
		case r.PostFormValue("grant_type") != "client_credentials" || r.PostFormValue("audience") != Audience || r.PostFormValue("scope") != Scope:
			answer["error"] = "invalid_request"
		case secret != ClientSecret:
			answer["error"] = "invalid_client"
		default:
			i.Issued.Add(1)
			token := s.sign(map[string]any{"sub": client, "exp": time.Now().Add(life).Unix()})
			status, answer = http.StatusOK, map[string]any{"access_token": token, "token_type": "Bearer", "expires_in": int(life.Seconds())}
		}
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(answer)
	}))
	t.Cleanup(server.Close)
	brokers, err := os.ReadFile(s.CAFile)
	s.check(err)
	i.TokenURL = server.URL + "/token"
	i.CAFile = s.write("both.pem", append(brokers, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})...))
	return i
}
