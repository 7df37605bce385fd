package broker

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/testing/pulsartest"
)

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSecuredBroker(t *testing.T) {
	t.Parallel()
	server := pulsartest.StartSecured(t, "authenticationRefreshCheckSeconds=1")
	// "owner" and the user administer the tenant; "app" may only produce and consume.
	server.Admin(t, http.MethodPut, "tenants/shop", map[string]any{"adminRoles": []string{"owner", pulsartest.User}, "allowedClusters": []string{"standalone"}})
	t.Run("credentials", func(t *testing.T) { testCredentials(t, server) })
	t.Run("refusals", func(t *testing.T) { testRefusals(t, server) })
	t.Run("renewed token", func(t *testing.T) { testRenewedToken(t, server) })
	t.Run("renewed password", func(t *testing.T) { testRenewedPassword(t, server) })
	t.Run("renewed authority", func(t *testing.T) { testRenewedAuthority(t, server) })
	t.Run("OAuth", func(t *testing.T) { testOAuth(t, server) })
	t.Run("OAuth renewal", func(t *testing.T) { testOAuthRenewal(t, server) })
	t.Run("prefixed subscriptions", func(t *testing.T) { testPrefixedSubscriptions(t, server) })
	t.Run("least permissions", func(t *testing.T) { testLeastPermissions(t, server) })
}

func in(namespace string, server pulsartest.Pulsar) pulsartest.Pulsar {
	server.Namespace = namespace
	return server
}

// useEverything makes each kind of call that a node makes.
func (f fixture) useEverything() {
	f.t.Helper()
	input := f.ensure(Topic{Name: "in", Partitions: 2, Subscription: "app"})[0]
	output := f.ensure(Topic{Name: "out", Deduplicate: true, Retention: time.Hour})[0]
	state := f.ensure(Topic{Name: "state", Subscription: "owner", KeepUnread: true})[0]
	must(f.Expiry(f.ctx, "in"))
	must(f.Topics(f.ctx))
	wantError(f.t, func() error { _, err := f.Schema(f.ctx, "in", 0); return err }(), ErrNotFound)

	f.write(input, "a")
	intake := must(f.OpenIntake(f.ctx, input, "app", everyKey, 1))
	f.check(intake.Ack(f.ctx, acksOf(f.receive(intake, 1))))
	if cursor := must(f.Cursor(f.ctx, input, "app")); !cursor.caughtUp() {
		f.t.Errorf("the cursor is %+v", cursor)
	}
	lock := must(f.Lock(f.ctx, state, "owner"))
	f.check(lock.AckThrough(f.ctx, must(must(f.OpenFence(f.ctx, state)).Append(f.ctx, []byte("claim")))))
	follower := must(f.Follow(f.ctx, output, Earliest))
	f.publish(output, 0)
	f.publish(output, 0, 1)
	f.expect(follower, "0 1")
}

func testCredentials(t *testing.T, server *pulsartest.Secured) {
	token := server.Token("owner")
	cert, key := server.Certificate("owner")
	otherCert, otherKey := server.Certificate("nobody")
	for name, o := range map[string]Options{
		"token":              {Token: Secret(token)},
		"token-file-tls":     {TokenFile: writeFile(t, token+"\r\n"), CAFile: server.CAFile},
		"password":           {User: pulsartest.User, Password: pulsartest.Password},
		"password-file-tls":  {User: pulsartest.User, PasswordFile: writeFile(t, pulsartest.Password+"\n"), CAFile: server.CAFile},
		"certificate":        {CertFile: cert, KeyFile: key, CAFile: server.CAFile},
		"token-beside-other": {Token: Secret(token), CertFile: otherCert, KeyFile: otherKey, CAFile: server.CAFile},
	} {
		t.Run(name, func(t *testing.T) {
			address := server.Pulsar
			if o.CAFile != "" {
				address = server.TLS
			}
			connect(t, in("shop/"+name, address), o).useEverything()
		})
	}
}

