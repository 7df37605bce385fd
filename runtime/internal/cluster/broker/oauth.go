package broker

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const (
	// issuerTimeout bounds the fetching of a token.
	issuerTimeout = 10 * time.Second

	// issuerRest is how long a failure stands, so that the callers that queued behind it do not each wait again.
	issuerRest = time.Second

	// assumedLife is that of a token whose issuer states none.
	assumedLife = time.Minute
)

// OAuth is a client that gets its tokens by OAuth 2's client credentials grant.
type OAuth struct {
	TokenURL   string
	Client     string
	Secret     Secret
	SecretFile string
	Audience   string
	Scope      string // with spaces between several
}

// newTokenSource returns a function that gives a token, and fetches a new one shortly before that expires.
func newTokenSource(o OAuth, trust *trust) (func() (string, error), error) {
	if o.TokenURL == "" || o.Client == "" || o.Secret == "" && o.SecretFile == "" {
		return nil, errors.New("--oauth-token-url, --oauth-client and a secret (--oauth-secret-file or CEP_OAUTH_SECRET) go together")
	}
	u, err := url.Parse(o.TokenURL)
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" || strings.ContainsAny(o.TokenURL, "@?#") {
		return nil, errors.New("--oauth-token-url needs an address with no credentials or parameters, such as https://login.example.com/oauth/token")
	}
	secret, err := followSecret("--oauth-secret-file", o.SecretFile, o.Secret)
	if err != nil {
		return nil, err
	}
	source := oauth2.ReuseTokenSource(nil, &issuer{options: o, secret: secret, trust: trust})
	return func() (string, error) {
		token, err := source.Token()
		if err != nil {
			return "", err
		}
		return token.AccessToken, nil
	}, nil
}

// An issuer is asked for tokens by one caller at a time.
type issuer struct {
	options OAuth
	secret  func() (string, error)
	trust   *trust

	failure error
	failed  time.Time
}

// Token fetches a new one.
func (i *issuer) Token() (*oauth2.Token, error) {
	if time.Since(i.failed) < issuerRest {
		return nil, i.failure
	}
	secret, err := i.secret()
	if err != nil {
		return nil, err
	}
	config := clientcredentials.Config{TokenURL: i.options.TokenURL, ClientID: i.options.Client, ClientSecret: secret, Scopes: strings.Fields(i.options.Scope)}
	if i.options.Audience != "" {
		config.EndpointParams = url.Values{"audience": {i.options.Audience}}
	}
	ctx, cancel := context.WithTimeout(context.WithValue(context.Background(), oauth2.HTTPClient, i.httpClient()), issuerTimeout)
	defer cancel()
	token, err := config.Token(ctx)
	if err != nil {
		i.failure, i.failed = i.explain(err), time.Now()
		return nil, i.failure
	}
	token.Expiry = cmp.Or(token.Expiry, time.Now().Add(assumedLife))
	return token, nil
}

// httpClient also trusts the system's authorities, since a private Pulsar often has a public issuer.
func (i *issuer) httpClient() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:             http.ProxyFromEnvironment,
			TLSClientConfig:   &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: i.trust.andSystem()},
			DisableKeepAlives: true,
		},
		// A redirect would take the secret to another address.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// oauthCodes are those of RFC 6749, section 5.2, and two that issuers often borrow from elsewhere.
var oauthCodes = []string{
	"invalid_request", "invalid_client", "invalid_grant", "unauthorized_client", "unsupported_grant_type", "invalid_scope",
	"access_denied", "invalid_target",
}

// explain shows none of the issuer's own words, which may repeat the secret.
func (i *issuer) explain(err error) error {
	const cure = "check --oauth-token-url"
	place := "the OAuth issuer at " + i.options.TokenURL
	if failed, ok := errors.AsType[*url.Error](err); ok {
		if failed.Timeout() {
			return failf(ErrUnreachable, "%s did not answer within %v: %s", place, issuerTimeout, cure)
		}
		reason, _, _ := strings.Cut(failed.Err.Error(), `"`) // net/http quotes a malformed answer.
		return unreachable(place, oneLine(reason), cure)
	}
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return failf(ErrUnreachable, "%s answered with no token: %s", place, cure)
	}
	status, reason := answer.Response.StatusCode, http.StatusText(answer.Response.StatusCode)
	if slices.Contains(oauthCodes, answer.ErrorCode) {
		reason = answer.ErrorCode
	} else if status != http.StatusBadRequest && status != http.StatusUnauthorized && status != http.StatusForbidden {
		return failf(ErrUnreachable, "%s answered %d, with no token: %s", place, status, cure)
	}
	return failf(ErrCredentials, "%s refused the credentials (%s): check --oauth-client, its secret, --oauth-audience and --oauth-scope", place, reason)
}
