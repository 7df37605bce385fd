package broker

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/testing/pulsartest"
)

func oauthOptions(issuer *pulsartest.Issuer) Options {
	return Options{CAFile: issuer.CAFile, OAuth: OAuth{
		TokenURL: issuer.TokenURL, Client: "owner", Secret: pulsartest.ClientSecret, Audience: pulsartest.Audience, Scope: pulsartest.Scope,
	}}
}

func testOAuth(t *testing.T, server *pulsartest.Secured) {
	issuer := server.StartIssuer(t, time.Hour)
	connect(t, in("shop/oauth", server.TLS), oauthOptions(issuer)).useEverything()
	if issued := issuer.Issued.Load(); issued != 1 {
		t.Errorf("%d tokens were fetched, and one would do", issued)
	}

	o := oauthOptions(issuer)
	o.URL, o.AdminURL, o.OAuth.Secret = server.TLS.URL, server.TLS.AdminURL, "hunter2"
	err := errorOf(Connect(t.Context(), o))
	wantError(t, err, ErrCredentials, "invalid_client", "--oauth-client")
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("%q shows the secret", err)
	}
}

// The broker drops a connection whose token has expired, unless it is given a new one.
func testOAuthRenewal(t *testing.T, server *pulsartest.Secured) {
	issuer := server.StartIssuer(t, 5*time.Second)
	o := oauthOptions(issuer)
	o.OAuth.Secret, o.OAuth.SecretFile = "", writeFile(t, pulsartest.ClientSecret)
	f := connect(t, in("shop/renewal", server.TLS), o)
	fence := must(f.OpenFence(f.ctx, f.ensure(Topic{Name: "t"})[0]))
	issued := issuer.Issued.Load()
	f.eventually("the broker asks for a new token", func() bool { return issuer.Issued.Load() > issued })
	must(fence.Append(f.ctx, []byte("still here")))
	must(f.Partitions(f.ctx, "t"))

	issuer.Down.Store(true)
	wantError(t, errorOf(f.Partitions(f.ctx, "t")), ErrUnreachable, "the OAuth issuer", "503")
	issuer.Down.Store(false)
	f.check(os.WriteFile(o.OAuth.SecretFile, []byte("revoked"), 0o600))
	f.eventually("the secret is read again", func() bool {
		return strings.Contains(fmt.Sprint(errorOf(f.Partitions(f.ctx, "t"))), "invalid_client")
	})
	f.check(os.WriteFile(o.OAuth.SecretFile, []byte(pulsartest.ClientSecret), 0o600))
	f.eventually("calls succeed again", func() bool { return errorOf(f.Partitions(f.ctx, "t")) == nil })
}

func TestWhatAnIssuerSaysIsNotShown(t *testing.T) {
	t.Parallel()
	const secret = "hunter2"
	answer := func(status int, body string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Location", "/"+secret)
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	frozen, _ := frozenPort(t)
	for says, url := range map[string]string{
		"(Unauthorized)":        answer(http.StatusUnauthorized, `{"error":"`+secret+`"}`),
		"answered 404":          answer(http.StatusNotFound, secret),
		"answered 307":          answer(http.StatusTemporaryRedirect, ""),
		"answered with no":      answer(http.StatusOK, `{"expires_in":"`+secret+`"}`),
		"connection refused":    "http://" + closedPort(),
		"not answer within 10s": "http://" + frozen,
	} {
		s := must(Options{URL: "pulsar://a", OAuth: OAuth{TokenURL: url, Client: "app", Secret: secret}}.resolve())
		if text := fmt.Sprint(errorOf(s.credentials.header())); !strings.Contains(text, says) || strings.Contains(text, secret) {
			t.Errorf("got %q, want it to say %q and not the secret", text, says)
		}
	}
}