func testRefusals(t *testing.T, server *pulsartest.Secured) {
	const wrong = "wrong-secret"
	token, plain, secure := Secret(server.Token("owner")), server.Pulsar, server.TLS
	localhost := strings.NewReplacer("127.0.0.1", "localhost").Replace
	for name, test := range map[string]struct {
		Options
		kind error
		says string
	}{
		"none":             {Options{URL: plain.URL}, ErrCredentials, "--token-file"},
		"token":            {Options{URL: plain.URL, Token: wrong}, ErrCredentials, "--token-file"},
		"password":         {Options{URL: plain.URL, User: pulsartest.User, Password: wrong}, ErrCredentials, "--password-file"},
		"no certificate":   {Options{URL: secure.URL, CAFile: server.CAFile}, ErrCredentials, "--tls-cert"},
		"authority":        {Options{URL: secure.URL, Token: token}, ErrUnreachable, "--tls-ca"},
		"admin authority":  {Options{URL: plain.URL, AdminURL: secure.AdminURL, Token: token}, ErrUnreachable, "--tls-ca"},
		"host name":        {Options{URL: localhost(secure.URL), Token: token, CAFile: server.CAFile}, ErrUnreachable, "host name"},
		"TLS not expected": {Options{URL: strings.Replace(secure.URL, "+ssl", "", 1), Token: token}, ErrUnreachable, "TLS"},
		"TLS expected":     {Options{URL: strings.Replace(plain.URL, "://", "+ssl://", 1), Token: token}, ErrUnreachable, "TLS"},
		"ports swapped":    {Options{URL: strings.Replace(plain.AdminURL, "http", "pulsar", 1), Token: token}, ErrUnreachable, "port"},
	} {
		t.Run(name, func(t *testing.T) {
			if test.AdminURL == "" {
				test.AdminURL = plain.AdminURL
			}
			err := errorOf(Connect(t.Context(), test.Options))
			wantError(t, err, test.kind, test.says)
			if strings.Contains(err.Error(), wrong) || strings.Contains(err.Error(), string(token)) {
				t.Errorf("%q shows a secret", err)
			}
		})
	}
}

func testRenewedToken(t *testing.T, server *pulsartest.Secured) {
	file := writeFile(t, server.Token("owner"))
	f := connect(t, in("shop/renewed", server.Pulsar), Options{TokenFile: file})
	f.ensure(Topic{Name: "t"})
	f.check(os.WriteFile(file, []byte("expired"), 0o600))
	wantError(t, errorOf(f.Partitions(f.ctx, "t")), ErrCredentials)
	f.check(os.WriteFile(file, []byte(server.Token("owner")), 0o600))
	must(f.Partitions(f.ctx, "t"))
}

func testRenewedPassword(t *testing.T, server *pulsartest.Secured) {
	file := writeFile(t, pulsartest.Password)
	f := connect(t, in("shop/password", server.Pulsar), Options{User: pulsartest.User, PasswordFile: file})
	f.ensure(Topic{Name: "t"})
	f.check(os.WriteFile(file, []byte("changed"), 0o600))
	wantError(t, errorOf(f.Partitions(f.ctx, "t")), ErrCredentials)
	if sent := must(f.credentials.provider(nil).GetData()); string(sent) != pulsartest.User+":changed" {
		t.Errorf("a new connection would send %q", sent)
	}
	f.check(os.WriteFile(file, []byte(pulsartest.Password), 0o600))
	must(f.Partitions(f.ctx, "t"))
}

func testRenewedAuthority(t *testing.T, server *pulsartest.Secured) {
	right := must(os.ReadFile(server.CAFile))
	wrong, _ := server.Certificate("no authority")
	file := writeFile(t, string(right))
	f := connect(t, in("shop/authority", server.TLS), Options{Token: Secret(server.Token("owner")), CAFile: file})
	fence := must(f.OpenFence(f.ctx, f.ensure(Topic{Name: "fenced"})[0]))
	trust := func(pem []byte) {
		f.check(os.WriteFile(file, pem, 0o600))
		f.http.CloseIdleConnections()
	}

	trust(nil) // as while it is being written
	must(f.Partitions(f.ctx, "fenced"))
	trust(must(os.ReadFile(wrong)))
	wantError(t, errorOf(f.Partitions(f.ctx, "fenced")), ErrUnreachable, "--tls-ca")
	wantError(t, f.pulsar.greet(f.ctx), ErrUnreachable, "--tls-ca")
	trust(right)
	f.expectAll(f.ensure(Topic{Name: "t", Subscription: "app"})[0], "")
	must(fence.Append(f.ctx, []byte("what was open stays open")))
}

func testPrefixedSubscriptions(t *testing.T, server *pulsartest.Secured) {
	const namespace = "namespaces/shop/prefix"
	server.Admin(t, http.MethodPut, namespace, nil)
	server.Admin(t, http.MethodPost, namespace+"/permissions/app", []string{"produce", "consume"})
	server.Admin(t, http.MethodPost, namespace+"/subscriptionAuthMode", "Prefix")
	f := connect(t, in("shop/prefix", server.Pulsar), Options{Token: Secret(server.Token("app"))})
	const cure = "set-subscription-auth-mode shop/prefix"
	wantError(t, errorOf(f.Ensure(f.ctx, Topic{Name: "t", Subscription: "owner"})), ErrDenied, cure)
	wantError(t, errorOf(f.Follow(f.ctx, "t", Earliest)), ErrDenied, cure)
	server.Admin(t, http.MethodPost, namespace+"/subscriptionAuthMode", "None")
	f.ensure(Topic{Name: "t", Subscription: "owner"})
}

