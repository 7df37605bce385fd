package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"

	"cep/internal/web"
)

// A guard decides who may make a request.
type guard struct {
	token, postToken *renewed[digest] // nil if there is none
	// onlyLocalNames refuses a page whose own name has been made to point at this machine. A token does that by itself.
	onlyLocalNames bool
}

// A digest stands for a token, so that comparing takes the same time whatever their lengths.
type digest [sha256.Size]byte

func (g guard) admit(r *http.Request, needs access) error {
	switch {
	case g.onlyLocalNames && !web.IsLocalName(r.Host):
		return failf(http.StatusForbidden, "a server with no token answers only to localhost and loopback addresses, and not to %.80q; "+
			"behind a proxy, give it --http-token-file or --http-insecure", r.Host)
	case web.IsFromOtherSite(r):
		return failf(http.StatusForbidden, "a page of another origin may not use this server")
	case g.token == nil || needs == anyone:
		return nil
	}
	shown := digest(sha256.Sum256([]byte(tokenOf(r))))
	switch mayPost := matches(g.postToken, shown); {
	case matches(g.token, shown), mayPost && needs == poster:
		return nil
	case mayPost:
		return failf(http.StatusForbidden, "this token may only post events")
	}
	return failf(http.StatusUnauthorized, "the token is absent or wrong; send it as `Authorization: Bearer TOKEN`, or as the password of any user")
}

func matches(token *renewed[digest], shown digest) bool {
	if token == nil {
		return false
	}
	known := token.get()
	return subtle.ConstantTimeCompare(known[:], shown[:]) == 1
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
