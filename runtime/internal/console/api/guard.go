package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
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
	case g.onlyLocalNames && !isLocalName(r.Host):
		return failf(http.StatusForbidden, "a server with no token answers only to localhost and loopback addresses, and not to %.80q; "+
			"behind a proxy, give it --http-token-file or --http-insecure", r.Host)
	case isFromOtherSite(r):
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

// isLocalName reports whether a Host can mean only this machine. No browser leaves it out.
func isLocalName(host string) bool {
	name := strings.TrimSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), ".")
	address, err := netip.ParseAddr(name)
	return err == nil && address.IsLoopback() || name == "" || name == "localhost" || strings.HasSuffix(name, ".localhost")
}

// isFromOtherSite reports whether a browser makes the request for a page that is not the server's own, other than by a link.
func isFromOtherSite(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		_, host, _ := strings.Cut(origin, "://")
		return host == "" || !strings.EqualFold(host, r.Host)
	}
	site := r.Header.Get("Sec-Fetch-Site")
	isLink := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
	return (site == "cross-site" || site == "same-site") && !isLink
}