// This is the set-up that docs/security.md gives.
func testLeastPermissions(t *testing.T, server *pulsartest.Secured) {
	const namespace = "namespaces/shop/least"
	server.Admin(t, http.MethodPut, namespace, nil)
	f := connect(t, in("shop/least", server.Pulsar), Options{Token: Secret(server.Token("app"))})
	wantError(t, errorOf(f.Ensure(f.ctx, Topic{Name: "t"})), ErrDenied, "docs/security.md")
	wantError(t, errorOf(f.OpenAppender(f.ctx, "t")), ErrDenied, "docs/security.md")
	wantError(t, errorOf(f.Lock(f.ctx, "t", "app")), ErrDenied, "docs/security.md")

	server.Admin(t, http.MethodPost, namespace+"/permissions/app", []string{"produce", "consume"})
	wantError(t, errorOf(f.Ensure(f.ctx, Topic{Name: "early", Deduplicate: true})), ErrDenied, "`pulsar-admin namespaces set-deduplication shop/least --enable`")
	server.Admin(t, http.MethodPost, namespace+"/deduplication", true)
	f.useEverything()
}

func TestBadOptions(t *testing.T) {
	const url, secret = "pulsar+ssl://127.0.0.1:1", "hunter2"
	for says, o := range map[string]Options{
		"pulsar://localhost:6650":      {URL: "localhost:6650"},
		"--pulsar must hold no":        {URL: "pulsar://ann:" + secret + "@127.0.0.1:1"},
		"--admin must hold no":         {URL: url, AdminURL: "http://127.0.0.1:1/?token=" + secret},
		"--admin needs":                {URL: url, AdminURL: "http://ann:" + secret},
		"TENANT/NAMESPACE":             {URL: url, Namespace: "shop"},
		"does not use TLS":             {URL: "pulsar://127.0.0.1:1", CAFile: "ca.pem"},
		"holds no certificate":         {URL: url, CAFile: writeFile(t, secret)},
		"--tls-cert and --tls-key go":  {URL: url, CertFile: "c.pem"},
		"--tls-cert and --tls-key: ":   {URL: url, CertFile: writeFile(t, secret), KeyFile: writeFile(t, secret)},
		"not both":                     {URL: url, Token: secret, User: "ann"},
		"or else a token or a user":    {URL: url, Token: secret, OAuth: OAuth{Client: "app"}},
		"CEP_OAUTH_SECRET) go":         {URL: url, OAuth: OAuth{Secret: secret}},
		"--oauth-token-url needs":      {URL: url, OAuth: OAuth{TokenURL: "https://app:" + secret + "@127.0.0.1:1", Client: "app", Secret: secret}},
		"--oauth-secret-file cannot":   {URL: url, OAuth: OAuth{TokenURL: "https://127.0.0.1:1", Client: "app", SecretFile: secret}},
		"--user and a password":        {URL: url, Password: secret},
		"--token-file cannot be read":  {URL: url, TokenFile: secret},
		"secret alone, on one line":    {URL: url, TokenFile: writeFile(t, "# mine\n"+secret)},
		"--password-file, or the vari": {URL: url, User: "ann", PasswordFile: writeFile(t, "\n")},
	} {
		err := errorOf(Connect(t.Context(), o))
		wantError(t, err, ErrOptions, says)
		if strings.Contains(err.Error(), secret) {
			t.Errorf("%q shows the secret", err)
		}
	}
}

func TestSecretsDoNotPrint(t *testing.T) {
	o := Options{Token: "hunter2", Password: "hunter2", OAuth: OAuth{Secret: "hunter2"}}
	var out bytes.Buffer
	fmt.Fprintf(&out, "%v %+v %#v %s %q", o, o, o, o.Token, o.Token)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "options", o, "token", o.Token)
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "options", o, "token", o.Token)
	if strings.Contains(out.String(), "hunter2") {
		t.Error(out.String())
	}
}

func TestUnreachable(t *testing.T) {
	server := pulsartest.New(t)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	closed := listener.Addr().String()
	_ = listener.Close()
	website := httptest.NewServer(http.NotFoundHandler())
	defer website.Close()
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	defer silent.Close()

	for says, o := range map[string]Options{
		"check --pulsar":     {URL: "pulsar://" + closed, AdminURL: server.AdminURL},
		"check --admin":      {URL: server.URL, AdminURL: "http://" + closed},
		"does not answer as": {URL: server.URL, AdminURL: website.URL},
		"check the port":     {URL: "pulsar://" + silent.Addr().String(), AdminURL: server.AdminURL},
	} {
		if err := errorOf(Connect(t.Context(), o)); !errors.Is(err, ErrUnreachable) || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want it to say %q", err, says)
		}
	}
}
