// Package door decides who may use a listener: by tokens, TLS, and the name and the page from which a request comes.
// A server's routes stand behind a [Guard], and a node's console behind a [Port], which has one.
package door

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"

	"cep/internal/web"
)

// An Access says who may use a route, on a listener that has tokens.
type Access int

// Each of these includes those before it.
const (
	Owner  Access = iota // whoever has the main token
	Poster               // whoever has the token that only posts
	Anyone
)

// A Guard decides who may make a request.
type Guard struct {
	Token, PostToken *Token
	// IsOwnName, if set, tells the listener's own names from that of a page which has been made to point at this machine.
	// A token does that by itself. OtherName is the refusal, with a verb for the name.
	IsOwnName func(host string) bool
	OtherName string
}

// A Refusal is why a request is not served.
type Refusal struct {
	Status int
	Reason string
}

// Admit returns nil if a request may be served.
func (g Guard) Admit(r *http.Request, needs Access) *Refusal {
	switch {
	case g.IsOwnName != nil && !g.IsOwnName(r.Host):
		return &Refusal{http.StatusForbidden, fmt.Sprintf(g.OtherName, r.Host)}
	case web.IsFromOtherSite(r):
		return &Refusal{http.StatusForbidden, "a page of another origin may not use this listener"}
	case g.Token == nil || needs == Anyone:
		return nil
	}
	shown := digest(sha256.Sum256([]byte(tokenOf(r))))
	switch mayPost := g.PostToken.matches(shown); {
	case g.Token.matches(shown), mayPost && needs == Poster:
		return nil
	case mayPost:
		return &Refusal{http.StatusForbidden, "this token may only post events"}
	}
	return &Refusal{http.StatusUnauthorized, "the token is absent or wrong; send it as `Authorization: Bearer TOKEN`, or as the password of any user"}
}

func tokenOf(r *http.Request) string {
	if _, password, isBasic := r.BasicAuth(); isBasic {
		return password
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// Challenge has a browser ask for the token, if that is what a reply's status calls for.
func Challenge(h http.Header, status int) {
	if status == http.StatusUnauthorized {
		h["Www-Authenticate"] = []string{`Basic realm="cep"`, `Bearer realm="cep"`}
	}
}
